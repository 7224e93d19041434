"""A table's cells as people read them: numbers with their separators and units."""

import re
import unicodedata
from collections.abc import Sequence

from kbqa.cells import readable
from kbqa.english.words import identifier_words
from kbqa.result import Cell, Column

_LABELLING = {"year", "id", "code", "zip", "postcode", "phone"}
_FOUR_DIGITS = re.compile(r"^(-?[0-9])([0-9]{3})\b")


def is_label(column: Column) -> bool:
    """Whether its numbers name things, and are no amounts."""
    return not _LABELLING.isdisjoint(identifier_words(column.name).split()[-1:])


def with_unit(number: str, unit: str) -> str:
    if not unit:
        return number
    number = _FOUR_DIGITS.sub(r"\1,\2", number)  # with a unit, it is no year
    if unicodedata.category(unit[-1]) == "Sc":  # a currency's sign
        return f"{'-' * number.startswith('-')}{unit}{number.removeprefix('-')}"
    return f"{number}{' ' * (unit != '%')}{unit}"


def cell_texts(cells: Sequence[Cell], column: Column) -> list[str]:
    if is_label(column) and not column.unit and not any(isinstance(c, float) for c in cells):
        return ["" if cell is None else str(cell) for cell in cells]
    texts = readable(cells)
    if column.kind == "date":
        return [text.replace("T", " ") if text[:4].isdigit() else text for text in texts]
    return [
        with_unit(text, column.unit) if isinstance(cell, int | float) else text
        for cell, text in zip(cells, texts, strict=True)
    ]


def row_texts(rows: Sequence[Sequence[Cell]], columns: Sequence[Column]) -> list[tuple[str, ...]]:
    texts = (cell_texts([row[n] for row in rows], column) for n, column in enumerate(columns))
    return list(zip(*texts, strict=True))
