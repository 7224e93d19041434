"""Writing a KB's contents as DuckDB tables.

A table's rows stay rows: `_row` is the index's number for one, and `_name` its label. A column
holds typed values, with `COLUMN (text)` beside it for the cells as written and, for a link,
`COLUMN (row)`. List columns and graphs go to `_facts`, and a graph's classes to `_members`.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kbqa.catalog.building import Contents
from kbqa.catalog.cells import Cells
from kbqa.catalog.schema import ANYTHING, Relation, Type
from kbqa.store.arrays import Ints
from kbqa.store.index import Index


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


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def typed(number: str, relation: Relation) -> str:
    """SQL that turns a DOUBLE into the relation's own type. Decimals keep sums of money exact."""
    if relation.kind == "date":
        return f"make_timestamp(CAST({number} * 1000 AS BIGINT) * 1000)"
    if relation.kind == "flag" or relation.decimals == 0:
        return f"TRY_CAST({number} AS BIGINT)"
    if relation.decimals is None:
        return number
    return f"TRY_CAST({number} AS DECIMAL(18, {relation.decimals}))"


def load(connection: Any, contents: Contents, index: Index, scratch: Path) -> None:
    """`scratch` is a file through which the values pass."""
    types = contents.catalog.types.values()
    for kind in types:
        if kind.is_table:
            _create(connection, kind.table, *_table(kind, contents, index), scratch)
    members = (
        (kind.name, *row)
        for kind in types
        if not kind.is_table
        for row in zip(*_rows(contents.members[kind.name], index), strict=True)
    )
    _create(connection, "_members", [_Column("type"), *_ROWS], members, scratch)
    _create(connection, "_facts", _FACTS, _facts(contents, index), scratch)


def _rows(nodes: Ints, index: Index) -> list[list[Any]]:
    return [nodes.tolist(), index.keys_and_labels(nodes)[1]]


def _numbers(cells: Cells) -> list[float | None]:
    if cells.numbers is None:
        return [None] * len(cells.texts)
    return [None if number != number else number for number in cells.numbers.tolist()]


def _table(
    kind: Type, contents: Contents, index: Index
) -> tuple[list[_Column], Iterable[Sequence[Any]]]:
    members = contents.members[kind.name]
    columns, values = list(_ROWS), _rows(members, index)
    for relation in contents.catalog.owned[kind.name]:
        if not relation.column:
            continue
        cells, name = contents.cells[kind.name, relation.key], relation.column
        stored: dict[_Column, Sequence[Any]] = {}
        if relation.kind == "link":
            stored[_Column(name)] = cells.texts
            stored[_Column(f"{name} (row)", "INTEGER")] = cells.nodes.tolist()
        elif relation.kind == "text":
            stored[_Column(name)] = cells.values()
        else:
            stored[_Column(name, "DOUBLE", relation)] = _numbers(cells)
        if relation.has_own_text:
            texts = contents.keys.get((kind.name, relation.key), cells.texts)
            stored[_Column(f"{name} (text)")] = texts
        codes = np.full(len(members), -1)
        codes[members.searchsorted(cells.rows)] = cells.codes
        columns += stored
        values += [np.array([*distinct, None], object)[codes] for distinct in stored.values()]
    return columns, zip(*values, strict=True)


def _facts(contents: Contents, index: Index) -> Iterator[Sequence[Any]]:
    for relation in contents.catalog.relations:
        owner = contents.catalog.types[relation.owner]
        if relation.column or not (owner.is_table or owner.name == ANYTHING):
            continue
        cells = contents.cells[relation.owner, relation.key]
        values = cells.values() if relation.kind == "text" else cells.texts
        texts = contents.keys.get((relation.owner, relation.key), cells.texts)
        ends = list(zip(cells.nodes.tolist(), values, texts, _numbers(cells), strict=True))
        for row, name, code in zip(*_rows(cells.rows, index), cells.codes.tolist(), strict=True):
            yield relation.owner, relation.key, row, name, *ends[code]


def _create(
    connection: Any,
    table: str,
    columns: list[_Column],
    rows: Iterable[Sequence[Any]],
    scratch: Path,
) -> None:
    with scratch.open("w", encoding="utf-8", newline="") as file:
        longest = max(map(csv.writer(file).writerow, rows), default=0)
    types = ", ".join(f"c{number}: '{column.type}'" for number, column in enumerate(columns))
    shown = ", ".join(
        f"{typed(f'c{number}', c.relation) if c.relation else f'c{number}'} AS {quoted(c.name)}"
        for number, c in enumerate(columns)
    )
    connection.execute(
        f"CREATE TABLE {quoted(table)} AS SELECT {shown} FROM read_csv($1, columns = {{{types}}}, "
        "auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"', "
        f"new_line = '\\r\\n', parallel = false, max_line_size = {4 * longest + 65536})",
        [str(scratch)],
    )
