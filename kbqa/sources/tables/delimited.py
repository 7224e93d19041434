"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text, plain_path
from kbqa.sources.limits import MAX_ROW_CELLS, bounded_lines
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.grid import fill_table
from kbqa.sources.tables.rows import BATCH_ROWS, Batch, Rows
from kbqa.sources.tables.table import Table
from kbqa.sources.texts import batches

DELIMITERS = ("\t", ",", ";", "|")
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_HEAD_CHARACTERS = 500_000
_NOT_A_HEADER = re.compile(r"[\t;|]")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    with open_text(path, options, newline="") as text:
        lines = chain.from_iterable(_without_nul(bounded_lines(text, path), path.name))
        first = list(islice(lines, 200))
        head = "".join(first)[:_HEAD_CHARACTERS]
        delimiter = find_delimiter(head, options)
        if _EXCEL_HINT.match(head):
            first[0] = "\n"
        rows = Rows.gather(_Cutter(chain(first, lines), delimiter, path.name).batches(), path.name)
    table = Table(path.name, "csv", plain_path(path).stem, [], [], options)
    table.format = "tsv" if delimiter == "\t" else "csv"
    table.details["delimiter"] = delimiter
    fill_table(table, rows, ragged=True)
    return [table]


def _without_nul(lines: Iterator[str], file: str) -> Iterator[list[str]]:
    for done, batch in enumerate(batches(lines, BATCH_ROWS)):
        if "\0" in "".join(batch):
            number = next(n for n, line in enumerate(batch, done * BATCH_ROWS + 1) if "\0" in line)
            raise KBQAError(f"{file}, line {number}: a NUL character is not text. Remove it.")
        yield batch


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


class _Cutter:
    """Cuts lines into cells, a batch at a time.

    Rows are numbered as a spreadsheet would: a cell with line breaks is in one row.
    """

    def __init__(self, lines: Iterator[str], delimiter: str, file: str) -> None:
        self._unread, self._delimiter, self._file = lines, delimiter, file
        self._lines: list[str] = []  # the batch's, and those that its last row runs on into
        self._position = self._number = self._width = 0
        self._padded_quote = re.compile(rf'"[ \t]+(?:{re.escape(delimiter)}|$)')

    def batches(self) -> Iterator[Batch]:
        while self._read_on():
            first, end = self._number + 1, len(self._lines)
            batch = self._split(end)
            if batch is None:
                rows = self._plain_rows(end)
                while self._position < end:
                    rows.append(self._next_row())
                batch = Batch.of(range(first, self._number + 1), rows)
            yield batch

    def _read_on(self) -> bool:
        del self._lines[: self._position]
        self._position = 0
        self._lines += islice(self._unread, max(0, BATCH_ROWS - len(self._lines)))
        return bool(self._lines)

    def _split(self, end: int) -> Batch | None:
        """The rows up to that line, if they are equally long and need no CSV parser."""
        lines, mark, first = self._lines[self._position : end], self._delimiter, self._number + 1
        text = "".join(lines).replace("\r\n", "\n")
        if '"' in text or mark == " " or text.count("\n") != len(lines):
            return None
        width = lines[0].count(mark) + 1
        if (
            width > MAX_ROW_CELLS
            or set(map(str.count, lines, repeat(mark))) != {width - 1}
            or max(map(len, lines)) > csv.field_size_limit()
            or f"\n{mark * (width - 1)}\n" in f"\n{text}"  # an empty row
        ):
            return None
        self._position, self._width = end, max(self._width, width)
        self._number += len(lines)
        cells = text[:-1].replace("\n", mark).split(mark)
        columns = (cells[position::width] for position in range(width))
        return Batch(range(first, self._number + 1), [width] * len(lines), columns)

    def _reader(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def _plain_rows(self, end: int) -> list[list[str]]:
        """The rows up to that line if each is a line and nothing is amiss, else none."""
        try:
            rows = list(self._reader(self._lines[self._position : end]))
        except csv.Error:
            return []
        width = max(self._width, *map(len, rows))
        if len(rows) < end - self._position or width > MAX_ROW_CELLS:
            return []
        self._position, self._number, self._width = end, self._number + len(rows), width
        return rows

    def _remaining(self) -> Iterator[str]:
        while True:
            if self._position == len(self._lines):
                if (line := next(self._unread, None)) is None:
                    return
                self._lines.append(line)
            self._position += 1
            yield self._lines[self._position - 1]

    def _next_row(self) -> list[str]:
        lines, start = self._lines, self._position
        self._number += 1
        try:
            cells = next(self._reader(self._remaining()))
        except csv.Error as error:
            # `"Big" Jim` and `"a" ,b` are harmless, but an open quote swallows the rows below.
            harmless = "expected after" in str(error) and (
                self._position == start + 1
                or self._padded_quote.search(lines[self._position - 1].rstrip("\r\n"))
            )
            is_tsv = self._delimiter == "\t" and len(lines[start]) < csv.field_size_limit()
            if is_tsv and not harmless:
                self._position = start + 1  # much TSV has no quoting, so its quotes are text
                return lines[start].split("\t")
            self._position = start
            try:
                cells = next(self._reader(self._remaining(), strict=False)) if harmless else []
            except csv.Error:
                cells = []
            if not cells:
                raise _quote_error(self._file, self._number, lines[start]) from error
        used = lines[start : self._position]
        if len(used) > 1 and _swallows_rows(used, cells, self._delimiter, self._width):
            raise _quote_error(self._file, self._number, lines[start])
        self._width = max(self._width, len(cells))
        if self._width > MAX_ROW_CELLS:
            raise KBQAError(
                f"{self._file}, row {self._number} has {self._width:,} cells, and the limit is "
                f"{MAX_ROW_CELLS:,}. Put each thing in a row, not in a column."
            )
        return cells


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
