"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text, plain_path
from kbqa.sources.limits import MAX_ROW_CELLS, bounded_lines
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.grid import fill_table
from kbqa.sources.tables.table import Row, Table

DELIMITERS = ("\t", ",", ";", "|")
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_HEAD_CHARACTERS = 500_000
_NOT_A_HEADER = re.compile(r"[\t;|]")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    with open_text(path, options, newline="") as text:
        lines = list(bounded_lines(text, path))
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise KBQAError(f"{path.name}, line {number}: a NUL character is not text. Remove it.")
    head = "".join(lines[:200])[:_HEAD_CHARACTERS]
    delimiter = find_delimiter(head, options)
    if _EXCEL_HINT.match(head):
        lines[0] = "\n"
    table = Table(path.name, "csv", plain_path(path).stem, [], [], options)
    table.format = "tsv" if delimiter == "\t" else "csv"
    table.details["delimiter"] = delimiter
    fill_table(table, list(_rows(lines, delimiter, path.name)), ragged=True)
    return [table]


def find_delimiter(head: str, options: ReadOptions) -> str:
    """The one that is named, else the one that cuts the most lines into equally many cells."""
    if options.delimiter is not None:
        delimiter = _SPELLED.get(options.delimiter.lower(), options.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise KBQAError(
                f"--delimiter {options.delimiter!r} cannot part cells. Give one character, or tab."
            )
        return delimiter
    if hint := _EXCEL_HINT.match(head):
        return hint[1] if hint[1] != '"' else ","

    def evenness(delimiter: str) -> tuple[float, int]:
        rows = sample_rows(head, delimiter)
        lengths = list(map(len, rows))
        widths = Counter(length for length in lengths if length > 1)
        if not widths:
            return 0, 0
        width, count = widths.most_common(1)[0]
        # Uneven rows still speak for a delimiter. So does a first full row that is left with no
        # other delimiter in it, which is not so when "Ada;3,5" is cut at its comma.
        start = next(at for at, length in enumerate(lengths) if length >= width)
        has_header = not any(map(_NOT_A_HEADER.search, rows[start])) and not any(
            _NOT_A_HEADER.search(cells[0]) for cells in rows[start : start + 3] if len(cells) == 1
        )
        return count + widths.total() + len(lengths) / 2 * has_header, width

    best = max(DELIMITERS, key=evenness)
    return best if evenness(best)[0] else ","


def sample_rows(head: str, delimiter: str) -> list[list[str]]:
    """The first filled rows, read leniently."""
    lines = head.splitlines()
    rows: list[list[str]] = []
    while lines and len(rows) < 200:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:
            # An open quote must not hide the rows below, or another delimiter would fit better.
            cells, used = lines[0].split(delimiter), 1
        rows.append([cell.strip() for cell in cells])
        lines = lines[used:]
    return [cells for cells in rows if any(cells)]


def _rows(lines: list[str], delimiter: str, file: str) -> Iterator[Row]:
    """Rows are numbered as a spreadsheet would: a cell with line breaks is in one row."""
    position = number = width = 0

    def remaining() -> Iterator[str]:
        nonlocal position
        while position < len(lines):
            position += 1
            yield lines[position - 1]

    def reader(*, strict: bool) -> Iterator[list[str]]:
        return csv.reader(remaining(), delimiter=delimiter, skipinitialspace=True, strict=strict)

    rows = reader(strict=True)
    padded_quote = re.compile(rf'"[ \t]+(?:{re.escape(delimiter)}|$)')
    while position < len(lines):
        start = position
        number += 1
        try:
            cells = next(rows)
        except csv.Error as error:
            rows = reader(strict=True)
            # `"Big" Jim` and `"a" ,b` are harmless, but an open quote swallows the rows below.
            harmless = "expected after" in str(error) and (
                position == start + 1 or padded_quote.search(lines[position - 1].rstrip("\r\n"))
            )
            if not harmless and delimiter == "\t" and len(lines[start]) < csv.field_size_limit():
                position = start + 1  # much TSV has no quoting, so its quotes are text
                yield Row(number, [cell.strip() for cell in lines[start].split("\t")])
                continue
            position = start
            try:
                cells = next(reader(strict=False)) if harmless else []
            except csv.Error:
                cells = []
            if not cells:
                raise _quote_error(file, number, lines[start]) from error
        if position > start + 1 and _swallows_rows(lines[start:position], cells, delimiter, width):
            raise _quote_error(file, number, lines[start])
        width = max(width, len(cells))
        if width > MAX_ROW_CELLS:
            raise KBQAError(
                f"{file}, row {number} has {width:,} cells, and the limit is {MAX_ROW_CELLS:,}. "
                "Put each thing in a row, not in a column."
            )
        yield Row(number, list(map(str.strip, cells)))


def _swallows_rows(lines: list[str], cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a stray quote was closed by another, such as an inch mark, some rows below."""
    return len(cells) != width > 1 and all(line.count(delimiter) == width - 1 for line in lines)


def _quote_error(file: str, number: int, line: str) -> KBQAError:
    if len(line) > csv.field_size_limit():
        return KBQAError(
            f"{file}, row {number}: a cell has over {csv.field_size_limit():,} characters, "
            "which is the limit. Shorten it."
        )
    return KBQAError(
        f'{file}, row {number}: a quote (") opens a cell and is not closed. Close it, and '
        'write a quote inside a quoted cell twice ("").'
    )
