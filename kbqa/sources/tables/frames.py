"""pandas, Polars and Arrow frames as tables. None of those libraries is imported to tell one."""

from collections.abc import Iterable, Mapping
from typing import Any

from kbqa.errors import KBQAError
from kbqa.sources.limits import check_cell_count
from kbqa.sources.tables.records import RecordReader
from kbqa.sources.tables.table import Table, counted


def is_frame(obj: object) -> bool:
    """Whether this is a pandas, Polars or Arrow frame, or a dict that holds one."""
    return any(map(_is_one_frame, obj.values() if isinstance(obj, Mapping) else [obj]))


def _is_one_frame(obj: object) -> bool:
    kind = type(obj)
    has_columns = hasattr(kind, "columns") or hasattr(kind, "schema")
    return has_columns and (hasattr(kind, "__arrow_c_stream__") or _is_pandas(obj))


def frame_tables(frame: Any, name: str, reader: RecordReader) -> list[Table]:
    """The frame's table, then those of the objects nested in it."""
    if _is_pandas(frame):
        return column_tables(_pandas_columns(frame), name, reader)
    if hasattr(frame, "get_columns"):
        return column_tables(_polars_columns(frame, name), name, reader)
    return column_tables(_arrow_columns(frame, name), name, reader)


def column_tables(
    titled: Iterable[tuple[str, list[Any]]], name: str, reader: RecordReader
) -> list[Table]:
    """The table of these titles and Python values, then those of the objects nested in it."""
    columns: dict[str, list[Any]] = {}
    notices = []
    for title, values in titled:
        header = title = title.strip() or f"column {len(columns) + 1}"
        repeats = 1
        while header in columns:
            repeats += 1
            header = f"{title} {repeats}"
        if blobs := sum(isinstance(value, bytes) for value in values):
            notices.append(f"{header}: left out {counted(blobs, 'binary value')}.")
        columns[header] = [None if isinstance(value, bytes) else value for value in values]
    rows = zip(*columns.values(), strict=True)
    tables = reader.table([dict(zip(columns, row, strict=True)) for row in rows], name)
    order = {header: position for position, header in enumerate(columns)}
    tables[0].columns.sort(key=lambda c: order.get(c.header, order.get(c.header.split(".")[0], 0)))
    tables[0].notices += notices
    return tables


def _is_pandas(obj: object) -> bool:
    return hasattr(type(obj), "iloc") and hasattr(type(obj), "columns")


def _pandas_columns(frame: Any) -> list[tuple[str, list[Any]]]:
    """Not through Arrow, which refuses a column that mixes numbers and words."""
    index = frame.index
    is_counter = index.names == [None] and index.dtype.kind in "iu"
    if not is_counter and not set(index.names) <= set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for label, series in frame.items():
        cells = series.astype(str) if series.dtype == "float32" else series
        values = [
            None if is_blank else _plain(value)
            for value, is_blank in zip(cells.tolist(), series.isna().tolist(), strict=True)
        ]
        parts = label if isinstance(label, tuple) else [label]
        columns.append((" ".join(map(str, parts)), values))
    return columns


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _polars_columns(frame: Any, name: str) -> list[tuple[str, list[Any]]]:
    check_cell_count(name, *frame.shape)
    return [
        (own.name, (own.cast(str).cast(float) if str(own.dtype) == "Float32" else own).to_list())
        for own in frame.get_columns()
    ]


def _arrow_columns(frame: Any, name: str) -> list[tuple[str, list[Any]]]:
    try:
        import pyarrow as pa
    except ImportError as error:
        raise KBQAError(
            f"{name} is a {type(frame).__name__}, which is read through Arrow. "
            "Run `pip install pyarrow`, or give a pandas or Polars frame."
        ) from error

    columns = []
    try:
        table = pa.table(frame)
        check_cell_count(name, table.num_rows, table.num_columns)
        for title, column in zip(table.column_names, table.columns, strict=True):
            kind = column.type
            if pa.types.is_float32(kind):  # or 0.1 would read as 0.100000001490116
                column = column.cast(pa.string()).cast(pa.float64())
            elif pa.types.is_timestamp(kind):  # Python has no nanoseconds
                column = column.cast(pa.timestamp("us", kind.tz), safe=False)
            elif pa.types.is_duration(kind):
                column = column.cast(pa.duration("us"), safe=False)
            values = column.to_pylist()
            if pa.types.is_map(kind):
                values = [dict(pairs or ()) for pairs in values]
            columns.append((title, values))
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise KBQAError(f"{name} cannot be read as a table: {error}.") from error
    return columns
