"""Excel and OpenDocument workbooks: each visible sheet is a table."""

import io
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from kbqa.errors import KBQAError
from kbqa.kb.readers.files import format_suffix, open_binary
from kbqa.kb.readers.options import ReadOptions
from kbqa.kb.readers.tables.grid import Merge, Row, fill_table
from kbqa.kb.readers.tables.records import cell_text
from kbqa.kb.readers.tables.table import Table


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    with open_binary(path) as file:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
    tables = []
    for meta in book.sheets_metadata:
        if meta.visible == SheetVisibleEnum.Visible:
            table = Table(path.name, "xlsx", meta.name, [], [], options, f"sheet {meta.name!r}")
            cells = book.get_sheet_by_name(meta.name).to_python(skip_empty_area=False)
            fill_table(table, [Row(n, list(map(cell_text, c))) for n, c in enumerate(cells, 1)])
            tables.append(table)
    return tables
