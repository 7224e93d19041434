"""What to try after a decline: near names, or what the KB does hold."""

from itertools import islice

from rapidfuzz import fuzz, process

from kbqa.answering.describing import relation_words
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
    relations = index.relations_of(nodes) or index.relations_of(nodes, inverse=True)
    return list(dict.fromkeys(relation_words(index.relations[r]) for r in relations))[
        :_MOST_RELATIONS
    ]
