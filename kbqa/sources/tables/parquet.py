"""Parquet files, read by DuckDB."""

import glob
import re
from pathlib import Path

import duckdb

from kbqa.errors import KBQAError
from kbqa.sources.limits import check_cell_count
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.frames import frame_tables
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
            frame = rows.to_arrow_table()
    except (duckdb.Error, OSError) as error:
        cause = str(error).splitlines()[0].replace(str(path.resolve()), path.name).rstrip(".")
        raise KBQAError(f"{path.name} cannot be read as Parquet: {cause}.") from error
    for name in filter(_PANDAS_INDEX.fullmatch, frame.column_names):
        if frame[name].type == "int64":  # the row numbers of a frame that was filtered
            frame = frame.drop_columns(name)
    headers = ["index" if _PANDAS_INDEX.fullmatch(name) else name for name in frame.column_names]
    reader = RecordReader(path.name, "parquet", options)
    return frame_tables(frame.rename_columns(headers), path.stem, reader)
