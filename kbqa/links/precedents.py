"""The answers that a query's relation, and relations worded like it, have for other mentions."""

from typing import NamedTuple

import numpy as np

from kbqa.links.edges import Edges
from kbqa.links.queries import Queries
from kbqa.links.ragged import best_of_each, largest, row_dots, sums
from kbqa.links.similar_names import NameIndex
from kbqa.store.arrays import Floats, Ints

_OWN_EDGES = 200
_RELATIONS, _RELATION_EDGES = 12, 16


class Precedents(NamedTuple):
    """Edges, each for one query."""

    owners: Ints
    answers: Ints
    weights: Floats  # how like the asked relation the edge's is
    shares: Floats  # of the edge, among those of its relation
    cosines: Floats  # between the edge's start and the given mention

    def tallied(self, pairs: Ints, count: int) -> tuple[list[Floats], Floats]:
        """Features of each (query, candidate) pair, and its promise. `pairs` gives each edge's."""
        alike = sums(pairs, self.weights * np.exp(4 * (self.cosines - 1)), count)
        columns = [
            np.log1p(sums(pairs, self.weights, count)),
            np.sqrt(sums(pairs, self.weights * self.shares, count)),
            np.log1p(4 * alike),
            largest(pairs, (self.cosines + 1) / 2, count),
            largest(pairs, self.weights, count),
        ]
        return columns, alike + sums(pairs, self.weights * np.sqrt(self.shares), count) / 2


class PrecedentFinder:
    """`names` indexes the relations' words. The sketches are short unit vectors of the phrases."""

    def __init__(
        self, edges: Edges, names: NameIndex, mention_sketches: Floats, relation_sketches: Floats
    ) -> None:
        self._edges, self._names = edges, names
        self._mentions, self._relations = mention_sketches, relation_sketches

    def find(self, queries: Queries, given: Floats, asked: Floats) -> list[Precedents]:
        """Those of each query's own relation, and those of similar ones."""
        owners, relations, _ = self._names.similar(query.relation for query in queries.texts)
        weights = np.exp(6 * (row_dots(asked[owners], self._relations[relations]) - 1))
        others = np.flatnonzero(relations != queries.steps[owners] // 2)
        kept = others[best_of_each(owners[others], weights[others], _RELATIONS)]
        steps = 2 * relations[kept] + (queries.steps[owners[kept]] & 1)
        every = np.arange(len(given))
        return [
            self._along(queries, given, every, queries.steps, np.ones(len(every)), _OWN_EDGES),
            self._along(queries, given, owners[kept], steps, weights[kept], _RELATION_EDGES),
        ]

    def _along(
        self, queries: Queries, given: Floats, owners: Ints, steps: Ints, weights: Floats, most: int
    ) -> Precedents:
        positions, which = self._edges.taking(steps, most)
        starts, ends = self._edges.starts(positions), self._edges.ends[positions]
        shown = ~queries.hides(owners[which], starts, steps[which], ends)
        which, starts, ends = which[shown], starts[shown], ends[shown]
        cosines = row_dots(given[owners[which]], self._mentions[starts])
        shares = 1 / np.bincount(which)[which]
        return Precedents(owners[which], ends, weights[which], shares, cosines)
