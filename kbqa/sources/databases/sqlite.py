"""SQLite databases. Their tables, columns and keys are declared, so none of that is guessed."""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_binary
from kbqa.sources.options import ReadOptions
from kbqa.sources.quoting import quoted
from kbqa.sources.tables.table import Column, Table, counted

_WRITE_AHEAD_VERSIONS = b"\x02\x02"  # bytes 18 and 19 of the file
_USER_TABLES = r"""
    SELECT name, listed.type FROM sqlite_master JOIN pragma_table_list AS listed USING (name)
    WHERE sqlite_master.type IN ('table', 'view') AND listed.type != 'shadow'
        AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
    ORDER BY sqlite_master.rowid
"""


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    try:
        with closing(_connect(path)) as database:
            return _tables(database, path.name, options)
    except (sqlite3.Error, UnicodeError) as error:
        raise KBQAError(f"{path.name} cannot be read as a SQLite database: {error}.") from error


def _connect(path: Path) -> sqlite3.Connection:
    with open_binary(path) as file, path.open("rb") as stored:
        header = file.read(100)
        if header != stored.read(100):
            raise KBQAError(f"{path.name} is a compressed database. Decompress it first.")
    path = path.resolve()
    # Even to read it, SQLite would write two files beside a closed write-ahead database.
    is_closed = header[18:20] == _WRITE_AHEAD_VERSIONS and not Path(f"{path}-wal").exists()
    database = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={is_closed:d}", uri=True)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _tables(database: sqlite3.Connection, file: str, options: ReadOptions) -> list[Table]:
    database.execute("BEGIN")  # every table as of one moment
    tables, notices = [], []
    for name, kind in database.execute(_USER_TABLES).fetchall():
        if kind == "view":
            notices.append(f"Left out the view {name!r}. Only tables are read.")
            continue
        own = options.overridden_by(options.section(name))
        table = Table(file, "sqlite", name, [], [], own, part=name, is_declared=True)
        try:
            _fill(table, database)
        except sqlite3.OperationalError as error:
            if kind != "virtual":
                raise
            notices.append(f"Left out the virtual table {name!r}: {error}.")
        else:
            tables.append(table)
    if not tables:
        raise KBQAError(" ".join([f"{file} is a database with no tables.", *notices]))
    tables[0].notices += notices
    by_name = {table.name.lower(): table for table in tables}
    for table in tables:
        _add_foreign_keys(table, database, by_name)
    return tables


def _fill(table: Table, database: sqlite3.Connection) -> None:
    # An index that holds every column would otherwise give the rows in its own order.
    cursor = database.execute(f"SELECT * FROM {quoted(table.name)} NOT INDEXED")
    rows = cursor.fetchall()
    table.row_numbers = range(1, len(rows) + 1)
    for position, (header, *_) in enumerate(cursor.description):
        values = [row[position] for row in rows]
        column = Column(header, list(map(_text, values)))
        table.columns.append(column)
        if blobs := sum(isinstance(value, bytes) for value in values):
            table.notices.append(f"{header}: left out {counted(blobs, 'BLOB')}.")
        if damaged := sum("\ufffd" in cell for cell in column.cells):
            table.notices.append(
                f"{header}: {counted(damaged, 'cell')} with bytes that are not UTF-8, "
                "shown as \ufffd."
            )
    keys = database.execute(
        "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table.name]
    )
    table.primary_key = [key for (name,) in keys if (key := _column(table, name))]


def _text(value: str | float | bytes | None) -> str:
    if value is None or isinstance(value, bytes):
        return ""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _column(table: Table, header: str) -> Column | None:
    return next((c for c in table.columns if c.header.lower() == header.lower()), None)


def _add_foreign_keys(table: Table, database: sqlite3.Connection, tables: dict[str, Table]) -> None:
    parts = database.execute(
        # SQLite numbers the keys from the last that was declared.
        'SELECT id, "from", "table", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC',
        [table.name],
    ).fetchall()
    widths = Counter(number for number, *_ in parts)
    for number, header, target_name, target_header in parts:
        column, target = _column(table, header), tables.get(target_name.lower())
        if widths[number] > 1 or column is None:
            continue
        key = None
        if target and target_header:
            key = _column(target, target_header)
        elif target and len(target.primary_key) == 1:
            key = target.primary_key[0]
        if target and key:
            table.foreign_keys.setdefault(column, (target, key))
        else:
            table.notices.append(
                f"{header}: its foreign key points at a column of {target_name!r} that is not "
                "in the database."
            )
