"""What counting tells of Freebase's relations: how often each is asked for, and about what."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.store.arrays import Floats, Ints

UNASKED = 0  # the row shared by the relations that no training question asks for


class Asked(NamedTuple):
    """Of a training question."""

    subject: int
    name: Sequence[str]
    relation: str


class Habits(NamedTuple):
    """The first four have a row for each relation."""

    asked: Floats  # the log of its number of questions
    repeated: Floats  # the log of the share of them whose subject has another: high for hubs
    depth: Floats  # the mean, over them, of the log of how many have that subject
    pools: Ints  # how many of the counted pools hold it
    pairs: Ints  # the sorted hashes of each name and relation that several questions share
    pair_counts: Ints

    def asked_of(self, name: Sequence[str], keys: Sequence[str]) -> Floats:
        """The log of each relation's questions about this name. One alone is no habit."""
        wanted = np.array([_hash(name, key) for key in keys], np.uint32)
        found = self.pairs.searchsorted(wanted).clip(max=len(self.pairs) - 1)
        return np.log(self.pair_counts[found]) * (self.pairs[found] == wanted)


def _hash(name: Sequence[str], key: str) -> int:
    return zlib.crc32(" ".join([*name, key]).encode(errors="replace"))


def rows_of(keys: Sequence[str]) -> dict[str, int]:
    return {key: row for row, key in enumerate(keys, UNASKED + 1)}


def count_habits(
    rows: Mapping[str, int], questions: Sequence[Asked], pools: Iterable[Iterable[str]]
) -> Habits:
    by_subject: dict[int, list[int]] = defaultdict(list)
    for (_, key), count in Counter((q.subject, q.relation) for q in questions).items():
        by_subject[rows[key]].append(count)
    counts = [np.array(by_subject[row], float) for row in range(len(rows) + 1)]
    totals = np.array([own.sum() for own in counts])
    repeated = np.array([own[own > 1].sum() for own in counts])
    depths = np.array([own @ np.log(own) for own in counts])
    held = Counter(rows[key] for pool in pools for key in pool if key in rows)
    by_name = Counter(_hash(q.name, q.relation) for q in questions)
    # The first pair says nothing. It is there so that a search always finds one.
    pairs = [(0, 1), *sorted(pair for pair in by_name.items() if pair[1] > 1)]
    # The added constants draw the figures of a rare relation towards the usual ones.
    return Habits(
        np.log(totals + 0.5),
        np.log((repeated + 0.3) / (totals + 3)),
        depths / (totals + 2),
        np.array([held[row] for row in range(len(counts))]),
        *(np.array(column, np.uint32) for column in zip(*pairs, strict=True)),
    )
