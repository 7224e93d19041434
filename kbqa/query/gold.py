"""The rows that a question should get, and whether a result has them."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from kbqa.english.dates import evident_orders, parse_date
from kbqa.english.numbers import parse_amount
from kbqa.errors import KBQAError

Row = tuple[Any, ...]
_MOST_ARRANGEMENTS = 200


@lru_cache(maxsize=200_000)
def comparable(cell: Any, date_order: str | None = None) -> Any:
    """Text regardless of case, numbers to two decimals, and dates by their moment."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        text = " ".join(cell.split())
        if amount := parse_amount(text):
            cell = amount.number
        elif period := parse_date(text, date_order):
            return "date", period[0]
        else:
            return text.casefold() or None
    return None if cell is None else round(cell + 1e-9, 2)


def _date_order(rows: Iterable[Sequence[Any]]) -> str | None:
    """A gold 8/29/2013 tells which day a gold 8/6/2013 is."""
    orders = evident_orders({cell for row in rows for cell in row if isinstance(cell, str)})
    return orders.pop() if len(orders) == 1 else None


def _comparable_rows(rows: Iterable[Sequence[Any]], date_order: str | None) -> list[Row]:
    return list(dict.fromkeys(_comparable_row(row, date_order) for row in rows))


def _comparable_row(row: Sequence[Any], date_order: str | None) -> Row:
    return tuple(comparable(cell, date_order) for cell in row)


@dataclass(frozen=True)
class Gold:
    """`tied` adds the rows that tie at the limit. `places` gives each row's rank, if it sorts."""

    rows: frozenset[Row]
    tied: frozenset[Row] = frozenset()
    places: dict[Row, int] = field(default_factory=dict)
    date_order: str | None = None

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> "Gold":
        rows = list(rows)
        order = _date_order(rows)
        return cls(frozenset(_comparable_rows(rows, order)), date_order=order)

    @property
    def is_empty(self) -> bool:
        return all(cell is None for row in self.rows for cell in row)

    def is_met_by(self, rows: Iterable[Sequence[Any]]) -> bool:
        """The columns may come in any order."""
        given = _comparable_rows(rows, self.date_order)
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
    order = _date_order(ranked or found)
    rows, width = frozenset(_comparable_rows(found, order)), len(found[0]) if found else 0
    places: dict[Row, int] = {}
    ranks: dict[Row, int] = {}
    for record in ranked:
        rank = ranks.setdefault(record[width:], len(ranks))
        if rank > ranks.get(ranked[: len(found)][-1][width:], rank):
            break
        places.setdefault(_comparable_row(record[:width], order), rank)
    if not rows <= places.keys():
        return Gold(rows, date_order=order)
    return Gold(rows, frozenset(places) - rows, places, order)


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
