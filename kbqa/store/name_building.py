"""Writing the part of an index that finds nodes by name, and names by word."""

from array import array
from collections.abc import Sequence
from pathlib import Path

import marisa_trie
import numpy as np

from kbqa.english.words import name_key
from kbqa.sources.graph import Graph
from kbqa.store.arrays import Ints, distinct, first_of_runs, row_offsets

MAX_NAME_CHARACTERS = 200  # longer values are prose, which nobody types as a name


def write_names(graph: Graph, values: Ints, degrees: Ints, folder: Path) -> None:
    texts = graph.names + [graph.keys[value] for value in values.tolist()]
    nodes = np.concatenate([np.frombuffer(graph.name_nodes, np.int32), values]).astype(np.int32)
    aliases = np.zeros(len(nodes), bool)
    aliases[: len(graph.names)] = np.frombuffer(graph.name_is_alias, bool)

    keys = [name_key(text) if len(text) <= MAX_NAME_CHARACTERS else "" for text in texts]
    # An entity without facts can answer nothing, unless it is a row of empty cells.
    usable = np.fromiter(map(bool, keys), bool, len(keys))
    if graph.freebase_relations:
        usable &= degrees[nodes] > 0
    keys = [key for key, wanted in zip(keys, usable.tolist(), strict=True) if wanted]
    nodes, aliases = nodes[usable], aliases[usable]
    numbering = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    name_ids = _write_trie(list(numbering), folder / "names.marisa")
    names = name_ids[np.fromiter(map(numbering.__getitem__, keys), np.int64, len(keys))]

    order = np.lexsort((aliases, nodes, -degrees[nodes], names))  # the best known bearer first
    order = order[first_of_runs(names[order], nodes[order])]
    np.save(folder / "name_offsets.npy", row_offsets(names[order], len(numbering)))
    np.save(folder / "name_nodes.npy", nodes[order])
    np.save(folder / "name_is_alias.npy", aliases[order])
    _write_words(list(numbering), name_ids, folder)


def _write_words(names: Sequence[str], name_ids: Ints, folder: Path) -> None:
    numbering: dict[str, int] = {}
    words, sizes = array("i"), array("i")
    for name in names:
        parts = name.split()
        sizes.append(len(parts))
        words.extend([numbering.setdefault(part, len(numbering)) for part in parts])
    word_ids = _write_trie(list(numbering), folder / "words.marisa")
    count = max(len(names), 1)
    pairs = word_ids[np.frombuffer(words, np.int32)] * count + np.repeat(name_ids, sizes)
    rows, holders = np.divmod(distinct(pairs), count)
    np.save(folder / "word_offsets.npy", row_offsets(rows, len(numbering)))
    np.save(folder / "word_names.npy", holders.astype(np.int32))


def _write_trie(keys: Sequence[str], path: Path) -> Ints:
    trie = marisa_trie.Trie(keys, num_tries=1)  # one level: larger, but looked up faster
    trie.save(str(path))
    return np.fromiter(map(trie.key_id, keys), np.int64, len(keys))
