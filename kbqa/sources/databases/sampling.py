"""The rows that kbqa keeps of a server's tables, to know their names and what they hold."""

import datetime
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from kbqa.errors import KBQAError, SourceError
from kbqa.sources.databases.connection import Database, RefusalError, TooSlowError
from kbqa.sources.databases.reflection import READING_SECONDS, Schema, StoredColumn, StoredTable
from kbqa.sources.databases.statements import Values
from kbqa.sources.graph import Graph
from kbqa.sources.options import ReadOptions
from kbqa.sources.quoting import quoted
from kbqa.sources.tables.build import add_tables
from kbqa.sources.tables.choices import check_settings
from kbqa.sources.tables.table import Column, Table, spread
from kbqa.sources.texts import batches

MOST_ROWS = 20_000  # of a table that is kept whole
SAMPLED_ROWS = 2_000  # of a larger one
MOST_CELLS = 1_000_000
MOST_FOUND = 2_000  # rows of a table that were looked up. The oldest go first.
_FEWEST_ROWS = 200
_LONGEST_CELL = 500
_LINK_DEPTH = 3
_KEYS_AT_ONCE = 500
_NUMBER = re.compile(r"-?[0-9]{1,18}([.][0-9]{1,18})?")

log = logging.getLogger(__name__)

Cells = tuple[str, ...]  # a row as text, with "" for a blank


@dataclass(frozen=True)
class Kept:
    rows: Sequence[Cells]
    is_whole: bool
    found: Sequence[Cells] = ()


@dataclass(frozen=True)
class Rows:
    database: Database
    schema: Schema
    options: ReadOptions
    kept: dict[StoredTable, Kept] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def of(self, table: StoredTable) -> list[Cells]:
        """A row that was looked up takes the place of its earlier self."""
        kept, places = self.kept[table], [list(table.columns).index(k) for k in table.key]
        if not places:
            known = set(kept.rows)
            return [*kept.rows, *(row for row in kept.found if row not in known)]
        rows = (*kept.rows, *kept.found)
        return list({tuple(row[place] for place in places): row for row in rows}.values())

    def adding(self, found: Mapping[StoredTable, Sequence[Cells]]) -> "Rows | None":
        """With these rows and those that they point at. None if it holds them all."""
        kept = dict(self.kept)
        new = {t: sorted(set(rows).difference(self.of(t))) for t, rows in found.items() if rows}
        if not any(new.values()):
            return None
        for table, rows in _with_targets(self, new).items():
            kept[table] = replace(kept[table], found=[*kept[table].found, *rows][-MOST_FOUND:])
        return replace(self, kept=kept)

    def graph(self) -> Graph:
        tables = {stored.place: self._table(stored) for stored in self.kept}
        for stored in self.kept:
            for column in tables[stored.place].columns:
                place, key = stored.references.get(column.header, (None, ""))
                target = tables.get(place) if place else None
                if target and (own := [c for c in target.columns if c.header == key]):
                    tables[stored.place].foreign_keys[column] = target, own[0]
        listed = list(tables.values())
        listed[0].notices += self.notices
        check_settings(self.options, [], listed)
        graph = Graph()
        add_tables(listed, graph)
        return graph

    def _table(self, stored: StoredTable) -> Table:
        rows, options = self.of(stored), self.options
        own = options.overridden_by(options.section(stored.name))
        if own.list_columns:
            raise KBQAError("--list-column does not apply to a database server. Leave it out.")
        columns = {
            name: Column(name, [row[place].strip() for row in rows])
            for place, name in enumerate(stored.columns)
        }
        source, form = str(self.database.address), self.database.dialect.name.lower()
        numbers = range(1, len(rows) + 1)
        table = Table(source, form, stored.name, list(columns.values()), numbers, own, stored.name)
        table.is_declared, table.primary_key = True, [columns[name] for name in stored.key]
        table.row_ids = [str(number) for number in numbers]
        if len(stored.key) == 1:
            place = list(stored.columns).index(stored.key[0])
            table.row_ids = [id_part(row[place]) for row in rows]
        table.details |= {
            "is_view": stored.is_view,
            "comment": stored.comment,
            "comments": {name: c.comment for name, c in stored.columns.items() if c.comment},
        }
        if not self.kept[stored].is_whole:
            table.notices.append(
                f"{stored.name} is large, so only some of its rows were read, to learn "
                "what it holds. Answers come from all of its rows."
            )
        table.notices += [f"{name}: left out, since it holds bytes." for name in stored.left_out]
        return table


