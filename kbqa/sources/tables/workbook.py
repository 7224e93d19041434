"""Excel and OpenDocument workbooks: each visible sheet is a table."""

import io
import zlib
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from kbqa.errors import KBQAError
from kbqa.sources.files import ALWAYS_ALLOWED_BYTES, MAX_EXPANSION, open_binary
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.choices import comparable
from kbqa.sources.tables.grid import Merge, NoHeaderError, fill_table
from kbqa.sources.tables.records import cell_text
from kbqa.sources.tables.rows import Rows
from kbqa.sources.tables.sheet_layout import PERCENT, Layout, ods_layouts, xlsx_layout
from kbqa.sources.tables.table import Row, Table, counted

# A sheet is loaded as a full rectangle, so one stray cell far from the rest costs gigabytes.
MAX_SHEET_CELLS = 50_000_000
MAX_SPARSE_CELLS = 2_000_000
_MOST_BLANKS_PER_VALUE = 50
_FORMAT_MEMBERS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_ENCRYPTED_MARK = "EncryptedPackage".encode("utf-16-le")
_DAMAGE = (CalamineError, BadZipFile, ParseError, ExpatError, zlib.error, EOFError)
_ODD_CONTENT = (KeyError, ValueError, StopIteration, NotImplementedError)


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    with open_binary(path) as file:
        content = file.read()
    try:
        return _Workbook(path.name, content, options).tables()
    except (*_DAMAGE, *_ODD_CONTENT) as error:
        if isinstance(error, PasswordError) or _ENCRYPTED_MARK in content:
            raise KBQAError(f"{path.name} has a password. Save a copy without one.") from error
        raise KBQAError(
            f"{path.name} is damaged, or is not a workbook ({error}). "
            "Open it in a spreadsheet program and save it again."
        ) from error


class _Workbook:
    def __init__(self, file: str, content: bytes, options: ReadOptions) -> None:
        self._file, self._options = file, options
        self._archive = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        self._format = self._archive_format(self._archive, len(content)) if self._archive else "xls"
        self._ods: dict[str, Layout] = {}
        if self._archive and self._format == "ods":
            self._ods = ods_layouts(self._archive)
            for name, layout in self._ods.items():  # calamine loads all of an ods file at once
                self._check_size(name, layout)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def tables(self) -> list[Table]:
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        wanted = set(map(comparable, self._options.sheets))
        notices = []
        if wanted:
            names = [sheet.name for sheet in sheets if comparable(sheet.name) in wanted]
        else:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            notices = [
                f"Left out the hidden sheet {sheet.name!r}. To read it, name it with --sheet."
                for sheet in sheets
                if sheet.name not in names
            ]
        if self._format in ("xls", "xlsb"):
            notices.append(
                f"Hidden columns and number formats cannot be seen in an {self._format} file, so "
                "every column is read. Save it as xlsx, or use --exclude-column."
            )
        every, refusals = [], []
        for name in names:
            try:
                every.append(self._table(name))
            except NoHeaderError as refusal:  # a cover or a summary must not stop the other sheets
                refusals.append(refusal)
        if refusals and (wanted or not any(table.row_numbers for table in every)):
            raise refusals[0]
        notices += [f"Left out {refusal}" for refusal in refusals]
        tables = [t for t in every if t.row_numbers and (len(t.columns) > 1 or wanted)]
        if tables:
            skipped = [table.name for table in every if table.columns and table not in tables]
            notices += [f"Left out the sheet {name!r}, which holds no table." for name in skipped]
        # With nothing to read, one empty table carries the sheets' names to the error message.
        tables = tables or every[:1] or [Table(self._file, self._format, "", [], [], self._options)]
        tables[0].notices += notices
        tables[0].details["sheets"] = [sheet.name for sheet in sheets]
        return tables

    def _archive_format(self, archive: ZipFile, size: int) -> str:
        members = archive.namelist()
        found = next((kind for name, kind in _FORMAT_MEMBERS.items() if name in members), None)
        if found is None:
            raise KBQAError(
                f"{self._file} is a zip archive, but no xlsx or ods workbook. Unpack it and name "
                "the files in it, or export its table as CSV."
            )
        limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * size)
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise KBQAError(
                f"{self._file} expands to over {limit // 2**20:,} MB, the limit for a workbook "
                "of its size. If you trust it, save its sheets as CSV."
            )
        return found

    def _check_size(self, name: str, layout: Layout) -> None:
        limit = min(MAX_SHEET_CELLS, max(MAX_SPARSE_CELLS, _MOST_BLANKS_PER_VALUE * layout.filled))
        if layout.height * layout.width > limit:
            raise KBQAError(
                f"{self._file}, sheet {name!r} spans {layout.height:,} rows and {layout.width:,} "
                f"columns, over the limit of {limit:,} cells for a sheet of {layout.filled:,} "
                "values. Delete stray cells far from the table, or save it as CSV."
            )

    def _table(self, name: str) -> Table:
        layout = self._ods.get(name, Layout())
        if self._archive and self._format == "xlsx":
            layout = xlsx_layout(self._archive, name)
            self._check_size(name, layout)
        has_ranges = self._format != "ods"  # an ods sheet's merges are in its layout
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=has_ranges)
        merges = layout.merges + [
            Merge(top + 1, left, bottom + 1, right)
            for (top, left), (bottom, right) in (sheet.merged_cell_ranges if has_ranges else ())
        ]
        options = self._options.overridden_by(self._options.section(name))
        table = Table(self._file, self._format, name, [], [], options, f"sheet {name!r}")
        table.details["sheet"] = name
        positions = fill_table(table, Rows.of(_rows(sheet, layout), table.place), merges)
        _drop_hidden_columns(table, positions, layout)
        if layout.formulas_without_value:
            table.notices.append(
                f"{counted(layout.formulas_without_value, 'formula')} with no stored value, read "
                "as blank. Open the file in a spreadsheet program and save it to compute them."
            )
        return table


def _rows(sheet: CalamineSheet, layout: Layout) -> list[Row]:
    values = sheet.to_python(skip_empty_area=False)
    for (row, column), code in layout.formats.items():
        if row <= len(values) and column < len(values[row - 1]):
            number = values[row - 1][column]
            if not isinstance(number, int | float) or isinstance(number, bool):
                continue
            if code.endswith(PERCENT):
                values[row - 1][column] = _percentage(number, code)
            elif float(number).is_integer():
                values[row - 1][column] = cell_text(number).zfill(len(code))
    return [
        Row(number, list(map(cell_text, cells)))
        for number, cells in enumerate(values, 1)
        if cells.count("") < len(cells)
    ]


def _percentage(number: float, code: str) -> str:
    """With the decimals that the format shows. A spreadsheet rounds a half up."""
    exact = f"{number * 100:.12g}"
    if code == PERCENT:
        return f"{exact}%"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(exact):.{code.count('0') - 1}f}%"


def _drop_hidden_columns(table: Table, positions: list[int], layout: Layout) -> None:
    hidden = [
        column
        for column, position in zip(table.columns, positions, strict=True)
        if any(position in span for span in layout.hidden_columns)
    ]
    if hidden:
        table.columns = [column for column in table.columns if column not in hidden]
        table.hidden_headers = [column.header for column in hidden]
        table.notices.append(
            f"Left out {counted(len(hidden), 'hidden column')}: {', '.join(table.hidden_headers)}."
        )
