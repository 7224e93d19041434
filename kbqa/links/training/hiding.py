"""Hiding evidence from training queries, so that they have no more of it than new queries do."""

from collections.abc import Sequence

import numpy as np

from kbqa.links.cases import Case
from kbqa.links.edges import Edges
from kbqa.links.knowledge import Knowledge
from kbqa.links.phrases import UNSEEN
from kbqa.store.arrays import Ints

_SAMPLED_EDGES = 4000


def unlinked_share(knowledge: Knowledge, validation: Sequence[Case]) -> float:
    """The share of training queries that must lose every triple between their two mentions.

    The rest are then linked as often as validation's are. Where leaks were removed, no answer is
    a neighbour of the given mention, and a network that trusts neighbours ranks them all too high.
    """
    edges = knowledge.edges
    given = knowledge.mentions.find(case.query.given for case in validation)
    answers = knowledge.mentions.find(case.answer for case in validation)
    are_seen = (given != UNSEEN) & (answers != UNSEEN)
    linked = np.count_nonzero(_links(edges, given[are_seen], answers[are_seen]))
    sampled = np.arange(0, len(edges), 1 + len(edges) // _SAMPLED_EDGES)
    expected = are_seen.sum() * np.mean(
        _links(edges, edges.starts(sampled), edges.ends[sampled]) > 1
    )
    # A few validation triples prove little, so both counts start from one triple's two queries.
    return max(0.0, 1 - float((linked + 2) / (expected + 2)))


def _links(edges: Edges, starts: Ints, ends: Ints) -> Ints:
    return np.bincount(edges.between(starts, ends)[1], minlength=len(starts))
