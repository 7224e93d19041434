"""What kind of values a relation holds, and the number that each compares by."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbqa.english.dates import evident_orders, is_ambiguous, parse_date
from kbqa.english.numbers import conversion_factor, decimal_comma_votes, is_currency, parse_amount

Kind = Literal["number", "year", "date", "flag", "text"]

PLAUSIBLE_YEARS = range(1000, 2101)
SAMPLE_SIZE = 100
MAX_VALUE_CHARACTERS = 64
# The share of a column's values, placeholders aside, that must be of its kind.
MIN_SHARE = 2 / 3

_PLACEHOLDERS = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "#n/a", "na", "nan", "none", "null"}
    | {"unknown", "missing", "tba", "tbc", "tbd", "not known", "not available", "not recorded"}
)
_FLAGS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_YEAR_WITH_ERA = re.compile(r"(?:AD )?(\d{1,6})(?: ?(?:(BCE?)|AD|CE))?")


class Column(NamedTuple):
    """`numbers` is parallel to the texts: NaN where one does not parse, or all NaN on a problem."""

    kind: Kind
    numbers: NDArray[np.float64] | None = None
    problem: str | None = None


def read_column(
    texts: Sequence[str],
    date_order: str | None = None,
    *,
    decimal_comma: bool | None = None,
    header: str = "",
) -> Column:
    """Read a relation's distinct values.

    `date_order` and the file's `decimal_comma` settle what the column leaves open.
    """
    # An odd step, so that values of two kinds in turn are both seen.
    sample = list(filter(None, map(_cell, texts[:: len(texts) // SAMPLE_SIZE | 1])))
    if not sample:
        return Column("text")
    if all(cell.lower() in _FLAGS for cell in sample):
        return Column("flag", np.array([_FLAGS.get(_cell(t).lower(), math.nan) for t in texts]))

    is_dated = _mostly(sample, _is_date) and any(_is_date(c) and len(c) > 5 for c in sample)
    if not is_dated and not _mostly(sample, _is_amount):
        return Column("text")
    cells = list(map(_cell, texts))
    return (
        _dates(cells, date_order) if is_dated else _years(cells) or _amounts(cells, decimal_comma)
    )


def _cell(text: str) -> str:
    """The text, or "" where it only says that there is no value."""
    text = " ".join(text[: 2 * MAX_VALUE_CHARACTERS].split())
    if len(text) > MAX_VALUE_CHARACTERS:
        return "long text"
    return "" if text.lower() in _PLACEHOLDERS else text


def _mostly(cells: list[str], fits: Callable[[str], bool]) -> bool:
    return sum(map(fits, cells)) >= MIN_SHARE * len(cells)


def _is_date(cell: str) -> bool:
    return bool(parse_date(cell, "dmy") or parse_date(cell, "mdy"))


def _is_amount(cell: str) -> bool:
    return bool(parse_amount(cell) or parse_amount(cell, True) or _YEAR_WITH_ERA.fullmatch(cell))


def _dates(cells: list[str], date_order: str | None) -> Column:
    orders = evident_orders(cells)
    order = orders.pop() if len(orders) == 1 else date_order
    if order is None and (doubtful := next(filter(is_ambiguous, cells), None)):
        return _unreadable("date", cells, ambiguous_date_message(doubtful))
    periods = (parse_date(cell, order) or parse_date(cell, None) for cell in cells)
    return Column("date", np.array([period.start if period else math.nan for period in periods]))


def ambiguous_date_message(text: str) -> str:
    return (
        f"In {text}, the day and the month could be either way round. "
        "Give --date-order dmy or --date-order mdy."
    )


def _years(cells: list[str]) -> Column | None:
    years = np.full(len(cells), math.nan)
    has_era, all_plausible = False, True
    for position, cell in enumerate(cells):
        if match := _YEAR_WITH_ERA.fullmatch(cell):
            years[position] = -int(match[1]) if match[2] else int(match[1])
            has_era |= not cell.isdigit()
            all_plausible &= int(match[1]) in PLAUSIBLE_YEARS
        elif _is_amount(cell):
            return None
    return Column("year", years) if has_era or all_plausible else None


def _amounts(cells: list[str], in_file: bool | None) -> Column:
    votes = decimal_comma_votes(cells)
    decimal_comma = votes > 0 if votes else bool(in_file)
    amounts = [parse_amount(cell, decimal_comma) for cell in cells]
    units = Counter(amount.unit for amount in amounts if amount and amount.unit)
    currencies = sorted(filter(is_currency, units))
    if len(currencies) > 1:
        problem = (
            f"The amounts are in {' and '.join(currencies).upper()}. Give them in one currency."
        )
        return _unreadable("number", cells, problem)

    commonest = max(units, key=units.__getitem__, default="")
    factors = {unit: conversion_factor(unit, commonest) or math.nan for unit in ("", *units)}
    numbers = np.array([a.number * factors[a.unit] if a else math.nan for a in amounts])
    numbers[np.isinf(numbers)] = math.nan
    # Codes such as 3A, 3C and 4F look like numbers, but in units that have nothing in common.
    if np.count_nonzero(~np.isnan(numbers)) < MIN_SHARE * sum(map(bool, cells)):
        return Column("text")
    return Column("number", numbers)


def _unreadable(kind: Kind, cells: list[str], problem: str) -> Column:
    return Column(kind, np.full(len(cells), math.nan), problem)
