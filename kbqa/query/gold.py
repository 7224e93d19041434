"""The rows that a question should get, and whether a result has them."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from kbqa.english.dates import parse_date
from kbqa.english.numbers import parse_amount
from kbqa.errors import KBQAError

Row = tuple[Any, ...]
_MOST_ARRANGEMENTS = 200


@lru_cache(maxsize=200_000)
def comparable(cell: Any) -> Any:
    """Text regardless of case, numbers to two decimals, and dates by their moment."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        text = " ".join(cell.split())
        if amount := parse_amount(text):
            cell = amount.number
        elif period := parse_date(text, None):
            return "date", period[0]
        else:
            return text.casefold() or None
    return None if cell is None else round(cell + 1e-9, 2)


def _comparable_rows(rows: Iterable[Sequence[Any]]) -> list[Row]:
    return list(dict.fromkeys(tuple(map(comparable, row)) for row in rows))


@dataclass(frozen=True)
class Gold:
    """`tied` adds the rows that tie at the limit. `places` gives each row's rank, if it sorts."""

    rows: frozenset[Row]
    tied: frozenset[Row] = frozenset()
    places: dict[Row, int] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> "Gold":
        return cls(frozenset(_comparable_rows(rows)))

    @property
    def is_empty(self) -> bool:
        return all(cell is None for row in self.rows for cell in row)

    def is_met_by(self, rows: Iterable[Sequence[Any]]) -> bool:
        """The columns may come in any order."""
        given = _comparable_rows(rows)
        if not given or not self.rows:
            return not given and not self.rows
        columns = [set(column) for column in zip(*given, strict=True)]
        for wanted in (self.rows, self.rows | self.tied):
            if len(given) != len(wanted) or len(columns) != len(next(iter(wanted))):
                continue
            fitting = [
                [i for i, own in enumerate(columns) if own == set(column)]
                for column in zip(*wanted, strict=True)
            ]
            for order in islice(product(*fitting), _MOST_ARRANGEMENTS):
                arranged = [tuple(row[i] for i in order) for row in given]
                if len(set(order)) == len(order) and set(arranged) == wanted:
                    places = [self.places.get(row, 0) for row in arranged]
                    if places == sorted(places):
                        return True
        return False


def gold_from_sql(database: Path, sql: str) -> Gold:
    """Run a question's SQL on its SQLite file."""
    address = f"{database.resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            found = connection.execute(sql).fetchall()
            ranked = _with_sort_keys(connection, sql) if found else []
    except sqlite3.Error as error:
        raise KBQAError(f"{database.name} cannot run the query {sql!r}: {error}.") from error
    rows, width = frozenset(_comparable_rows(found)), len(found[0]) if found else 0
    places: dict[Row, int] = {}
    ranks: dict[Row, int] = {}
    for record in ranked:
        rank = ranks.setdefault(record[width:], len(ranks))
        if rank > ranks.get(ranked[: len(found)][-1][width:], rank):
            break
        places.setdefault(tuple(map(comparable, record[:width])), rank)
    return Gold(rows, frozenset(places) - rows, places) if rows <= places.keys() else Gold(rows)


def _with_sort_keys(connection: sqlite3.Connection, sql: str) -> list[Row]:
    """Every row of a query that sorts, followed by what it is sorted by."""
    import sqlglot

    try:
        select = sqlglot.parse_one(sql, read="sqlite")
        order = select.args.get("order")
        if not (order and isinstance(select, sqlglot.exp.Select)) or select.args.get("offset"):
            return []
        select = select.select(*(sort.this.copy() for sort in order.expressions))
        select.set("limit", None)
        return connection.execute(select.sql("sqlite")).fetchall()
    except (sqlglot.errors.SqlglotError, sqlite3.Error):
        return []
