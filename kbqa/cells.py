"""Cells as people read them, and as a spreadsheet cannot take for formulas."""

import re
from collections.abc import Sequence

from kbqa.result import Cell

_LARGE = 10_000  # a year has no separator
# Some spreadsheets also take the full-width forms of these signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def readable(cells: Sequence[Cell]) -> list[str]:
    """A column's cells as text. Its numbers get the same decimals and separators."""
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    fractions = [abs(number) for number in numbers if number % 1]
    decimals = 0 if not fractions else 2 if max(fractions) >= 1 else 6
    decimals = next(
        d for d in range(decimals + 1) if d == decimals or all(round(n, d) == n for n in fractions)
    )
    decimals = 2 if decimals == 1 and max(fractions) >= _LARGE else decimals
    separator = "," * (max(map(abs, numbers), default=0) >= _LARGE)
    return [
        f"{cell:{separator}.{decimals}f}" if isinstance(cell, int | float) else cell or ""
        for cell in cells
    ]
