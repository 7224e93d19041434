"""What the graph says of a query's answers, as features of (query, candidate) pairs.

Candidates are the neighbours of the given mention, of mentions with a similar name, and of its
*peers*, which share neighbours with it; those mentions themselves; and the relation's answers for
other mentions. Every walk is capped, so that the work for a query does not grow with the graph.
"""

from typing import NamedTuple

import numpy as np

from kbqa.links.edges import Edges
from kbqa.links.phrases import UNSEEN
from kbqa.links.precedents import PrecedentFinder
from kbqa.links.queries import Queries
from kbqa.links.ragged import best_of_each, distinct_pairs, largest, row_dots, sums
from kbqa.links.similar_names import NameIndex
from kbqa.store.arrays import Floats, Ints

# Near candidates and precedents each have their own places, or a hub would fill all. Training has
# fewer, for speed: the network scores each pair alone.
_PLACES, _PLACES_IN_TRAINING = (160, 48), (32, 16)
MOST_IN_TRAINING = sum(_PLACES_IN_TRAINING)
_OWN_EDGES = 600
_FORMAT_1_CANDIDATES, _FORMAT_1_OWN_EDGES = 64, 200
_NAMES, _NAME_EDGES = 8, 48
_BRIDGES, _BRIDGE_EDGES = 12, 16
_NOTED_PEERS, _PEERS, _PEER_EDGES = 64, 10, 16


class Pairs(NamedTuple):
    """Sorted by query."""

    owners: Ints
    candidates: Ints
    features: Floats
    steps: Ints  # of the most telling edge that leads to the candidate, or UNSEEN


class _Found(NamedTuple):
    owners: Ints
    mentions: Ints
    weights: Floats

    def best(self, most: int) -> "_Found":
        return self.taken(best_of_each(self.owners, self.weights, most))

    def taken(self, which: np.ndarray) -> "_Found":
        return _Found(self.owners[which], self.mentions[which], self.weights[which])


