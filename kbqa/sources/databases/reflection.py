"""A server's tables and views, with their columns, keys and comments."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from kbqa.errors import KBQAError
from kbqa.sources.databases.connection import Database, Row
from kbqa.sources.databases.statements import Values
from kbqa.sources.options import ReadOptions
from kbqa.sources.quoting import quoted
from kbqa.sources.tables.choices import suggestion
from kbqa.sources.tables.plan import MAX_TABLES

READING_SECONDS = 20.0  # for each statement that reads the schema or a sample

Storage = Literal["number", "single", "time", "boolean", "text", "other", "binary"]
Place = tuple[str, str]  # a schema, and a table in it


class StoredColumn(NamedTuple):
    name: str
    storage: Storage  # "single" is a float of 32 bits, and "other" is read as text
    comment: str


@dataclass(frozen=True, eq=False)
class StoredTable:
    place: Place
    name: str  # with its schema, where another has a table of that name
    is_view: bool
    comment: str
    columns: dict[str, StoredColumn]
    key: tuple[str, ...]
    unique: frozenset[str]
    references: dict[str, tuple[Place, str]]
    left_out: tuple[str, ...]  # binary columns

    @property
    def sql(self) -> str:
        return ".".join(map(quoted, self.place))


@dataclass(frozen=True)
class Schema:
    tables: list[StoredTable]
    listing: frozenset[Row]  # to tell when it has changed
    schemas: list[str]


def reflect(database: Database, options: ReadOptions) -> Schema:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Did not recognize type")  # such a column is text
        schemas, tables = database.read(
            lambda connection: _reflect(connection, database, options), READING_SECONDS * 3
        )
    counts = Counter(table.name.lower() for table in tables)
    tables = [
        replace(t, name=".".join(t.place)) if counts[t.name.lower()] > 1 else t for t in tables
    ]
    return Schema(tables, list_columns(database, schemas), schemas)


def list_columns(database: Database, schemas: list[str]) -> frozenset[Row]:
    values = Values()
    sql = (
        "SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns "
        f"WHERE table_schema IN ({', '.join(map(values.mark, schemas))})"
    )
    return frozenset(database.rows(values.bound(sql, database.dialect), READING_SECONDS))


def _reflect(
    connection: Any, database: Database, options: ReadOptions
) -> tuple[list[str], list[StoredTable]]:
    import sqlalchemy

    inspector, dialect = sqlalchemy.inspect(connection), database.dialect
    known = [name for name in inspector.get_schema_names() if name not in dialect.own_schemas]
    schemas = list(_chosen(options.schemas, {name: [name] for name in known}, "--schema"))
    if not options.schemas and not dialect.reads_all_schemas and inspector.default_schema_name:
        schemas = [inspector.default_schema_name]
    is_view = {(own, name): kind for own in schemas for name, kind in _names(inspector, own)}
    if dialect.listing:
        listed = map(tuple, connection.exec_driver_sql(dialect.listing))
        in_order = {place: is_view[place] for place in listed if place in is_view}
        is_view = in_order | is_view if options.only_tables else in_order
    spellings = {place: [place[1], ".".join(place)] for place in is_view}
    places = list(_chosen(options.only_tables, spellings, "--table"))
    if not places:
        raise KBQAError(f"{database.address} shows this user no tables. Check the database's name.")
    if len(places) > MAX_TABLES:
        raise KBQAError(
            f"{database.address} has {len(places):,} tables and views, and the limit is "
            f"{MAX_TABLES}. Choose some with --schema or --table."
        )
    return schemas, [_table(inspector, place, is_view[place]) for place in places]


def _names(inspector: Any, schema: str) -> Iterator[tuple[str, bool]]:
    yield from ((name, False) for name in sorted(inspector.get_table_names(schema)))
    views = inspector.get_view_names(schema) + _optional(
        inspector.get_materialized_view_names, schema
    )
    yield from ((name, True) for name in sorted(views))


def _chosen(wanted: tuple[str, ...], spellings: dict[Any, list[str]], flag: str) -> Iterable[Any]:
    known = [text for texts in spellings.values() for text in texts]
    for name in wanted:
        if name.lower() not in map(str.lower, known):
            raise KBQAError(f"{flag} {name!r}: the database has none. {suggestion(name, known)}")
    lowered = {name.lower() for name in wanted}
    return (k for k, own in spellings.items() if not wanted or lowered & set(map(str.lower, own)))


def _optional(method: Any, *arguments: str) -> Any:
    """Not every server has keys, comments or materialised views."""
    try:
        return method(*arguments)
    except NotImplementedError:
        return []


def _table(inspector: Any, place: Place, is_view: bool) -> StoredTable:
    from sqlalchemy.exc import UnreflectableTableError

    schema, name = place
    try:
        described = inspector.get_columns(name, schema)
    except UnreflectableTableError:  # a view whose own tables have gone
        return StoredTable(place, name, is_view, "", {}, (), frozenset(), {}, ())
    if inspector.dialect.name == "mysql":  # SQLAlchemy leaves a name's backticks doubled
        described = [own | {"name": own["name"].replace("``", "`")} for own in described]
    every = [
        StoredColumn(c["name"], _storage(c["type"]), c.get("comment") or "") for c in described
    ]
    columns = {column.name: column for column in every if column.storage != "binary"}
    key = tuple(inspector.get_pk_constraint(name, schema)["constrained_columns"] or ())
    key = key if set(key) <= set(columns) else ()
    unique = _optional(inspector.get_unique_constraints, name, schema)
    references = {
        found["constrained_columns"][0]: (
            (found["referred_schema"] or inspector.default_schema_name, found["referred_table"]),
            found["referred_columns"][0],
        )
        for found in inspector.get_foreign_keys(name, schema)
        if len(found["constrained_columns"]) == 1 and found["constrained_columns"][0] in columns
    }
    return StoredTable(
        place,
        name,
        is_view,
        dict(_optional(inspector.get_table_comment, name, schema)).get("text") or "",
        columns,
        key,
        frozenset(own[0] for own in (key, *(u["column_names"] for u in unique)) if len(own) == 1),
        references,
        tuple(column.name for column in every if column.name not in columns),
    )


def _storage(kind: Any) -> Storage:
    from sqlalchemy import types

    kind = getattr(kind, "data_type", kind)  # of a domain
    if any(word in type(kind).__name__.upper() for word in ("BINARY", "BLOB", "BYTEA", "BIT")):
        return "binary"
    classes: list[tuple[Any, Storage]] = [
        (types.Boolean, "boolean"),
        ((types.Integer, types.Double), "number"),
        (types.Float, "single"),
        (types.Numeric, "number"),
        ((types.Date, types.DateTime), "time"),
        (types.Enum, "other"),
        (types.String, "text"),
    ]
    return next((storage for own, storage in classes if isinstance(kind, own)), "other")
