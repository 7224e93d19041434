"""What the graph says of a query's answers, as features of (query, candidate) pairs.

Candidates are the neighbours of the given mention, of mentions with a similar name, and of its
*peers*, which share neighbours with it; and those mentions themselves. Every walk is capped, so
that the work for a query does not grow with the graph.
"""

from typing import NamedTuple

import numpy as np

from kbqa.links.edges import Edges
from kbqa.links.phrases import UNSEEN
from kbqa.links.queries import Queries
from kbqa.links.ragged import best_of_each, distinct_pairs, sums
from kbqa.links.similar_names import NameIndex
from kbqa.store.arrays import Floats, Ints

MOST_CANDIDATES = 64
FEATURES = 3 * 7 + 3 * 2 + 1
_OWN_EDGES = 200
_NAMES, _NAME_EDGES = 8, 48
_BRIDGES, _BRIDGE_EDGES = 12, 16
_PEERS, _PEER_EDGES = 10, 16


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
    """The sketches are short unit vectors of the phrases."""

    def __init__(
        self, edges: Edges, names: NameIndex, mention_sketches: Floats, relation_sketches: Floats
    ) -> None:
        self._edges, self._names = edges, names
        self._mentions, self._relations = mention_sketches, relation_sketches

    def pairs(self, queries: Queries, given: Floats, relations: Floats) -> Pairs:
        """`given` and `relations` are the sketches of the queries' own phrases."""
        seen = np.flatnonzero(queries.given != UNSEEN)
        selves = _Found(seen, queries.given[seen], np.ones(len(seen)))
        own = self._walk(queries, selves, _OWN_EDGES)
        named = self._named(queries, given)
        peers = self._peers(queries, own[0])
        walks = [
            own,
            self._walk(queries, named, _NAME_EDGES),
            self._walk(queries, peers.best(_PEERS), _PEER_EDGES),
        ]
        groups = [*(found for found, _ in walks), selves, named, peers]
        owners, candidates, numbers = distinct_pairs(
            np.concatenate([found.owners for found in groups]),
            np.concatenate([found.mentions for found in groups]),
        )
        pairs_of = np.split(numbers, np.cumsum([len(found.owners) for found in groups[:-1]]))

        count = len(owners)
        columns: list[Floats] = []
        promise, steps = np.zeros(count), np.full(count, UNSEEN)
        # Later walks overwrite a pair's step, so the mention's own edges come last.
        for (found, taken), pairs, worth in reversed(
            list(zip(walks, pairs_of, (8.0, 1.0, 0.5), strict=False))
        ):
            asked = queries.steps[found.owners]
            cosines = _row_dots(relations[found.owners], self._relations[taken // 2])
            alike = found.weights * np.exp(3 * (cosines - 1))
            same_way = (taken & 1) == (asked & 1)
            amounts = (
                None,
                found.weights,
                alike * same_way,
                alike * ~same_way,
                found.weights * (taken == asked),
            )
            columns += [np.log1p(np.bincount(pairs, amount, count)) for amount in amounts]
            columns += [_largest(pairs, (cosines + 1) / 2 * same_way, count)]
            columns += [_largest(pairs, found.weights, count)]
            telling = alike * (1 + same_way)
            promise += worth * np.bincount(pairs, telling + found.weights / 10, count)
            is_best = telling >= _largest(pairs, telling, count)[pairs]
            steps[pairs[is_best]] = taken[is_best]
        for found, pairs in zip(groups[3:], pairs_of[3:], strict=True):
            weights = np.bincount(pairs, found.weights, count)
            columns += [np.log1p(weights), weights > 0]
            promise += weights / 2

        kept = best_of_each(owners, promise, MOST_CANDIDATES)
        owners, candidates = owners[kept], candidates[kept]
        columns = [column[kept] for column in columns]
        columns.append(_row_dots(given[owners], self._mentions[candidates]))
        return Pairs(owners, candidates, np.stack(columns, 1, dtype=np.float32), steps[kept])

    def _walk(self, queries: Queries, origins: _Found, most: int) -> tuple[_Found, Ints]:
        """One step on from each origin, though never along a query's hidden triple."""
        positions, which = self._edges.leaving(origins.mentions, most)
        owners, starts, weights = origins.taken(which)
        steps, ends = self._edges.steps(positions), self._edges.ends[positions]
        given, asked, hidden = queries.given[owners], queries.steps[owners], queries.hidden[owners]
        is_hidden = (starts == given) & (steps == asked) & (ends == hidden)
        is_hidden |= (starts == hidden) & (steps == asked ^ 1) & (ends == given)
        return _Found(owners, ends, weights).taken(~is_hidden), steps[~is_hidden]

    def _named(self, queries: Queries, given: Floats) -> _Found:
        owners, mentions, shared = self._names.similar(query.given for query in queries.texts)
        cosines = np.maximum(_row_dots(given[owners], self._mentions[mentions]), 0)
        found = _Found(owners, mentions, shared * (0.25 + cosines))
        return found.taken(mentions != queries.given[owners]).best(_NAMES)

    def _peers(self, queries: Queries, neighbours: _Found) -> _Found:
        """A shared neighbour counts for less, the more others share it too."""
        owners, bridges, _ = distinct_pairs(neighbours.owners, neighbours.mentions)
        # A hidden triple must not show in its answer's degree either.
        degrees = self._edges.degrees[bridges] - (bridges == queries.hidden[owners])
        rarest = _Found(owners, bridges, 2 / np.sqrt(degrees)).taken(degrees > 1).best(_BRIDGES)
        reached, _ = self._walk(queries, rarest, _BRIDGE_EDGES)
        owners, mentions, pairs = distinct_pairs(reached.owners, reached.mentions)
        peers = _Found(owners, mentions, sums(pairs, reached.weights, len(owners)))
        return peers.taken(mentions != queries.given[owners]).best(MOST_CANDIDATES)


def _row_dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)


def _largest(pairs: Ints, amounts: Floats, count: int) -> Floats:
    largest = np.zeros(count, amounts.dtype)
    np.maximum.at(largest, pairs, amounts)
    return largest
