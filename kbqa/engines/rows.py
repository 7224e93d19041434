"""A query's result as plain values: numbers, ISO dates, labels and blanks."""

import datetime
import math
from decimal import Decimal
from typing import Any

from kbqa.engines.tables import Fetched
from kbqa.result import Cell


def plain(value: Any) -> Cell:
    if isinstance(value, Decimal | float):
        number = float(value)
        if not math.isfinite(number):
            return None
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return value if value is None or isinstance(value, int | str) else str(value)


def rows_of(fetched: Fetched, only_asked: bool = False) -> list[list[Cell]]:
    """A flag gives its text, and so does a cell that could not be read as its column's kind."""
    places = [
        (output, column.kind == "flag")
        for column, output in zip(fetched.columns, fetched.statement.outputs, strict=True)
        if column.asked or not only_asked
    ]
    return [
        [
            record[text]
            if text is not None and (is_flag or record[value] is None)
            else plain(record[value])
            for (value, text, _), is_flag in places
        ]
        for record in fetched.records
    ]


def is_empty(fetched: Fetched) -> bool:
    """Whether no asked cell holds anything."""
    return all(cell is None for row in rows_of(fetched, only_asked=True) for cell in row)
