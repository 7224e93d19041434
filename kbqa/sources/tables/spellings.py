"""A set of names, held as hashes. Most tables are never joined to, and need no more of theirs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kbqa.sources.texts import Ints, hashes_of


@dataclass(frozen=True)
class Spellings:
    hashes: Ints  # sorted

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Spellings":
        return cls(np.sort(hashes_of(filter(None, texts))))

    @classmethod
    def union(cls, sets: Iterable["Spellings"]) -> "Spellings":
        return cls(np.sort(np.concatenate([hashes_of(()), *(own.hashes for own in sets)])))

    def has_any(self, others: "Spellings") -> bool:
        places = self.hashes.searchsorted(others.hashes)
        return bool(
            len(self.hashes) and (self.hashes.take(places, mode="clip") == others.hashes).any()
        )
