"""What kind of values a relation holds, and the number that each compares by."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from kbqa.english.bulk import Floats, comma_votes, iso_dates, parse_amounts, plain_numbers
from kbqa.english.dates import DECADE, evident_orders, in_the_past, is_ambiguous, parse_date
from kbqa.english.numbers import (
    conversion_factor,
    is_accounting,
    is_currency,
    parse_amount,
    without_footnotes,
)
from kbqa.english.words import identifier_words

Kind = Literal["number", "year", "date", "flag", "text"]

PLAUSIBLE_YEARS = range(1000, 2101)
SAMPLE_SIZE = 100
MAX_VALUE_CHARACTERS = 64
# The share of a column's values, placeholders aside, that must be of its kind.
MIN_SHARE = 2 / 3

PLACEHOLDERS = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "#n/a", "na", "nan", "none", "null"}
    | {"unknown", "missing", "tba", "tbc", "tbd", "not known", "not available", "not recorded"}
)
_FLAGS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_YEAR_WITH_ERA = re.compile(r"(?:AD )?(\d{1,6})(?: ?(?:(BCE?)|AD|CE))?")
_DASHES = ("-", "\u2013", "\u2014")
_CLOCK = re.compile(r"-?\d+:\d\d(:\d\d)?(?:\.\d+)?")
_MONTH_AND_NUMBER = re.compile(r"[A-Za-z]+-\d\d")

_DATE_WORDS = frozenset({"date", "dates", "day", "dt", "dob", "born", "birthdate", "datum"})
_NOT_DATE_WORDS = frozenset({"id", "no", "number", "code", "ref", "amount", "price", "phone"})
_PAST_WORDS = frozenset(
    {"dob", "born", "birth", "birthdate", "birthday", "dateofbirth", "died", "death", "founded"}
    | {"established", "built", "hired", "hire", "joined"}
)
_SECONDS_IN = {"hours": 3600, "hrs": 3600, "minutes": 60, "mins": 60}


class Column(NamedTuple):
    """`numbers` is parallel to the texts: NaN where one does not parse, or all NaN on a problem."""

    kind: Kind
    numbers: Floats | None = None
    problem: str | None = None


def read_column(
    texts: Sequence[str],
    date_order: str | None = None,
    *,
    decimal_comma: bool | None = None,
    header: str = "",
) -> Column:
    """Read a relation's distinct values.

    `date_order`, the file's `decimal_comma` and the `header` settle what the values leave open.
    """
    # An odd step, so that values of two kinds in turn are both seen.
    sample = list(filter(None, map(_cell, texts[:: len(texts) // SAMPLE_SIZE | 1])))
    if not sample:
        return Column("text")
    if all(cell.lower() in _FLAGS for cell in sample):
        return Column("flag", np.array([_FLAGS.get(_cell(t).lower(), math.nan) for t in texts]))

    words = set(identifier_words(header).split())
    is_dated = _is_dated(sample, words)
    if not is_dated and not _mostly(sample, _is_amount):
        return Column("text")
    if is_dated:
        return _dates(texts, date_order, is_past=bool(words & _PAST_WORDS))
    # Plain numbers are read in bulk. Only the others are looked at one by one.
    plain = plain_numbers(texts)
    others = np.flatnonzero(np.isnan(plain)).tolist()
    cells = list(texts)
    for at in others:
        cells[at] = _cell(texts[at])
    dashes = [at for at in others if texts[at] in _DASHES]
    for at in dashes if dashes and is_accounting(cells[at] for at in others) else ():
        cells[at] = "0"
    may_be_years = _may_be_years(plain, [cells[at] for at in others])
    return (
        (_years(cells) if may_be_years else None)
        or _durations(cells, words)
        or _amounts(cells, plain, decimal_comma)
    )


def _cell(text: str) -> str:
    """The text, or "" where it only says that there is no value."""
    text = " ".join(text[: 2 * MAX_VALUE_CHARACTERS].split())
    if len(text) > MAX_VALUE_CHARACTERS:
        return "long text"
    return "" if text.lower() in PLACEHOLDERS else without_footnotes(text)


def _mostly(cells: list[str], fits: Callable[[str], bool]) -> bool:
    return sum(map(fits, cells)) >= MIN_SHARE * len(cells)


def _is_date(cell: str) -> bool:
    return bool(parse_date(cell, "dmy") or parse_date(cell, "mdy"))


def _is_amount(cell: str) -> bool:
    return bool(parse_amount(cell) or parse_amount(cell, True) or _YEAR_WITH_ERA.fullmatch(cell))


def _is_dated(sample: list[str], words: set[str]) -> bool:
    if not _mostly(sample, _is_date):
        return False
    telling = [cell for cell in sample if len(cell) > 5 and _is_date(cell)]
    if all(map(str.isdigit, telling)):  # 20150503 may be an amount or an id
        is_evident = len(telling) == len(sample) > 2 and not words & _NOT_DATE_WORDS
        return bool(telling) and (is_evident or bool(words & _DATE_WORDS))
    # Under "birthday", May-15 is a day of any year.
    is_yearless = words & {"day", "birthday", "anniversary"}
    return not (is_yearless and all(map(_MONTH_AND_NUMBER.fullmatch, telling)))


def _dates(texts: Sequence[str], date_order: str | None, is_past: bool) -> Column:
    starts = iso_dates(texts)
    others = np.flatnonzero(np.isnan(starts)).tolist()
    cells = [_cell(texts[at]) for at in others]
    orders = evident_orders(cells)
    order = orders.pop() if len(orders) == 1 else date_order
    if order is None and (doubtful := next(filter(is_ambiguous, cells), None)):
        return _unreadable("date", texts, ambiguous_date_message(doubtful))
    periods = (parse_date(cell, order) or parse_date(cell, None) for cell in cells)
    starts[others] = [
        math.nan if period is None else in_the_past(cell, period.start) if is_past else period.start
        for cell, period in zip(cells, periods, strict=True)
    ]
    return Column("date", starts)


def ambiguous_date_message(text: str) -> str:
    return (
        f"In {text}, the day and the month could be either way round. "
        "Give --date-order dmy or --date-order mdy."
    )


def _may_be_years(plain: Floats, others: list[str]) -> bool:
    """A quick no for most columns of numbers. Only an era makes a year of 428."""
    is_implausible = (plain < PLAUSIBLE_YEARS.start) | (plain >= PLAUSIBLE_YEARS.stop)
    return not is_implausible.any() or any(map(_YEAR_WITH_ERA.fullmatch, others))


def _years(cells: list[str]) -> Column | None:
    years = np.full(len(cells), math.nan)
    has_era, all_plausible = False, True
    for position, cell in enumerate(cells):
        if match := _YEAR_WITH_ERA.fullmatch(cell):
            years[position] = -int(match[1]) if match[2] else int(match[1])
            has_era |= not cell.isdigit()
            all_plausible &= int(match[1]) in PLAUSIBLE_YEARS
        elif DECADE.fullmatch(cell):
            years[position] = int(cell[:-1])
        elif _is_amount(cell):
            return None
    return Column("year", years) if has_era or all_plausible else None


def _durations(cells: list[str], words: set[str]) -> Column | None:
    """Under "hours worked", 37:30 is 37.5, as is 37:30:00."""
    units = [_SECONDS_IN[word] for word in words if word in _SECONDS_IN]
    if len(units) != 1 or "opening" in words or not any(map(_CLOCK.fullmatch, cells)):
        return None

    def number(cell: str) -> float:
        amount, clock = parse_amount(cell), _CLOCK.fullmatch(cell)
        if amount is None or amount.unit:
            return math.nan
        return amount.number / (1 if not clock else units[0] if clock[1] else 60)

    return Column("number", np.array(list(map(number, cells))))


def _amounts(cells: list[str], plain: Floats, in_file: bool | None) -> Column:
    others = np.flatnonzero(np.isnan(plain)).tolist()
    votes = comma_votes([cells[at] for at in others])
    if votes > 0 or in_file:  # a plain number can only vote against the comma
        votes = comma_votes(cells)
    decimal_comma = votes > 0 if votes else bool(in_file)
    if decimal_comma:
        others = list(range(len(cells)))
    amounts, own_units = parse_amounts([cells[at] for at in others], decimal_comma)
    units = Counter(filter(None, own_units))
    currencies = sorted(filter(is_currency, units))
    if len(currencies) > 1:
        problem = (
            f"The amounts are in {' and '.join(currencies).upper()}. Give them in one currency."
        )
        return _unreadable("number", cells, problem)

    commonest = max(units, key=units.__getitem__, default="")
    factors = {unit: conversion_factor(unit, commonest) or math.nan for unit in ("", *units)}
    numbers = plain.copy()
    with np.errstate(over="ignore"):
        numbers[others] = amounts * list(map(factors.__getitem__, own_units))
    numbers[np.isinf(numbers)] = math.nan
    # Codes such as 3A, 3C and 4F look like numbers, but in units that have nothing in common.
    if np.count_nonzero(~np.isnan(numbers)) < MIN_SHARE * (len(cells) - cells.count("")):
        return Column("text")
    return Column("number", numbers)


def _unreadable(kind: Kind, cells: Sequence[str], problem: str) -> Column:
    return Column(kind, np.full(len(cells), math.nan), problem)
