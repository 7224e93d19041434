"""What to try after a decline: near names, or what the KB does hold."""

from collections.abc import Container
from itertools import islice

import numpy as np
from rapidfuzz import fuzz, process

from kbqa.engines.lookup import relation_words
from kbqa.english.spelling import near_words
from kbqa.store.arrays import Ints
from kbqa.store.index import Index

_MOST_NAMES = 4
_MOST_RELATIONS = 12
_HOLDERS_READ = 100


def near_names(words: list[str], index: Index) -> list[str]:
    names = index.names
    alike: dict[str, None] = {}
    for word in words[:4]:
        forms = [word] if word in names.words else near_words(word, names.words)
        forms = forms or list(islice(names.words.iterkeys(word[:3]), 20))
        for form in forms[:20]:
            holders = names.holding(form)[: _HOLDERS_READ // len(forms[:20])]
            alike.update(dict.fromkeys(map(names.text, holders.tolist())))
    found = process.extract(
        " ".join(words),
        list(alike),
        scorer=fuzz.token_set_ratio,
        limit=_MOST_NAMES,
        score_cutoff=45,
    )
    return list(dict.fromkeys(index.label(names.bearers(name)[0][0]) for name, *_ in found))


def held_relations(nodes: Ints, index: Index) -> list[str]:
    """Without nodes, those of a small KB."""
    relations = index.relations_of(nodes) or index.relations_of(nodes, inverse=True)
    if not len(nodes) and len(index.relations) <= 2 * _MOST_RELATIONS:
        relations = list(range(len(index.relations)))
    return list(dict.fromkeys(relation_words(index.relations[r]) for r in relations))[
        :_MOST_RELATIONS
    ]


def told_apart(node: int, asked: Container[str], index: Index) -> str:
    """A label with a few of its facts, other than those `asked`, since namesakes share it."""
    label, nodes = index.label(node), np.array([node])
    relations = [r for r in index.relations_of(nodes) if index.relations[r].key not in asked][:6]
    ends = [int(index.follow(nodes, relation)[0]) for relation in relations]
    details = [
        index.label(end)
        for end in ends
        if index.has_label(end)
        and index.label(end) not in label
        and index.label(end).lower() != index.type_label(node).lower()
    ]
    return f"{label} ({', '.join(details[:3])})" if details else label