class Evidence:
    """The sketches are short unit vectors of the phrases.

    A model of format 1 has no `precedents`, and is given the features that it was trained on.
    """

    def __init__(
        self,
        edges: Edges,
        names: NameIndex,
        mention_sketches: Floats,
        relation_sketches: Floats,
        precedents: PrecedentFinder | None,
    ) -> None:
        self._edges, self._names, self._precedents = edges, names, precedents
        self._mentions, self._relations = mention_sketches, relation_sketches

    def pairs(self, queries: Queries, given: Floats, relations: Floats) -> Pairs:
        """`given` and `relations` are the sketches of the queries' own phrases."""
        seen = np.flatnonzero(queries.given != UNSEEN)
        selves = _Found(seen, queries.given[seen], np.ones(len(seen)))
        most = _OWN_EDGES if self._precedents else _FORMAT_1_OWN_EDGES
        own = self._walk(queries, selves, most)
        named = self._named(queries, given)
        lost = np.bincount(queries.hidden_edges(self._edges)[1], minlength=len(given))
        peers = self._peers(queries, own[0], lost)
        walks = [
            own,
            self._walk(queries, named, _NAME_EDGES),
            self._walk(queries, peers.best(_PEERS), _PEER_EDGES),
        ]
        groups = [*(found for found, _ in walks), selves, named, peers]
        precedents = self._precedents.find(queries, given, relations) if self._precedents else []
        lists = [found[:2] for found in (*groups, *precedents)]
        owners, candidates, numbers = distinct_pairs(*map(np.concatenate, zip(*lists, strict=True)))
        pairs_of = np.split(numbers, np.cumsum([len(listed) for listed, _ in lists[:-1]]))

        count = len(owners)
        columns: list[Floats] = []
        promise, steps = np.zeros(count), np.full(count, UNSEEN)
        # Later walks overwrite a pair's step, so the mention's own edges come last.
        for (found, taken), pairs, worth in reversed(
            list(zip(walks, pairs_of, (8.0, 1.0, 0.5), strict=False))
        ):
            tallies, telling = self._tallied(queries, relations, found, taken, pairs, count)
            columns += tallies
            promise += worth * np.bincount(pairs, telling + found.weights / 10, count)
            is_best = telling >= largest(pairs, telling, count)[pairs]
            steps[pairs[is_best]] = taken[is_best]
        for found, pairs in zip(groups[3:], pairs_of[3:], strict=False):
            weights = np.bincount(pairs, found.weights, count)
            columns += [np.log1p(weights), weights > 0]
            promise += weights / 2

        if precedents:
            (same, likely), (similar, possible) = (
                found.tallied(pairs, count)
                for found, pairs in zip(precedents, pairs_of[len(groups) :], strict=True)
            )
            places = _PLACES if (queries.hidden == UNSEEN).all() else _PLACES_IN_TRAINING
            kept = _promising(owners, promise, 2 * likely + possible, places)
            sizes = (  # what a sum of evidence is to be measured against
                self._degrees(queries, owners, candidates, lost),
                np.bincount(own[0].owners, minlength=len(given))[owners],
                sums(own[0].owners, own[1] == queries.steps[own[0].owners], len(given))[owners],
                np.bincount(precedents[0].owners, minlength=len(given))[owners],
                promise,
            )
            columns += [*same, *similar, *(np.log1p(size) / 3 for size in sizes)]
        else:
            kept = best_of_each(owners, promise, _FORMAT_1_CANDIDATES)
        owners, candidates = owners[kept], candidates[kept]
        columns = [column[kept] for column in columns]
        columns.append(row_dots(given[owners], self._mentions[candidates]))
        return Pairs(owners, candidates, np.stack(columns, 1, dtype=np.float32), steps[kept])

    def _tallied(
        self,
        queries: Queries,
        relations: Floats,
        found: _Found,
        taken: Ints,
        pairs: Ints,
        count: int,
    ) -> tuple[list[Floats], Floats]:
        """A walk's features for each of `count` pairs, and how telling each of its edges is."""
        asked = queries.steps[found.owners]
        cosines = row_dots(relations[found.owners], self._relations[taken // 2])
        alike = found.weights * np.exp(3 * (cosines - 1))
        same_way = (taken & 1) == (asked & 1)
        same_step = found.weights * (taken == asked)
        amounts = None, found.weights, alike * same_way, alike * ~same_way, same_step
        columns = [np.log1p(np.bincount(pairs, amount, count)) for amount in amounts]
        columns += [largest(pairs, (cosines + 1) / 2 * same_way, count)]
        return [*columns, largest(pairs, found.weights, count)], alike * (1 + same_way)

    def _walk(self, queries: Queries, origins: _Found, most: int) -> tuple[_Found, Ints]:
        """One step on from each origin, though never along a query's hidden triples."""
        positions, which = self._edges.leaving(origins.mentions, most)
        owners, starts, weights = origins.taken(which)
        steps, ends = self._edges.steps(positions), self._edges.ends[positions]
        is_hidden = queries.hides(owners, starts, steps, ends)
        return _Found(owners, ends, weights).taken(~is_hidden), steps[~is_hidden]

    def _named(self, queries: Queries, given: Floats) -> _Found:
        owners, mentions, shared = self._names.similar(query.given for query in queries.texts)
        cosines = np.maximum(row_dots(given[owners], self._mentions[mentions]), 0)
        found = _Found(owners, mentions, shared * (0.25 + cosines))
        return found.taken(mentions != queries.given[owners]).best(_NAMES)

    def _peers(self, queries: Queries, neighbours: _Found, lost: Ints) -> _Found:
        """A shared neighbour counts for less, the more others share it too."""
        owners, bridges, _ = distinct_pairs(neighbours.owners, neighbours.mentions)
        degrees = self._degrees(queries, owners, bridges, lost)
        rarest = _Found(owners, bridges, 2 / np.sqrt(degrees)).taken(degrees > 1).best(_BRIDGES)
        reached, _ = self._walk(queries, rarest, _BRIDGE_EDGES)
        owners, mentions, pairs = distinct_pairs(reached.owners, reached.mentions)
        peers = _Found(owners, mentions, sums(pairs, reached.weights, len(owners)))
        return peers.taken(mentions != queries.given[owners]).best(_NOTED_PEERS)

    def _degrees(self, queries: Queries, owners: Ints, mentions: Ints, lost: Ints) -> Ints:
        """Hidden triples must not show in a degree either. `lost` counts each query's."""
        is_end = (mentions == queries.hidden[owners]) | (mentions == queries.given[owners])
        return self._edges.degrees[mentions] - lost[owners] * is_end


def _promising(owners: Ints, nearness: Floats, precedence: Floats, places: tuple[int, int]) -> Ints:
    """The positions of the pairs to keep, in order."""
    kept = []
    for promise, most in zip((nearness, precedence), places, strict=True):
        found = np.flatnonzero(promise)
        kept.append(found[best_of_each(owners[found], promise[found], most)])
    return np.union1d(*kept)
