"""What a query gave in an engine: its answers, its table, and the facts behind them."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from kbqa.engines.engine import Engine, Fetched, Record
from kbqa.engines.lookup import Facts, answers_at
from kbqa.engines.rows import plain, rows_of
from kbqa.query import tree
from kbqa.query.outline import shown_path
from kbqa.query.tree import SELF, Aggregate, Path, Query, all_of, conjuncts
from kbqa.query.wording import number_text
from kbqa.result import MAX_ANSWERS, Answer, Cell, Column, Table
from kbqa.store.index import Index


def written_rows(fetched: Fetched) -> list[list[Cell]]:
    """The rows, in which a code such as 007 keeps its zeros."""
    rows = rows_of(fetched)
    for place, outputs in enumerate(fetched.statement.outputs):
        if outputs.text is not None and fetched.columns[place].kind == "number":
            for row, record in zip(rows, fetched.records, strict=True):
                text = record[outputs.text]
                if text and text[0] == "0" and text[1:].isdecimal():
                    row[place] = text
    return rows


class TableOutcome:
    """Raises QueryError if the query cannot be run."""

    def __init__(self, query: Query, engine: Engine, index: Index) -> None:
        self._query, self._engine, self._index = query, engine, index
        self._catalog, self.fetched = engine.catalog, engine.run(query)
        self.asked = rows_of(self.fetched, only_asked=True)
        self._first = next(i for i, column in enumerate(self.fetched.columns) if column.asked)

    @cached_property
    def is_empty(self) -> bool:
        return all(cell is None for row in self.asked for cell in row) or self._lacks_a_rival()

    @cached_property
    def content(self) -> Hashable:
        # Two queries do not agree by both finding nothing.
        return self._query if self.is_empty else frozenset(map(frozenset, self.asked))

    def is_unrecorded(self) -> bool:
        query = self._query
        if query.having or query.nth or any(s.inverse for s in shown_path(query.select[0]).steps):
            return False
        return bool(self._engine.run(Query(query.root, (SELF,), query.where), 1).records)

    def _lacks_a_rival(self) -> bool:
        """Nothing is the larger of two if the other's value is missing."""
        query = self._query
        key = query.order[0].key if query.is_ranked and query.order else None
        relation = self._catalog.last(key) if isinstance(key, Path) else None
        choices = [c for c in conjuncts(query.where) if isinstance(c, tree.Or)]
        named = [n for c in choices for n in c.walk() if isinstance(n, tree.Things)]
        if not (isinstance(key, Path) and relation and relation.blanks and len(named) == 2):
            return False
        where = all_of([*conjuncts(query.where), tree.Present(key)])
        found = self._engine.run(Query(query.root, (SELF,), where)).records
        return len({record[0] for record in found}) == 1

    def answers(self, limit: int) -> list[Answer]:
        found = self._distinct[:limit]
        nodes = np.array([item for item in found if isinstance(item, int)], np.int32)
        entities = iter(answers_at(self._index, nodes))
        return [item if isinstance(item, Answer) else next(entities) for item in found]

    def total(self) -> int:
        if len(self._distinct) <= MAX_ANSWERS:
            return len(self._distinct)
        return self._engine.count_distinct(self.fetched, self._first)

    @cached_property
    def _distinct(self) -> list[int | Answer]:
        """Nodes of the index and other answers, from the first asked column that holds any."""
        fetched = self.fetched
        for place, column in enumerate(fetched.columns):
            if not column.asked:
                continue
            places = fetched.statement.outputs[place].places
            records = [tuple(record[p] for p in places) for record in fetched.records]
            if fetched.is_cut and place == self._first:
                records = self._engine.first_distinct(fetched, place, MAX_ANSWERS + 2)
            items = dict.fromkeys(self._answer(place, record) for record in records)
            if found := [item for item in items if item is not None]:
                return found
        return []

    def _answer(self, place: int, record: Record) -> int | Answer | None:
        row = None if self.fetched.statement.outputs[place].row is None else record[-1]
        if isinstance(row, int):
            return row
        label = self._label(place, record)
        if row is not None:
            return Answer(row, label or row, True)
        return None if label is None else Answer(label, label)

    def _label(self, place: int, record: Record) -> str | None:
        if self.fetched.statement.outputs[place].text is not None and isinstance(record[1], str):
            return record[1]
        value = plain(record[0])
        if value is None or isinstance(value, str):
            return value
        is_exact = abs(value) < 1 or _is_exact(self.fetched.columns[place].value)
        return number_text(value, 6 if is_exact else 2)

    def table(self) -> Table:
        fetched = self.fetched
        columns = [Column(c.name, c.kind, c.asked, self._unit(c.value)) for c in fetched.columns]
        total = self._engine.count_rows(fetched) if fetched.is_cut else len(self.asked)
        sql, sparql = fetched.statement.shown or None, self._engine.sparql(self._query, fetched)
        return Table(columns, rows_of(fetched), total, sql, sparql)

    def sorted_by(self, place: int, descending: bool) -> Fetched:
        """The first rows of the whole result, in the order of one of its columns."""
        records = self._engine.sorted_by(self.fetched, place, descending)
        return replace(self.fetched, records=records)

    def _unit(self, value: tree.Value) -> str:
        if isinstance(value, Aggregate) and value.function != "count":
            value = value.of
        relation = self._catalog.last(value) if isinstance(value, Path) else None
        return relation.unit if relation else "%" * isinstance(value, tree.Share)

    def facts(self) -> Facts:
        return self._engine.facts(self._query, self.fetched)


def _is_exact(value: tree.Value) -> bool:
    if isinstance(value, Aggregate):
        return value.function in ("sum", "median", "min", "max")
    return isinstance(value, Path) or (
        isinstance(value, tree.Arithmetic) and value.operator != "ratio"
    )
