"""Parquet files, read by DuckDB."""

import glob
import re
from pathlib import Path

import duckdb

from kbqa.errors import KBQAError
from kbqa.sources.limits import check_cell_count
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.frames import column_tables
from kbqa.sources.tables.records import RecordReader
from kbqa.sources.tables.table import Table

_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    try:
        with duckdb.connect(config={**_OFFLINE}) as database:
            database.execute("SET TimeZone = 'UTC'")
            # DuckDB takes a path as a pattern, and a folder called `year=2020` as a column.
            rows = database.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
            check_cell_count(path.name, *rows.shape)
            kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
            # A float goes through its text, or 0.1 would read as 0.100000001490116.
            shown = (
                f"#{number}{'::TEXT::DOUBLE' * (kind == 'FLOAT')}"
                for number, kind in enumerate(kinds.values(), 1)
            )
            records = rows.project(", ".join(shown)).fetchall()
    except (duckdb.Error, OSError) as error:
        cause = str(error).splitlines()[0].replace(str(path.resolve()), path.name).rstrip(".")
        raise KBQAError(f"{path.name} cannot be read as Parquet: {cause}.") from error
    columns = (
        ("index" if _PANDAS_INDEX.fullmatch(name) else name, [record[place] for record in records])
        for place, (name, kind) in enumerate(kinds.items())
        if not (
            _PANDAS_INDEX.fullmatch(name) and kind == "BIGINT"
        )  # a filtered frame's row numbers
    )
    return column_tables(columns, path.stem, RecordReader(path.name, "parquet", options))
