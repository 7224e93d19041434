"""How far a KB is from the facts that a link model was given."""

from typing import NamedTuple

import numpy as np

from kbqa.links.dataset import facts_at, relation_phrase
from kbqa.links.knowledge import Knowledge
from kbqa.links.phrases import mention_key, relation_key
from kbqa.store.arrays import Ints, distinct
from kbqa.store.index import Index

MOST_COMPARED = 200_000  # facts; a larger KB is sampled, so that it still opens quickly
_LEAST_IN_COMMON = 0.2  # of the KB's facts or of the model's, whichever are fewer


class Drift(NamedTuple):
    """The facts themselves are compared, so a file that was moved or sorted has not drifted."""

    has_changed: bool
    is_other_kb: bool

    @classmethod
    def between(cls, knowledge: Knowledge, index: Index) -> "Drift":
        count, given = len(index.sides[False].nodes), len(knowledge.edges) // 2
        if count <= MOST_COMPARED:
            positions = np.arange(count)
        else:  # every n-th fact could be one column of a table
            positions = np.random.default_rng(0).choice(count, MOST_COMPARED, replace=False)
        found = _edges_of(knowledge, index, positions)
        shared = len(distinct(found[found >= 0]))
        added = int(np.count_nonzero(found < 0))
        has_lost = (shared if count <= MOST_COMPARED else count) < given
        fewer = min(shared + added, given * len(positions) / max(count, 1))
        return cls(added > 0 or has_lost, shared == 0 or shared < _LEAST_IN_COMMON * fewer)


def _edges_of(knowledge: Knowledge, index: Index, positions: Ints) -> Ints:
    """Each fact's position among the model's edges, or -1. Training leaves out blank ends too."""
    subjects, relations, objects = facts_at(index, positions)
    nodes, places = np.unique(np.stack([subjects, objects]), return_inverse=True)
    keys = list(map(mention_key, index.labels(nodes)))
    starts, ends = knowledge.mentions.find(keys)[places]
    numbers = knowledge.relations.find(relation_key(relation_phrase(r)) for r in index.relations)
    is_named = np.array(list(map(bool, keys)), bool)[places].all(0)
    return knowledge.edges.find(starts, 2 * numbers[relations], ends)[is_named]
