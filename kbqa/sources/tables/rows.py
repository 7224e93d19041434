"""The rows of a grid. They are held by column, so that a million are searched at once."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, zip_longest
from typing import NamedTuple

import numpy as np

from kbqa.sources.limits import check_cell_count
from kbqa.sources.tables.coded import Coded, Coder, Marks
from kbqa.sources.tables.table import Row, spread
from kbqa.sources.texts import Ints, batches

BATCH_ROWS = 1000
_ROWS_REMEMBERED = 1000


class Batch(NamedTuple):
    """Some rows, none of them empty."""

    numbers: Iterable[int]
    lengths: list[int]
    columns: Iterable[Sequence[str]]

    @classmethod
    def of(cls, numbers: Iterable[int], rows: Sequence[list[str]]) -> "Batch":
        is_filled = list(map(any, rows))
        rows = list(compress(rows, is_filled))
        columns = zip_longest(*rows, fillvalue="")
        return cls(compress(numbers, is_filled), list(map(len, rows)), columns)


@dataclass(frozen=True)
class Rows:
    """Some of a grid's rows. `places` says where the columns hold each."""

    numbers: Ints
    lengths: Ints
    places: Ints
    columns: dict[int, Coded]  # by position; one without a filled cell may be missing
    _remembered: dict[int, Row] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Row], place: str) -> "Rows":
        parts = batches(rows, BATCH_ROWS)
        return cls.gather((Batch.of(*zip(*part, strict=True)) for part in parts), place)

    @classmethod
    def gather(cls, parts: Iterable[Batch], place: str) -> "Rows":
        """Cells are trimmed, and empty rows left out."""
        numbers, lengths, width = array("i"), array("i"), 0
        coders: dict[int, Coder] = defaultdict(Coder)
        for part in parts:
            start = len(numbers)
            numbers.extend(part.numbers)
            lengths.fromlist(part.lengths)
            width = max(width, max(part.lengths, default=0))
            check_cell_count(place, len(numbers), width)
            for position, column in enumerate(part.columns):
                if any(column):
                    coders[position].pad(start)
                    coders[position].add(column)
        columns = {}
        for position in sorted(coders):
            coders[position].pad(len(numbers))
            coded = coders.pop(position).finish()
            columns[position] = coded.rewritten(list(map(str.strip, coded.texts)))
        rows = cls(np.array(numbers), np.array(lengths), np.arange(len(numbers)), columns)
        return rows.take(rows.filled_from(0))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, at: int) -> Row:
        place = self.places.item(at)
        if (row := self._remembered.get(place)) is None:
            if len(self._remembered) > _ROWS_REMEMBERED:
                self._remembered.clear()
            cells = [""] * self.lengths.item(at)
            for position, column in self.columns.items():
                if position >= len(cells):
                    break
                cells[position] = column.texts[column.codes.item(place)]
            row = self._remembered[place] = Row(self.numbers.item(at), cells)
        return row

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def take(self, which: Ints | Marks | slice) -> "Rows":
        own = self.numbers[which], self.lengths[which], self.places[which]
        return Rows(*own, self.columns, self._remembered)

    def between(self, start: int, end: int | None = None) -> list[Row]:
        return list(self.take(slice(start, end)))

    def sample(self) -> list[Row]:
        return [self[at] for at in spread(range(len(self)))]

    def without(self, dropped: Iterable[int]) -> "Rows":
        kept = np.ones(len(self), bool)
        kept[list(dropped)] = False
        return self if kept.all() else self.take(kept)

    def filled(self, position: int) -> Marks:
        if position not in self.columns:
            return np.zeros(len(self), bool)
        return self.columns[position].filled()[self.places]

    def filled_from(self, start: int) -> Marks:
        """Marks the rows that have a filled cell at this position or a later one."""
        marks = np.zeros(len(self), bool)
        for position in self.columns:
            if position >= start and not marks.all():
                marks |= self.filled(position)
        return marks

    def plainest_first(self) -> list[int]:
        """The columns' positions. Those with few texts rule rows out most cheaply."""
        return sorted(self.columns, key=lambda position: len(self.columns[position].texts))

    def where_all(self, test: Callable[[int, str], object]) -> list[int]:
        """The rows in which every filled cell passes the test, which also gets its position."""
        found = np.arange(len(self))
        for position in self.plainest_first():
            if len(found):
                passes = partial(_is_blank_or, test, position)
                found = found[self.columns[position].marks(passes, self.places[found])]
        return found.tolist()


def _is_blank_or(test: Callable[[int, str], object], position: int, text: str) -> object:
    return not text or test(position, text)
