"""A column's cells as numbers into its distinct texts, so that each text is judged once."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from kbqa.sources.texts import Ints, Texts, batches, first_places, hashes_of

Marks = NDArray[np.bool_]
_MANY_TEXTS = 10_000


@dataclass(frozen=True)
class Coded:
    """Cell `i` is `texts[codes[i]]`. The texts are in the order in which the cells have them."""

    texts: list[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Coded":
        coder = Coder()
        for batch in batches(cells):
            coder.add(batch)
        return coder.finish()

    def cells(self, rows: Ints | slice = slice(None)) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes[rows].tolist()))

    @cached_property
    def blank(self) -> int:
        """The code of "", or -1."""
        return -1 if all(self.texts) else self.texts.index("")

    def filled(self) -> Marks:
        return self.codes != self.blank

    def marks(self, test: Callable[[str], object], rows: Ints) -> Marks:
        """Whether each of these rows' cells passes the test."""
        codes = self.codes[rows]
        passes = np.zeros(len(self.texts), bool)
        passes[codes] = True
        used = np.flatnonzero(passes).tolist()
        passes[used] = np.fromiter(map(test, map(self.texts.__getitem__, used)), bool, len(used))
        return passes[codes]

    def take(self, rows: Ints) -> "Coded":
        codes = self.codes[rows]
        firsts = np.full(len(self.texts), len(codes))
        np.minimum.at(firsts, codes, np.arange(len(codes)))
        used = codes[np.sort(firsts[firsts < len(codes)])]
        if len(used) and (np.diff(used) == 1).all():  # as when only a header is left out
            return Coded(self.texts[used[0] : used[-1] + 1], codes - used[0])
        renumbered = np.zeros(len(self.texts), np.int32)
        renumbered[used] = np.arange(len(used))
        return Coded(list(map(self.texts.__getitem__, used.tolist())), renumbered[codes])

    def rewritten(self, texts: Sequence[str]) -> "Coded":
        """With each text replaced by its counterpart."""
        if texts == self.texts:
            return self
        merged = Coded.of(texts)
        return Coded(merged.texts, merged.codes[self.codes])


class Coder:
    """Codes a column as its cells come in.

    A large dict is slow, and leaves its strings scattered in memory. So once there are many
    texts, the cells are packed as bytes, to be coded at the end.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._codes = array("i")
        self._packed, self._hashes = Texts(), array("q")  # those of the dict, then later cells
        self._length = 0

    def add(self, cells: Sequence[str]) -> None:
        self._length += len(cells)
        if len(self._numbers) <= _MANY_TEXTS:
            codes = np.fromiter(map(self._numbers.__getitem__, cells), np.int32, len(cells))
            self._codes.frombytes(codes.tobytes())
            return
        for texts in (cells,) if self._hashes else (self._numbers, cells):
            self._packed.extend(texts)
            self._hashes.frombytes(hashes_of(texts).tobytes())

    def pad(self, length: int) -> None:
        """Add blanks up to this many cells."""
        if missing := length - self._length:
            self.add([""] * missing)

    def finish(self) -> Coded:
        codes = np.frombuffer(self._codes, np.int32)
        if not self._hashes:
            return Coded(list(self._numbers), codes)
        places = first_places(self._packed, np.frombuffer(self._hashes, np.int64))
        is_first = places == np.arange(len(places))
        later = (is_first.cumsum(dtype=np.int32) - 1)[places[len(self._numbers) :]]
        return Coded(self._packed.take(np.flatnonzero(is_first)), np.concatenate([codes, later]))
