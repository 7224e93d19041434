"""Rows that sum up other rows. One must match the sums, and show a second sign of it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from kbqa.english.bulk import parse_amounts, plain_numbers
from kbqa.english.numbers import parse_amount, uses_decimal_comma
from kbqa.sources.tables.rows import Rows
from kbqa.sources.tables.shapes import is_figure, is_number, is_placeholder, share
from kbqa.sources.tables.table import MAX_COLUMNS, Row, Table, counted
from kbqa.sources.texts import slices

_WORD = r"(?:sub[ -]?)?totals?|sum|summe|gesamt\w*|zwischensumme|insgesamt|totaal|totale"
_AVERAGE = re.compile(r"(?:overall )?(?:average|mean|avg\.?)(?: ?\(.*\)| of .*| for .*)?:?", re.I)
_LABEL = re.compile(
    rf"(?i:.*\b(?:{_WORD})\b.*|(?:overall|combined|career|all|average|mean|avg\.?):?"
    rf"|(?:average|mean)(?: ?\(| of | for ).*|overall average)|(?i:all)(?: [a-z]+)+|ALL [A-Z]+",
    re.DOTALL,
)
_BARE_LABEL = re.compile(
    rf"(?:(?:grand|overall)[ -]?)?(?:{_WORD})(?: ?\(.*\)| of .*| for .*)?:?", re.I
)
# Nothing is named so, whatever its figures are.
_SURE_LABEL = re.compile(r"(?:grand[ -]?|sub[ -]?)totals?:?|totals|total ?:", re.I)
_HINT = re.compile(
    r"tota|summe|gesamt|\b(?:sum|all|overall|combined|career|average|mean|avg)\b", re.I
)
_HINT_PARTS = ("tota", "sum", "gesamt", "all", "combined", "career", "average", "mean", "avg")
_DECIMALS = {False: re.compile(r"\.(\d+)"), True: re.compile(r",(\d+)")}
# In a longer table, a row with no label and no blank is looked at only if it is the last.
_SHORT_TABLE_ROWS = 200
_EARLIER_TOTALS = 30

Floats = NDArray[np.float64]


def without_totals(table: Table, body: Rows) -> Rows:
    if len(body) < 2:
        return body
    finder = _Finder(body)
    totals = finder.find()
    if totals:
        numbers = [body[at].number for at in sorted(totals)]
        shown = ", ".join(map(str, numbers[:10])) + (", ..." if len(numbers) > 10 else "")
        table.notices.append(f"Skipped {counted(len(numbers), 'row')} of totals: {shown}.")
    label = next(filter(None, body[-1].cells))
    if len(body) - 1 not in totals and _BARE_LABEL.fullmatch(label) and finder.numeric:
        table.notices.append(
            f"Row {body[-1].number}, {label!r}, does not match the sums above it or has words of "
            "its own, so it is read as data. If it is a total, delete it."
        )
    return body.without(totals)


def _cell(row: Row, position: int) -> str:
    cell = row.cells[position] if position < len(row.cells) else ""
    return "" if _says_nothing(cell) else cell


def _says_nothing(cell: str) -> bool:
    return is_placeholder(cell) or cell.startswith("=")


def _is_plain_word(cell: str) -> bool:
    return not (_says_nothing(cell) or _is_quantity(cell) or _LABEL.fullmatch(cell))


def _hints_among(texts: list[str]) -> Iterable[str]:
    whole = "\n".join(texts).casefold()  # far faster to search than each text with the pattern
    return filter(_HINT.search, texts) if any(part in whole for part in _HINT_PARTS) else ()


def _numbers_of(texts: list[str], decimal_comma: bool) -> Floats:
    numbers = np.full(len(texts), np.nan) if decimal_comma else plain_numbers(texts)
    others = np.flatnonzero(np.isnan(numbers)).tolist()
    numbers[others] = parse_amounts([texts[at] for at in others], decimal_comma)[0]
    return np.where(np.abs(numbers) < 1e100, numbers, np.nan)


class _Finder:
    def __init__(self, body: Rows) -> None:
        self.body = body
        self.totals: list[int] = []
        sample = body.sample()
        self.numeric: list[int] = []
        self.naming: list[int] = []  # the columns that say which row this is
        self.decimal_commas: list[bool] = []
        for position in range(min(max(len(row.cells) for row in sample), MAX_COLUMNS)):
            cells = [cell for row in sample if (cell := _cell(row, position))]
            own = [cell for cell in cells if not _LABEL.fullmatch(cell)]
            is_numeric = share(_is_quantity, own) > 0.6
            if is_numeric:
                self.numeric.append(position)
                self.decimal_commas.append(uses_decimal_comma(own))
            if len(own) * 2 >= len(sample) and not (is_numeric and self.naming + self.numeric[1:]):
                self.naming.append(position)

    def find(self) -> set[int]:
        totals = self._scan()
        # Where ordinary rows are often blank too, a blank is no sign of a total.
        sparse = [position for position in self.naming if self._is_often_blank(position, totals)]
        if totals and sparse:
            self.naming = [position for position in self.naming if position not in sparse]
            return self._scan()
        return totals

    def _is_often_blank(self, position: int, totals: set[int]) -> bool:
        if not any(not _cell(self.body[at], position) for at in totals):
            return False
        is_blank = self.body.columns[position].marks(_says_nothing, self.body.places)
        return bool(2 * is_blank[list(totals)].sum() < is_blank.sum())

    def _scan(self) -> set[int]:
        self.totals = []
        for at in self._candidates():
            if self._is_total(at):
                self.totals.append(at)
        return {*self.totals, 0} if self._heads_its_parts() else set(self.totals)

    def _candidates(self) -> Sequence[int]:
        body = self.body
        if len(body) <= _SHORT_TABLE_ROWS:
            return range(1, len(body))
        marks = np.zeros(len(body), bool)
        for position in self.naming:
            marks |= ~body.filled(position)
        for column in body.columns.values():
            hints = set(chain.from_iterable(map(_hints_among, slices(column.texts))))
            if hints:
                marks |= column.marks(hints.__contains__, body.places)
        marks[0], marks[-1] = False, True
        found = np.flatnonzero(marks)
        # A row with two words of its own is no total.
        words = np.zeros(len(found), np.int32)
        for position in body.plainest_first():
            column, own, above = body.columns[position], body.places[found], body.places[found - 1]
            words += column.marks(_is_plain_word, own) & (column.codes[own] != column.codes[above])
            found, words = found[words < 2], words[words < 2]
        return found.tolist()

    @cached_property
    def numbers(self) -> Floats:
        numbers = np.empty((len(self.body), len(self.numeric)))
        for place, (p, comma) in enumerate(zip(self.numeric, self.decimal_commas, strict=True)):
            column = self.body.columns[p]
            numbers[:, place] = _numbers_of(column.texts, comma)[column.codes[self.body.places]]
        return numbers

    @cached_property
    def _running(self) -> Floats:
        """Before each row: the columns' sums, and how many cells other than 0 went into each."""
        sums = np.zeros((len(self.body) + 1, 2, len(self.numeric)))
        sums[1:, 0] = np.nan_to_num(self.numbers)
        sums[:, 1] = sums[:, 0] != 0
        return sums.cumsum(axis=0, out=sums)

    def _is_total(self, at: int) -> bool:
        row = self.body[at]
        above = self.body[at - 1]
        words = {
            p: c for p in range(len(row.cells)) if (c := _cell(row, p)) and not _is_quantity(c)
        }
        labels = [cell for cell in words.values() if _LABEL.fullmatch(cell)]
        # "North" beside "Subtotal" only repeats the group.
        own = [c for p, c in words.items() if c not in labels and c != _cell(above, p)]
        # A subtotal just above has the same blanks as a grand total.
        named = self.body[at - 2] if self.totals[-1:] == [at - 1] else above
        has_blank = any(not _cell(row, p) and _cell(named, p) for p in self.naming)
        if labels and not own:
            return self._is_labelled_total(at, labels[0], has_blank)
        if len(own) > 1 or not self.numeric:
            return False
        is_nameless = has_blank and not own
        ends_group = at == len(self.body) - 1 or self.body[at + 1].cells[0] != row.cells[0]
        is_nameless &= ends_group or not words
        filled = np.count_nonzero(~np.isnan(self.numbers[at]))
        for start in self._starts(at):
            matches = self._matches(at, start, least=2 - (is_nameless and bool(self.totals)))
            if is_nameless and matches.any() and 2 * matches.sum() >= filled:
                return True
            if 2 * matches.sum() > filled and self._is_beyond_chance(at, start, matches):
                return True
        return False

    def _is_labelled_total(self, at: int, label: str, has_blank: bool) -> bool:
        is_near_end = at >= len(self.body) - 4
        is_average = bool(_AVERAGE.fullmatch(label))
        is_bare = bool(_BARE_LABEL.fullmatch(label)) or (is_average and is_near_end)
        leads = label == next(filter(None, self.body[at].cells))
        has_figures = any(_cell(self.body[at], p) not in ("", label) for p in self.numeric)
        # A company called Total would have the other words that the rows have, and figures.
        if leads and (_SURE_LABEL.fullmatch(label) or (is_bare and has_blank)):
            return True
        if not has_figures:
            return leads and is_bare and bool(self.numeric or at == len(self.body) - 1)
        filled = np.count_nonzero(~np.isnan(self.numbers[at]))
        needed = 1 if is_bare or has_blank else max(1, filled / 2)
        least = 1 if is_bare or self.totals or label.lower().endswith("total") else 2
        return any(
            self._matches(at, start, least, rounded=True, mean=is_average).sum() >= needed
            for start in self._starts(at)
        )

    def _starts(self, at: int) -> set[int]:
        """Where the rows that this one sums up may begin."""
        start, first = at - 1, self.body[at - 1].cells[0]
        while start > max(0, at - _SHORT_TABLE_ROWS) and self.body[start - 1].cells[0] == first:
            start -= 1
        return {0, start, *(total + 1 for total in self.totals[-_EARLIER_TOTALS:])} - {at}

    def _sums(self, start: int, end: int) -> Floats:
        inner = self.totals[bisect_left(self.totals, start) :]
        running = self._running
        skipped = (running[np.array(inner, int) + 1] - running[inner]).sum(axis=0)
        return running[end] - running[start] - skipped

    def _matches(
        self, at: int, start: int, least: int, *, rounded: bool = False, mean: bool = False
    ) -> NDArray[np.bool_]:
        """The columns in which the row has the sum of at least `least` cells."""
        sums, counts = self._sums(start, at)
        if mean:
            rows = np.setdiff1d(np.arange(start, at), self.totals)
            sums = sums / np.maximum(1, (~np.isnan(self.numbers[rows])).sum(axis=0))
        slack = 1e-12 * np.abs(self._running[at, 0]) + 1e-9
        if rounded:  # shown figures are rounded, and the total was taken before that
            drift = self._steps(at) * (0.5 if mean else np.sqrt(counts))
            slack += drift if mean else np.minimum(drift, 0.011 * np.abs(sums))
        return (np.abs(self.numbers[at] - sums) <= slack) & (counts >= least)

    def _steps(self, at: int) -> Floats:
        """What the last digit of each of the row's figures is worth."""
        decimals = (
            _DECIMALS[comma].search(_cell(self.body[at], position))
            for position, comma in zip(self.numeric, self.decimal_commas, strict=True)
        )
        return np.array([10.0 ** -len(found[1]) if found else 1.0 for found in decimals])

    def _is_beyond_chance(self, at: int, start: int, matches: NDArray[np.bool_]) -> bool:
        """Small numbers such as 1, 2, 3 add up by chance, and a bonus follows a salary."""
        large = matches & (np.abs(self.numbers[at]) >= 10 * self._steps(at))
        if large.sum() < 2 or (at - start < 3 and at < len(self.body) - 1):
            return False
        shares = np.nan_to_num(self.numbers[start:at, large]) / self.numbers[at, large]
        return not np.allclose(shares, shares[:, :1])

    def _heads_its_parts(self) -> bool:
        """Whether the first row is the total, as in many official statistics."""
        if not self.numeric or not _BARE_LABEL.fullmatch(next(filter(None, self.body[0].cells))):
            return False
        sums, counts = self._sums(1, len(self.body))
        return bool((np.isclose(self.numbers[0], sums, rtol=1e-9) & (counts >= 2)).any())


def _is_quantity(cell: str) -> bool:
    return is_number(cell) or ((is_figure(cell) or ":" in cell) and parse_amount(cell) is not None)
