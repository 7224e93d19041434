"""Writing the part of an index that finds nodes by name, and names by word."""

from itertools import chain
from pathlib import Path

import marisa_trie
import numpy as np

from kbqa.english.words import name_keys
from kbqa.sources.graph import Graph
from kbqa.sources.tables.coded import Coded
from kbqa.sources.texts import Texts, batches, slices
from kbqa.store.arrays import Ints, distinct, first_of_runs, row_offsets

MAX_NAME_CHARACTERS = 200  # longer values are prose, which nobody types as a name


def write_names(graph: Graph, values: Ints, degrees: Ints, folder: Path) -> None:
    texts = chain(batches(graph.names), map(graph.keys.take, slices(values)))
    keys = Coded.of(chain.from_iterable(map(_keys, texts)))
    nodes = np.concatenate([np.frombuffer(graph.name_nodes, np.int32), values]).astype(np.int32)
    aliases = np.zeros(len(nodes), bool)
    aliases[: len(graph.names)] = np.frombuffer(graph.name_is_alias, bool)

    # An entity without facts can answer nothing, unless it is a row of empty cells.
    usable = keys.filled()
    if graph.freebase_relations:
        usable &= degrees[nodes] > 0
    nodes, aliases = nodes[usable], aliases[usable]
    if not usable.all():
        keys = keys.take(np.flatnonzero(usable))
    name_ids = _write_trie(keys.texts, folder / "names.marisa")
    names = name_ids[keys.codes]

    order = np.lexsort((aliases, nodes, -degrees[nodes], names))  # the best known bearer first
    order = order[first_of_runs(names[order], nodes[order])]
    np.save(folder / "name_offsets.npy", row_offsets(names[order], len(name_ids)))
    np.save(folder / "name_nodes.npy", nodes[order])
    np.save(folder / "name_is_alias.npy", aliases[order])
    del order, names, nodes
    spelled = Texts(keys.texts)
    del keys
    _write_words(spelled, name_ids, folder)


def _keys(texts: list[str]) -> list[str]:
    if max(map(len, texts)) > MAX_NAME_CHARACTERS:
        texts = [text if len(text) <= MAX_NAME_CHARACTERS else "" for text in texts]
    return name_keys(texts)


def _write_words(names: Texts, name_ids: Ints, folder: Path) -> None:
    words = Coded.of(chain.from_iterable(" ".join(part).split(" ") for part in batches(names)))
    spaces = np.flatnonzero(np.frombuffer(names.data, np.uint8) == ord(" "))
    sizes = np.diff(spaces.searchsorted(names.offsets)) + 1
    word_ids = _write_trie(words.texts, folder / "words.marisa")
    count = max(len(names), 1)
    pairs = word_ids[words.codes] * count + np.repeat(name_ids, sizes)
    rows, holders = np.divmod(distinct(pairs), count)
    np.save(folder / "word_offsets.npy", row_offsets(rows, len(word_ids)))
    np.save(folder / "word_names.npy", holders.astype(np.int32))


def _write_trie(keys: list[str], path: Path) -> Ints:
    trie = marisa_trie.Trie(keys, num_tries=1)  # one level: larger, but looked up faster
    trie.save(str(path))
    return np.fromiter(map(trie.key_id, keys), np.int64, len(keys))
