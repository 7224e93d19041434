"""A database server as an engine, and the sample of it that questions are read from."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from kbqa.deadline import off_the_clock
from kbqa.engines.databases.compiling import ServerStatement, compile_for_server
from kbqa.engines.databases.mapping import Mapping
from kbqa.engines.databases.names import rows_named
from kbqa.engines.engine import Fetched, Record
from kbqa.engines.remote import RemoteEngine, Sample
from kbqa.english.words import identifier_words
from kbqa.errors import SourceError
from kbqa.query import tree
from kbqa.query.columns import columns_of
from kbqa.query.tree import SELF, Query
from kbqa.result import MAX_ROWS
from kbqa.sources.address import Address
from kbqa.sources.databases.connection import (
    LONGEST_SECONDS,
    Database,
    RefusalError,
    Row,
    TooSlowError,
)
from kbqa.sources.databases.dialects import Dialect
from kbqa.sources.databases.reflection import list_columns, reflect
from kbqa.sources.databases.sampling import Rows, id_part, read_rows
from kbqa.sources.databases.statements import Bound
from kbqa.sources.graph import Graph
from kbqa.sources.options import ReadOptions
from kbqa.store.index import Index

GLANCE_SECONDS = 0.02  # for the facts behind an answer from a large table


@dataclass(frozen=True)
class DatabaseSample(Sample):
    rows: Rows

    @classmethod
    def read(cls, address: Address, dialect: Dialect, options: ReadOptions) -> "DatabaseSample":
        return cls._of(Database(address, dialect), options)

    @classmethod
    def _of(cls, database: Database, options: ReadOptions) -> "DatabaseSample":
        with off_the_clock():
            return cls(read_rows(database, reflect(database, options), options))

    def read_again(self) -> "DatabaseSample":
        return self._of(self.rows.database, self.rows.options)

    def graph(self) -> Graph:
        return self.rows.graph()

    def engine(self, index: Index) -> "DatabaseEngine":
        return DatabaseEngine(self, index)


class DatabaseEngine(RemoteEngine):
    def __init__(self, sample: DatabaseSample, index: Index) -> None:
        self._sample, self._database = sample, sample.rows.database
        self._mapping, self._listing = Mapping(sample.rows, index), sample.rows.schema.listing
        super().__init__(index, self._mapping.catalog)

    def run(self, query: Query, limit: int = MAX_ROWS) -> Fetched:
        with self._watching_the_schema():
            return self._run(query, limit, LONGEST_SECONDS)

    def glance(self, query: Query, limit: int) -> Fetched | None:
        if not self.is_costly(query):
            return self.run(query, limit)
        try:
            return self._run(query, limit, GLANCE_SECONDS)
        except RefusalError:
            return None

    def is_costly(self, query: Query) -> bool:
        nodes = tree.every_node(query)
        names = {node.root for node in nodes if isinstance(node, Query)}
        names |= {node.owner for node in nodes if isinstance(node, tree.Step)}
        return any(self.catalog.type(name).is_sampled for name in names)

    def rows_used(self, query: Query, fetched: Fetched) -> Query | None:
        """Rows that have been found are fetched by their keys, and not searched for again."""
        statement = _statement(fetched)
        is_keyed = len(self._mapping.tables[query.root].stored.key) == 1
        if query.is_aggregated or query.distinct or not (is_keyed and self.is_costly(query)):
            return super().rows_used(query, fetched)
        ids = tuple(dict.fromkeys(record[len(statement.names) - 1] for record in fetched.records))
        picked = tree.Compare(SELF, "=", tree.Things(ids[:50], ""))
        return Query(query.root, where=tree.all_of([picked, *tree.conjuncts(query.where)]))

    def count_rows(self, fetched: Fetched) -> int:
        return self._over(fetched, "SELECT COUNT(*)")[0][0]

    def count_distinct(self, fetched: Fetched, place: int) -> int:
        start = f"SELECT COUNT(*) FROM (SELECT DISTINCT {_names(fetched, place)}"
        return self._over(fetched, start, ") AS own")[0][0]

    def first_distinct(self, fetched: Fetched, place: int, limit: int) -> list[Record]:
        """Servers do not keep a subquery's order, so only those among the fetched rows have it."""
        places = fetched.statement.outputs[place].places
        found = dict.fromkeys(tuple(record[p] for p in places) for record in fetched.records)
        rows = self._over(fetched, f"SELECT DISTINCT {_names(fetched, place)}", f"LIMIT {limit:d}")
        return list(found | dict.fromkeys(_records(rows, _statement(fetched), places)))[:limit]

    def sorted_by(self, fetched: Fetched, place: int, descending: bool) -> list[Record]:
        statement = _statement(fetched)
        name = statement.names[statement.outputs[place].value]
        key = f"LOWER({name})" if fetched.columns[place].kind in ("text", "link") else name
        order = f"ORDER BY {name} IS NULL, {key}{' DESC' * descending} LIMIT {MAX_ROWS}"
        return _records(self._over(fetched, "SELECT *", order), statement)

    def look_up(self, phrases: Sequence[str]) -> Sample | None:
        """What is not understood may also be a column that has just been added."""
        known, now = ({row[:3] for row in own} for own in (self._listing, self._columns_now()))
        said = {phrase.lower() for phrase in phrases}
        if any(known <= now or identifier_words(name) in said for *_, name in now - known):
            return self._sample.read_again()
        changed = {row[:2] for row in known - now}
        tables = self._mapping.tables.values()
        searched = [t for t in tables if not (t.is_whole and t.stored.place in changed)]
        with self._watching_the_schema():
            rows = rows_named(phrases, searched, self._sample.rows)
        return DatabaseSample(rows) if rows else None

    def _run(self, query: Query, limit: int, seconds: float) -> Fetched:
        columns = columns_of(query, self.catalog)
        statement = compile_for_server(query, columns, self._mapping, self.index)
        rows = self._database.rows(statement.bound.within("", f" LIMIT {limit + 1:d}"), seconds)
        return Fetched(columns, statement, _records(rows[:limit], statement), len(rows) > limit)

    def _over(self, fetched: Fetched, start: str, end: str = "") -> list[Row]:
        whole: Bound = _statement(fetched).unsorted
        with self._watching_the_schema():
            return self._database.rows(whole.within(f"{start} FROM (", f") AS found {end}"))

    def _columns_now(self) -> frozenset[Row]:
        return list_columns(self._database, self._sample.rows.schema.schemas)

    @contextmanager
    def _watching_the_schema(self) -> Iterator[None]:
        """A column that has gone stays in the catalog until the next refresh. Without it, a
        question about it could be taken to mean another."""
        try:
            yield
        except TooSlowError:
            raise
        except RefusalError:
            now = self._columns_now()
            if not (changed := sorted(self._listing - now)):
                raise
            present = {row[:3] for row in now}
            gone = [row for row in changed if row[:3] not in present]
            self.is_outdated = not gone
            named = [f"{table}.{name}" for _, table, name, _ in gone or changed]
            columns = named[0] + f" (and {len(named) - 1} more)" * (len(named) > 1)
            change = (
                "has gone. If that is for good, restart kbqa, or wait for its next refresh"
                if gone
                else "has another type now. Ask again"
            )
            raise SourceError(
                f"In {self._database.address}, the column {columns} {change}."
            ) from None


def _statement(fetched: Fetched) -> ServerStatement:
    return cast(ServerStatement, fetched.statement)


def _names(fetched: Fetched, place: int) -> str:
    statement = _statement(fetched)
    return ", ".join(statement.names[own] for own in statement.outputs[place].places)


def _records(
    rows: list[Row], statement: ServerStatement, places: Sequence[int] = ()
) -> list[Record]:
    prefixes = [statement.prefixes.get(place) for place in places or range(len(statement.names))]
    return [tuple(map(_cell, row, prefixes)) for row in rows]


def _cell(value: Any, prefix: str | None) -> Any:
    """As the local engine gives it, but for a key, which becomes its row's id."""
    if prefix and value is not None:
        return prefix + id_part(value)
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return datetime.datetime.combine(value, datetime.time())
    # A sum of floats ends in noise, which would show as 0.30000000000000004.
    return float(f"{value:.15g}") if isinstance(value, float) else value
