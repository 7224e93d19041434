"""A query's result as plain values: numbers, ISO dates, labels and blanks."""

import datetime
import math
from decimal import Decimal
from typing import Any

from kbqa.engines.engine import Fetched
from kbqa.english.dates import parse_date
from kbqa.result import Cell

_DAY_SECONDS = 86_400


def plain(value: Any) -> Cell:
    if isinstance(value, Decimal | float):
        number = float(value)
        if not math.isfinite(number):
            return None
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return value if value is None or isinstance(value, int | str) else str(value)


def _cell(value: Any, text: str | None, is_flag: bool) -> Cell:
    if text is None:
        return plain(value)
    if is_flag or value is None:
        return text
    return _as_precise_as(text, value) if isinstance(value, datetime.datetime) else plain(value)


def _as_precise_as(text: str, moment: datetime.datetime) -> Cell:
    """A cell that says only "1946" does not say the first of January."""
    period = parse_date(text, "dmy") if moment.day == 1 else None
    days = (period.end - period.start) / _DAY_SECONDS if period else 0
    if 28 <= days <= 31:
        return moment.isoformat()[:7]
    return moment.isoformat()[:4] if days in (365, 366) else plain(moment)


def rows_of(fetched: Fetched, only_asked: bool = False) -> list[list[Cell]]:
    """A flag gives its text, and so does a cell that could not be read as its column's kind."""
    places = [
        (output, column.kind == "flag")
        for column, output in zip(fetched.columns, fetched.statement.outputs, strict=True)
        if column.asked or not only_asked
    ]
    return [
        [
            _cell(record[value], None if text is None else record[text], is_flag)
            for (value, text, _), is_flag in places
        ]
        for record in fetched.records
    ]


def is_empty(fetched: Fetched) -> bool:
    """Whether no asked cell holds anything."""
    return all(cell is None for row in rows_of(fetched, only_asked=True) for cell in row)
