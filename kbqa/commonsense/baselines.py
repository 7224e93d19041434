"""Tails that are looked up in the training set, to compare a model's with."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np

from kbqa.commonsense.metrics import Tails
from kbqa.commonsense.prompts import Query
from kbqa.english.words import name_key
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.store.arrays import Floats


def commonest_tails(queries: Sequence[Query], training: Tails, top: int) -> Tails:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for query, tails in training.items():
        counts[query.relation].update(tails)
    best = {name: [tail for tail, _ in own.most_common(top)] for name, own in counts.items()}
    return {query: best.get(query.relation, []) for query in queries}


def nearest_tails(queries: Sequence[Query], training: Tails, top: int) -> Tails:
    """The tails of the nearest heads that have the relation, by the mean of their word vectors."""
    model = ModelFolder()

    @cache
    def vector(head: str) -> Floats:
        ids = [i for word in name_key(head).split() for i in model.vocabulary.word_ids(word)]
        total = model.word_vectors(ids).sum(0)
        return total / max(float(np.linalg.norm(total)), 1e-6)

    found: dict[Query, list[str]] = {query: [] for query in queries}
    for relation, asked in groupby(sorted(queries, key=lambda q: q.relation), lambda q: q.relation):
        if not (known := [query for query in training if query.relation == relation]):
            continue
        vectors = np.stack([vector(query.head) for query in known])
        for query in asked:
            tails: dict[str, int] = {}
            for row in np.argsort(-(vectors @ vector(query.head)), kind="stable"):
                tails.update(Counter(training[known[row]]).most_common())
                if len(tails) >= top:
                    break
            found[query] = list(tails)[:top]
    return found
