"""A table's cells as people read them: numbers with their separators and units."""

import unicodedata
from collections.abc import Sequence

from kbqa.cells import readable
from kbqa.result import Cell, Column


def with_unit(number: str, unit: str) -> str:
    if not unit:
        return number
    if unicodedata.category(unit[-1]) == "Sc":  # a currency's sign
        return f"{'-' * number.startswith('-')}{unit}{number.removeprefix('-')}"
    return f"{number}{' ' * (unit != '%')}{unit}"


def cell_texts(cells: Sequence[Cell], column: Column) -> list[str]:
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
