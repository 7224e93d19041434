"""Records, from JSON or from Python, as tables."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from kbqa.errors import KBQAError
from kbqa.sources.limits import check_cell_count
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables import nouns
from kbqa.sources.tables.grid import fill_table
from kbqa.sources.tables.rows import Rows
from kbqa.sources.tables.table import ITEM_BREAK, MAX_COLUMNS, Column, Row, Table

MAX_NESTING = 20
_NAME_KEYS = frozenset({"name", "title", "label"})
_ENVELOPE_KEYS = ("properties", "attributes", "fields", "_source", "data")
_SEQUENCES = (list, tuple, set, frozenset)

Record = Mapping[Any, Any]


@dataclass
class RecordReader:
    file: str
    format: str
    options: ReadOptions

    def tables(self, document: Any, name: str, depth: int = 0) -> list[Table]:
        """The tables in a list of records, in records by id, or in an object that wraps such."""
        self._check_depth(depth)
        if isinstance(document, Mapping):
            if by_column := _from_columns(document):
                return self.table(by_column, name, depth)
            if isinstance(document.get("columns"), list) and _is_grid(document.get("data")):
                return self._grid([document["columns"], *document["data"]], name)
            if _is_keyed(document) and not _wraps_tables(document):
                return self.table(_with_keys(document), name, depth)
            members = {str(k): v for k, v in document.items() if _holds_records(v, depth)}
            # A named object with facts of its own, such as a shop, is a record with nested rows.
            is_record = _name_key(document) is not None and len(document) - len(members) > 1
            if grouped := _ungrouped(document):
                return self.table(grouped, name, depth)
            if members and not is_record:
                tables = [t for k, v in members.items() for t in self.tables(v, k, depth + 1)]
                if skipped := [str(key) for key in document if str(key) not in members]:
                    tables[0].notices.append(f"Left out beside the records: {_listed(skipped)}.")
                return tables
            return self.table([document], name, depth)
        if isinstance(document, str | bytes) or not isinstance(document, Iterable):
            raise KBQAError(f"{self.file} holds a single value. Give a list of objects.")
        rows = [row for row in document if row is not None]
        return self._grid(rows, name) if _is_grid(rows) else self.table(rows, name, depth)

    def _grid(self, rows: list[Any], name: str) -> list[Table]:
        """The table in `[["name", "age"], ["Ada", 36]]`."""
        table = Table(self.file, self.format, name, [], [], self.options)
        numbered = [Row(number, list(map(cell_text, row))) for number, row in enumerate(rows, 1)]
        fill_table(table, Rows.of(numbered, table.place))
        return [table]

    def table(
        self, records: list[Any], name: str, depth: int = 0, *, nested: bool = False
    ) -> list[Table]:
        """The table of these records, then those of the objects nested in them."""
        options = self.options.overridden_by(self.options.section(name))
        if nested:  # what was said of the outer rows does not describe these
            options = replace(options, row_type=self.options.section(name).row_type)
        numbers = range(1, len(records) + 1)
        table = Table(self.file, self.format, name, [], numbers, options, name if depth else None)
        table.is_nested = nested
        fields: dict[str, dict[int, list[Any]]] = {}
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                raise KBQAError(
                    f"{table.place}, record {row + 1}: {str(record)[:40]!r} is not an object. "
                    'Write each record with its column names, as {"name": "Ada", "age": 36}.'
                )
            for key, value in _unwrapped(record):
                self._collect(fields, row, str(key).strip(), value, depth)
            if len(fields) > MAX_COLUMNS:
                raise KBQAError(
                    f"{table.place}, record {row + 1}: the records have over {MAX_COLUMNS:,} "
                    "different keys, which is the limit. Make names and ids values, not keys."
                )
        check_cell_count(table.place, len(records), len(fields))
        tables = [table]
        for header, by_row in fields.items():
            if any(isinstance(value, Mapping) for values in by_row.values() for value in values):
                tables += self._nest(table, header, by_row, depth)
            else:
                table.columns.append(_column(header, by_row, len(records)))
        return tables

    def _collect(
        self, fields: dict[str, dict[int, list[Any]]], row: int, header: str, value: Any, depth: int
    ) -> None:
        """An object with a name is a thing of its own; any other is more columns of its row."""
        if isinstance(value, str):
            fields.setdefault(header or "value", {}).setdefault(row, []).append(value)
            return
        self._check_depth(depth)
        if isinstance(value, Mapping) and _name_key(value) is None:
            for key, inner in value.items():
                self._collect(fields, row, f"{header}.{str(key).strip()}", inner, depth + 1)
        elif isinstance(value, _SEQUENCES):
            for item in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
                if isinstance(item, Mapping) and len(item) > 1:
                    fields.setdefault(header, {}).setdefault(row, []).append(item)
                else:
                    self._collect(fields, row, header, item, depth + 1)
        elif value is not None:
            fields.setdefault(header or "value", {}).setdefault(row, []).append(value)

    def _nest(
        self, table: Table, header: str, by_row: dict[int, list[Any]], depth: int
    ) -> list[Table]:
        objects = {
            row: [value if isinstance(value, Mapping) else {"name": value} for value in values]
            for row, values in by_row.items()
        }
        every = [item for items in objects.values() for item in items]
        if all(map(_is_reference, every)):
            names = {row: [o[_name_key(o)] for o in items] for row, items in objects.items()}
            table.columns.append(_column(header, names, len(table.row_numbers)))
            return []
        records: list[Record] = []
        known: dict[str, int] = {}  # an author who is written out under each book is one author
        positions: dict[int, list[Any]] = {row: [] for row in objects}
        for row, items in objects.items():
            for item in items:
                position = len(records)
                if _name_key(item) is not None:
                    position = known.setdefault(self._identity(item), position)
                if position == len(records):
                    records.append(item)
                positions[row].append(position)
        tables = self.table(records, header.rsplit(".", 1)[-1], depth + 1, nested=True)
        column = _column(header, positions, len(table.row_numbers))
        column.nested = tables[0]
        table.columns.append(column)
        return tables

    def _identity(self, record: Record) -> str:
        try:
            fields = sorted((str(key), value) for key, value in record.items())
            return json.dumps(fields, default=str, skipkeys=True)
        except (RecursionError, ValueError, TypeError) as error:
            raise nesting_error(self.file) from error

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise nesting_error(self.file)


def nesting_error(file: str) -> KBQAError:
    return KBQAError(f"{file} is nested over {MAX_NESTING} levels deep, the limit. Flatten it.")


def cell_text(value: Any) -> str:
    """A typed value as a person would write it."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        # 15 digits are what spreadsheets show; more would expose binary rounding.
        return "" if value != value else format(value, ".15g")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00").replace("NaT", "")
    if isinstance(value, datetime.timedelta):
        return _duration_text(value.total_seconds())
    return str(value).strip()