def read_rows(database: Database, schema: Schema, options: ReadOptions) -> Rows:
    width = sum(len(table.columns) for table in schema.tables) or 1
    most = max(_FEWEST_ROWS, min(MOST_ROWS, MOST_CELLS // width))
    rows = Rows(database, schema, options)
    for table in schema.tables:
        try:
            if not table.columns:
                raise RefusalError("It has no column that can be read.")
            rows.kept[table] = _kept(database, table, most)
        except RefusalError as error:
            if isinstance(error, TooSlowError) and not table.is_view:
                raise  # it is only locked, and a question about it would be misread without it
            rows.notices.append(f"Left out {table.name}. {error}")
            log.warning("%s", rows.notices[-1])
    if not rows.kept:
        raise SourceError(f"No table could be read. {rows.notices[0]}")
    own = {table: list(kept.rows) for table, kept in rows.kept.items()}
    for table, linked in _with_targets(rows, own).items():
        rows.kept[table] = replace(rows.kept[table], rows=linked)
    return rows


def _kept(database: Database, table: StoredTable, most: int) -> Kept:
    order = f"ORDER BY {', '.join(table_order(table, 't', database))}" if table.key else ""
    rows = select_rows(database, table, f"{order} LIMIT {most + 1}", Values())
    if len(rows) <= most:
        return Kept(rows, True)
    if database.dialect.spread and not table.is_view:
        values, columns = Values(), ", ".join(map(_as_sampled, table.columns.values()))
        values.mark(table.sql)
        start = values.bound(f"SELECT {columns} FROM {table.sql} AS t", database.dialect)
        end = f" {database.dialect.spread.format(Values.FIRST)} LIMIT {4 * most}"
        rows = _texts(database.rows(start.within("", end), READING_SECONDS)) or rows
    return Kept(spread(rows, min(SAMPLED_ROWS, most)), False)


def _with_targets(
    rows: Rows, new: dict[StoredTable, list[Cells]]
) -> dict[StoredTable, list[Cells]]:
    """A link is only seen as one where the row that it points at is there too."""
    by_place = {table.place: table for table in rows.kept}
    every, latest = {table: list(own) for table, own in new.items()}, new
    for _ in range(_LINK_DEPTH):
        added: dict[StoredTable, list[Cells]] = {}
        for table, own in latest.items():
            for name, (place, key) in table.references.items():
                target = by_place.get(place)
                if not own or target is None or key not in target.columns:
                    continue
                here, there = list(table.columns).index(name), list(target.columns).index(key)
                held = {row[there] for row in (*rows.of(target), *every.get(target, ()))}
                wanted = sorted({row[here] for row in own} - held - {""})[:SAMPLED_ROWS]
                for keys in batches(wanted, _KEYS_AT_ONCE):
                    values = Values()
                    condition = has_key(target.columns[key], "t", keys, values)
                    found = select_rows(rows.database, target, f"WHERE {condition}", values)
                    added.setdefault(target, []).extend(found)
                    every.setdefault(target, []).extend(found)
        latest = added
    return every


def select_rows(
    database: Database, table: StoredTable, clauses: str, values: Values
) -> list[Cells]:
    """The clauses call the table `t`."""
    columns = ", ".join(map(_as_sampled, table.columns.values()))
    statement = values.bound(f"SELECT {columns} FROM {table.sql} AS t {clauses}", database.dialect)
    return _texts(database.rows(statement, READING_SECONDS))


def table_order(table: StoredTable, alias: str, database: Database) -> list[str]:
    """A key has no blanks. Putting them where the server does lets it use its index."""
    blanks = " NULLS FIRST" * database.dialect.blanks_sort_first
    return [f"{alias}.{quoted(name)}{blanks}" for name in table.key]


def has_key(column: StoredColumn, alias: str, keys: Sequence[str], values: Values) -> str:
    """The column stands bare, so that the server can use its index."""
    if column.storage in ("number", "single"):  # not every server compares a number with a text
        listed = ", ".join(filter(_NUMBER.fullmatch, keys))
    else:
        listed = values.marks(keys) if keys else ""
    return f"{alias}.{quoted(column.name)} IN ({listed})" if listed else "false"


def has_cells(table: StoredTable, alias: str, row: Cells, values: Values) -> str:
    """For a row of the sample. Fractions and flags are left out, as servers spell them anew."""
    conditions = ["true"]
    for column, cell in zip(table.columns.values(), row, strict=True):
        if cell and column.storage in ("text", "other", "time"):
            conditions.append(f"{_as_sampled(column, alias)} = {values.mark(cell)}")
        elif cell.isdecimal() and column.storage == "number":
            conditions.append(has_key(column, alias, [cell], values))
    return f"({' AND '.join(conditions)})"


def _as_sampled(column: StoredColumn, alias: str = "t") -> str:
    own = f"{alias}.{quoted(column.name)}"
    if column.storage == "time":  # as text, since Python has no date for "infinity"
        return f"replace(substring(_text(CAST({own} AS TIMESTAMP)), 1, 19), ' 00:00:00', '')"
    if column.storage in ("text", "other"):
        return f"substring(_text({own}), 1, {_LONGEST_CELL})"
    return own


def _texts(rows: Iterable[Sequence[Any]]) -> list[Cells]:
    return [tuple(map(cell_text, row)) for row in rows]


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, datetime.datetime):
        return str(value.replace(tzinfo=None)).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0")


def id_part(key: Any) -> str:
    """What follows the table's name and a colon in a row's id."""
    return quote(cell_text(key), safe=" @/+,|")
