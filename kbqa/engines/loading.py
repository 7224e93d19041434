"""Writing a KB's contents as DuckDB tables.

A table's rows stay rows: `_row` is the index's number for one, and `_name` its label. A column
holds typed values, with `COLUMN (text)` beside it for the cells as written and, for a link,
`COLUMN (row)`. List columns and graphs go to `_facts`, and a graph's classes to `_members`.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from kbqa.catalog.building import Contents
from kbqa.catalog.cells import Cells
from kbqa.catalog.schema import ANYTHING, Relation, Type
from kbqa.sources.quoting import quoted
from kbqa.sources.texts import slices
from kbqa.store.arrays import Ints
from kbqa.store.index import Index

Batch = list[np.ndarray]  # some rows, by column
_CELLS_AT_ONCE = 2_000_000
_ROWS_AT_ONCE = 122_880  # one of DuckDB's row groups


class _Column(NamedTuple):
    name: str
    type: str = "VARCHAR"
    relation: Relation | None = None  # whose type a DOUBLE is turned into


_FACTS = [
    *map(_Column, ("owner", "relation")),
    *(_Column("subject", "INTEGER"), _Column("subject_name"), _Column("object", "INTEGER")),
    *(_Column("value"), _Column("text"), _Column("number", "DOUBLE")),
]
_ROWS = [_Column("_row", "INTEGER"), _Column("_name")]


def typed(number: str, relation: Relation) -> str:
    """SQL that turns a DOUBLE into the relation's own type. Decimals keep sums of money exact."""
    if relation.kind == "date":
        return f"make_timestamp(CAST({number} * 1000 AS BIGINT) * 1000)"
    if relation.kind == "flag" or relation.decimals == 0:
        return f"TRY_CAST({number} AS BIGINT)"
    if relation.decimals is None:
        return number
    return f"TRY_CAST({number} AS DECIMAL(18, {relation.decimals}))"


def load(connection: Any, contents: Contents, index: Index) -> None:
    for kind in contents.catalog.types.values():
        if kind.is_table:
            _create(connection, kind.table, *_table(kind, contents, index))
    members = _merged(_members(contents, index))
    _create(connection, "_members", [_Column("type"), *_ROWS], members)
    _create(connection, "_facts", _FACTS, _merged(_facts(contents, index)))


def _texts(texts: Sequence[str]) -> np.ndarray:
    """With a last item of None, which the code -1 picks. An empty text is NULL too."""
    stored = np.empty(len(texts) + 1, object)
    stored[:-1] = texts if all(texts) else [text or None for text in texts]
    return stored


def _rows(nodes: Ints, index: Index) -> Batch:
    return [nodes, _texts(index.labels(nodes))[:-1]]


def _numbers(cells: Cells) -> np.ndarray:
    """DuckDB reads NaN as NULL."""
    if cells.numbers is None:
        return np.full(len(cells.texts) + 1, np.nan)
    return np.append(cells.numbers, np.nan)


def _table(kind: Type, contents: Contents, index: Index) -> tuple[list[_Column], Iterator[Batch]]:
    members = contents.members[kind.name]
    stored: list[tuple[_Column, np.ndarray, Cells]] = []
    for relation in contents.catalog.owned[kind.name]:
        if not relation.column:
            continue
        cells, name = contents.cells[kind.name, relation.key], relation.column
        if relation.kind == "link":
            stored.append((_Column(name), _texts(cells.texts), cells))
            stored.append(
                (_Column(f"{name} (row)", "INTEGER"), np.append(cells.nodes, np.nan), cells)
            )
        elif relation.kind == "text":
            stored.append((_Column(name), _texts(cells.values), cells))
        else:
            stored.append((_Column(name, "DOUBLE", relation), _numbers(cells), cells))
        if relation.has_own_text:
            texts = contents.keys.get((kind.name, relation.key), cells.texts)
            stored.append((_Column(f"{name} (text)"), _texts(texts), cells))
    batches = (
        [*_rows(rows, index), *(values[_codes(cells, rows)] for _, values, cells in stored)]
        for rows in slices(members, min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // (len(stored) + 1)))
    )
    return [*_ROWS, *(column for column, _, _ in stored)], batches


def _codes(cells: Cells, rows: Ints) -> Ints:
    """Those of a run of the table's rows, and -1 for a blank."""
    span = slice(cells.rows.searchsorted(rows[0]), cells.rows.searchsorted(rows[-1], "right"))
    if span.stop - span.start == len(rows):
        return cells.codes[span]
    codes = np.full(len(rows), -1)
    codes[rows.searchsorted(cells.rows[span])] = cells.codes[span]
    return codes


def _members(contents: Contents, index: Index) -> Iterator[Batch]:
    for kind in contents.catalog.types.values():
        for rows in () if kind.is_table else slices(contents.members[kind.name]):
            yield [np.full(len(rows), kind.name, object), *_rows(rows, index)]


def _facts(contents: Contents, index: Index) -> Iterator[Batch]:
    for relation in contents.catalog.relations:
        owner = contents.catalog.types[relation.owner]
        if relation.column or not (owner.is_table or owner.name == ANYTHING):
            continue
        cells = contents.cells[relation.owner, relation.key]
        values = cells.values if relation.kind == "text" else cells.texts
        texts = contents.keys.get((relation.owner, relation.key), cells.texts)
        ends = [cells.nodes, _texts(values), _texts(texts), _numbers(cells)]
        names = _texts([relation.owner, relation.key])[:-1]
        for rows, codes in zip(slices(cells.rows), slices(cells.codes), strict=True):
            repeated = np.repeat(names[:, None], len(rows), axis=1)
            yield [*repeated, *_rows(rows, index), *(end[codes] for end in ends)]


def _merged(batches: Iterator[Batch]) -> Iterator[Batch]:
    """A graph may have thousands of small relations, and a statement for each would be slow."""
    waiting: list[Batch] = []
    size = 0
    for batch in batches:
        waiting.append(batch)
        size += len(batch[0])
        if size >= _ROWS_AT_ONCE:
            yield list(map(np.concatenate, zip(*waiting, strict=True)))
            waiting, size = [], 0
    if waiting:
        yield list(map(np.concatenate, zip(*waiting, strict=True)))


def _create(connection: Any, table: str, columns: list[_Column], batches: Iterator[Batch]) -> None:
    def shown(source: str, column: _Column) -> str:
        value = f"CAST({source} AS {column.type})"
        return typed(value, column.relation) if column.relation else value

    empty = ", ".join(f"{shown('NULL', column)} AS {quoted(column.name)}" for column in columns)
    connection.execute(f"CREATE TABLE {quoted(table)} AS SELECT {empty} LIMIT 0")
    values = ", ".join(shown(f"c{number}", column) for number, column in enumerate(columns))
    source = f"{table} (batch)"  # a view of the table's own name would hide it
    for batch in batches:
        connection.register(source, {f"c{number}": part for number, part in enumerate(batch)})
        connection.execute(f"INSERT INTO {quoted(table)} SELECT {values} FROM {quoted(source)}")
        connection.unregister(source)
