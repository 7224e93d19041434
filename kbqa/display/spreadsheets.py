"""A result as CSV or xlsx, in which no cell can act as a formula."""

import csv
import datetime
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from kbqa.cells import as_text
from kbqa.errors import KBQAError
from kbqa.result import Cell, Column, Result
from kbqa.sources.quoting import encodable

_LONGEST_CELL = 32_767  # that Excel holds
_FIRST_DAY = datetime.datetime(1900, 3, 1)  # Excel's calendar is wrong before it
_EXACT = 10**15  # Excel keeps 15 digits


def answers_csv(result: Result) -> bytes:
    header = ["answer", "id", "question", "reading", "confidence", "total answers"]
    is_guess = result.source != "kb"  # a saved guess must not pass for a fact
    shared = (result.question, result.query, str(result.confidence), str(result.total))
    rows = (
        (answer.label, answer.id, *shared, *(result.source, str(answer.score)) * is_guess)
        for answer in result.answers
    )
    return _csv([*header, "source", "score"] if is_guess else header, rows)


def table_csv(result: Result) -> bytes:
    return _csv(list(map(_heading, result.columns)), result.rows)


def _csv(header: list[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(map(as_text, header))
    writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel guesses wrong


def _heading(column: Column) -> str:
    is_said = column.unit in column.name
    return column.name if is_said else f"{column.name} ({column.unit})"


def table_xlsx(result: Result) -> bytes:
    """The table, and a second sheet that says what was asked."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
        sheet = book.add_worksheet("Answer")
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(result.columns):
            texts = [_heading(column), *(str(row[place]) for row in result.rows[:100])]
            sheet.set_column(place, place, min(max(map(len, texts)) + 3, 50))
            _write_text(sheet, 0, place, _heading(column), bold)
        for number, row in enumerate(result.rows, 1):
            for place, (cell, column) in enumerate(zip(row, result.columns, strict=True)):
                if column.kind == "date" and (date := _date(cell)):
                    sheet.write_datetime(number, place, date, moment if "T" in str(cell) else day)
                elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT):
                    sheet.write_number(number, place, cell)
                elif cell is not None:
                    _write_text(sheet, number, place, str(cell))
        about = book.add_worksheet("Question")
        about.set_column(0, 0, 14)
        notes = [("Question", result.question), ("Read as", result.query)]
        for number, (name, text) in enumerate(notes + [("Note", a) for a in result.assumptions]):
            _write_text(about, number, 0, name, bold)
            _write_text(about, number, 1, text[:_LONGEST_CELL])
    return file.getvalue()


def _date(cell: Cell) -> datetime.datetime | None:
    with suppress(ValueError, TypeError):
        date = datetime.datetime.fromisoformat(str(cell))
        return date if date >= _FIRST_DAY else None
    return None


def _write_text(sheet: Any, row: int, place: int, text: str, *look: Any) -> None:
    if len(text) > _LONGEST_CELL:
        raise KBQAError(
            f"A cell has {len(text):,} characters, and xlsx holds {_LONGEST_CELL:,}. Take the CSV."
        )
    text = encodable(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, place, text[0], text[1], text[2:], *look)
    else:
        sheet.write_string(row, place, text, *look)