def _duration_text(seconds: float) -> str:
    """`37:30:00`, where Python would write "1 day, 13:30:00"."""
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    rest = f"{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".")
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest}"


def _column(header: str, by_row: dict[int, list[Any]], length: int) -> Column:
    cells = [""] * length
    for row, values in by_row.items():
        cells[row] = ITEM_BREAK.join(filter(None, map(cell_text, values)))
    return Column(header, cells, any(ITEM_BREAK in cell for cell in cells))


def _unwrapped(record: Record) -> Iterator[tuple[Any, Any]]:
    """The record's members, with those that GeoJSON and web APIs put one level down."""
    for key, value in record.items():
        if key in _ENVELOPE_KEYS and isinstance(value, Mapping):
            yield from value.items()
        else:
            yield key, value


def _listed(keys: list[str]) -> str:
    return ", ".join(keys[:10]) + (", ..." if len(keys) > 10 else "")


def _name_key(record: Record) -> Any:
    keys = (k for k, v in record.items() if isinstance(v, str) and str(k).lower() in _NAME_KEYS)
    return next(keys, None)


def _is_reference(record: Record) -> bool:
    """An object that holds only a name and an id says no more than the name would."""
    name = _name_key(record)
    return name is not None and all(k == name or str(k).lower() in ("id", "url") for k in record)


def _is_keyed(document: Record) -> bool:
    """Whether the members are records of one kind, each under its id or name."""
    records = list(document.values())
    if not records or not all(isinstance(record, Mapping) for record in records):
        return False
    if len(records) == 1:
        return _name_key(records[0]) is not None
    common = set(records[0])
    return sum(not common.isdisjoint(record) for record in records[1:]) * 2 >= len(records) - 1


def _wraps_tables(document: Record) -> bool:
    """Two tables that are both keyed 1, 2, 3 are not two records."""
    return len(document) < 20 and all(
        len(inner) > 1 and all(isinstance(v, Mapping) for v in inner.values()) and _is_keyed(inner)
        for inner in document.values()
    )


def _holds_records(value: Any, depth: int) -> bool:
    if isinstance(value, Mapping):
        return depth <= MAX_NESTING and (
            (len(value) > 1 and _is_keyed(value))
            or any(_holds_records(inner, depth + 1) for inner in value.values())
        )
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)


def _with_keys(document: Record) -> list[Record]:
    """Each record with its key, as a name if it has none and the keys are words."""
    used = {str(key).lower() for record in document.values() for key in record}
    wordy = not any(char.isdigit() for key in document for char in str(key))
    header = "name" if wordy and used.isdisjoint(nouns.NAME_WORDS) else "id"
    if header in used:
        header = "key"
    if all(str(key) in map(str, record.values()) for key, record in document.items()):
        return list(document.values())
    return [{header: key, **record} for key, record in document.items()]


def _from_columns(document: Record) -> list[Record]:
    """Records from `{"name": ["Ada", "Ben"], ...}`, or pandas' `{"name": {"0": "Ada"}, ...}`."""
    columns = [
        list(column.values()) if _is_numbered_from_zero(column) else column
        for column in document.values()
    ]
    if len(columns) < 2 or not all(isinstance(column, list | tuple) for column in columns):
        return []
    if len(set(map(len, columns))) > 1 or any(isinstance(v, Mapping) for c in columns for v in c):
        return []
    if "columns" in document and "data" in document:
        return []
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def _ungrouped(document: Record) -> list[Record]:
    """Records from `{"Finance": [...], "Sales": [...]}`, whose keys name groups, not tables."""
    groups = list(document.values())
    if len(groups) < 2 or not all(isinstance(group, list) and group for group in groups):
        return []
    if not all(isinstance(record, Mapping) for group in groups for record in group):
        return []
    if any(group[0].keys() != groups[0][0].keys() for group in groups) or "group" in groups[0][0]:
        return []
    if all(nouns.singular(word := str(key).lower()) != word for key in document):
        return []
    return [{**record, "group": key} for key, group in document.items() for record in group]


def _is_numbered_from_zero(value: Any) -> bool:
    return isinstance(value, Mapping) and all(str(k) == str(n) for n, k in enumerate(value))


def _is_grid(rows: Any) -> bool:
    return isinstance(rows, list) and bool(rows) and all(isinstance(r, list | tuple) for r in rows)
