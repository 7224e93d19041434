"""A model's triples, as sorted edges in both directions.

A *step* is a relation with a direction: twice its number, plus one if it is followed backwards.
"""

from functools import cached_property
from pathlib import Path

import numpy as np

from kbqa.links.phrases import store, stored
from kbqa.links.ragged import spans
from kbqa.store.arrays import Ints, first_of_runs

_STEP_BITS = 32


def _keys(starts: Ints, steps: Ints) -> Ints:
    """Negative, and so found nowhere, if either part is unseen."""
    return starts.astype(np.int64) << _STEP_BITS | steps


def both_ways(triples: Ints) -> tuple[Ints, Ints, Ints]:
    """The start, the step and the end of each triple, forwards and then backwards."""
    subjects, relations, objects = triples.T
    return (
        np.concatenate([subjects, objects]),
        np.concatenate([2 * relations, 2 * relations + 1]),
        np.concatenate([objects, subjects]),
    )


class Edges:
    def __init__(self, keys: Ints, ends: Ints, mentions: int) -> None:
        self._keys, self.ends, self._mentions = keys, ends, mentions

    @classmethod
    def of(cls, triples: Ints, mentions: int) -> "Edges":
        """Repeated triples count once."""
        starts, steps, ends = both_ways(triples)
        keys = _keys(starts, steps)
        del starts, steps
        order = np.argsort(keys)
        keys, ends = keys[order], ends[order]
        del order
        # Three numbers do not fit in 64 bits, but a key's rank and an end do.
        ranked = _keys(np.cumsum(first_of_runs(keys)), ends)
        ranked.sort()
        kept = first_of_runs(ranked)
        return cls(keys[kept], ranked[kept].astype(np.int32), mentions)

    @classmethod
    def read(cls, folder: Path, mentions: int) -> "Edges":
        return cls(stored(folder, "edge_keys"), stored(folder, "edge_ends"), mentions)

    def write(self, folder: Path) -> None:
        store(folder, edge_keys=self._keys, edge_ends=self.ends)

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def offsets(self) -> Ints:
        return self._keys.searchsorted(np.arange(self._mentions + 1) << _STEP_BITS)

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self.offsets)

    def starts(self, positions: Ints | slice) -> Ints:
        return self._keys[positions] >> _STEP_BITS

    def steps(self, positions: Ints | slice) -> Ints:
        return self._keys[positions].astype(np.int32)

    def leaving(self, starts: Ints, most: int) -> tuple[Ints, Ints]:
        """The positions of up to `most` edges of each start, and whose each is."""
        return spans(self.offsets[starts], self.offsets[starts + 1], most)

    def taking(self, steps: Ints, most: int) -> tuple[Ints, Ints]:
        """The positions of up to `most` edges of each step, and whose each is."""
        ordered, firsts = self._by_step, _keys(steps, np.zeros_like(steps))
        stops = ordered.searchsorted(firsts + (1 << _STEP_BITS))
        places, owners = spans(ordered.searchsorted(firsts), stops, most)
        return ordered[places] & 0xFFFFFFFF, owners

    def between(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The step of each edge from a start to its end, and whose each is."""
        is_turned = self.degrees[ends] < self.degrees[starts]  # a hub's edges are not read
        near, far = np.where(is_turned, ends, starts), np.where(is_turned, starts, ends)
        positions, owners = spans(self.offsets[near], self.offsets[near + 1])
        found = self.ends[positions] == far[owners]
        return self.steps(positions[found]) ^ is_turned[owners[found]], owners[found]

    def answers(self, starts: Ints, steps: Ints) -> tuple[Ints, Ints]:
        """The known answers of each query, and whose each is."""
        positions, owners = spans(*self._span(starts, steps))
        return self.ends[positions], owners

    def find(self, starts: Ints, steps: Ints, ends: Ints) -> Ints:
        """Each edge's position, or -1."""
        low, stops = self._span(starts, steps)
        high, last = stops.copy(), len(self) - 1
        while (unsettled := low < high).any():
            middle = (low + high) // 2
            beyond = unsettled & (self.ends[np.minimum(middle, last)] < ends)
            low, high = np.where(beyond, middle + 1, low), np.where(beyond, high, middle)
        return np.where((low < stops) & (self.ends[np.minimum(low, last)] == ends), low, -1)

    def triples(self, positions: Ints) -> Ints:
        """Those of forward edges."""
        columns = self.starts(positions), self.steps(positions) // 2, self.ends[positions]
        return np.stack(columns, 1)

    def without(self, triples: Ints) -> "Edges":
        if not len(triples):
            return self
        gone = self.find(*both_ways(triples))
        gone = gone[gone >= 0]
        return Edges(np.delete(self._keys, gone), np.delete(self.ends, gone), self._mentions)

    @cached_property
    def _by_step(self) -> Ints:
        """Each edge's step above its position, sorted."""
        ordered = self._keys << _STEP_BITS
        ordered |= np.arange(len(self), dtype=np.uint32)
        ordered.sort()
        return ordered

    def _span(self, starts: Ints, steps: Ints) -> tuple[Ints, Ints]:
        keys = _keys(starts, steps)
        return self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")
