"""What a query gave in DuckDB: its answers, its table, and the facts behind them."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kbqa.engines.lookup import Edges, Facts, Hop, answers_at, edges_along, facts_of, walk
from kbqa.engines.rows import plain, rows_of
from kbqa.engines.tables import Fetched, Tables
from kbqa.query import tree
from kbqa.query.outline import shown_path
from kbqa.query.tree import SELF, Aggregate, Compare, Path, Query, all_of, conjuncts
from kbqa.query.wording import number_text
from kbqa.result import MAX_ANSWERS, MAX_FACTS, MAX_ROWS, Answer, Cell, Column, Table
from kbqa.store.arrays import Ints, distinct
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

    def __init__(self, query: Query, tables: Tables, index: Index) -> None:
        self._query, self._tables, self._index = query, tables, index
        self._catalog, self.fetched = tables.catalog, tables.run(query)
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
        return bool(self._tables.run(Query(query.root, (SELF,), query.where), 1).records)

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
        found = self._tables.run(Query(query.root, (SELF,), where)).records
        return len({record[0] for record in found}) == 1

    def answers(self, limit: int) -> list[Answer]:
        found = self._distinct[:limit]
        nodes = np.array([item for item in found if isinstance(item, int)], np.int32)
        entities = iter(answers_at(self._index, nodes))
        return [Answer(item, item) if isinstance(item, str) else next(entities) for item in found]

    def total(self) -> int:
        if len(self._distinct) <= MAX_ANSWERS:
            return len(self._distinct)
        return self._over(f"SELECT count(*) FROM (SELECT DISTINCT {self._own} FROM found)")[0][0]

    @cached_property
    def _distinct(self) -> list[int | str]:
        """Nodes and labels, from the first asked column that holds any."""
        fetched = self.fetched
        for place, column in enumerate(fetched.columns):
            if not column.asked:
                continue
            places = [p for p in fetched.statement.outputs[place] if p is not None]
            records = [[record[p] for p in places] for record in fetched.records]
            if fetched.is_cut and place == self._first:
                numbered = "SELECT *, row_number() OVER () AS _place FROM found"
                records = self._over(
                    f"SELECT {self._own} FROM ({numbered}) GROUP BY ALL "
                    f"ORDER BY min(_place) LIMIT {MAX_ANSWERS + 2}"
                )
            items = dict.fromkeys(self._answer(place, record) for record in records)
            if found := [item for item in items if item is not None]:
                return found
        return []

    @property
    def _own(self) -> str:
        outputs = self.fetched.statement.outputs[self._first]
        return ", ".join(f"#{place + 1}" for place in outputs if place is not None)

    def _over(self, sql: str) -> list[list[Any]]:
        return list(map(list, self._tables.over(self.fetched.statement, sql)))

    def _answer(self, place: int, record: list[Cell]) -> int | str | None:
        outputs, column = self.fetched.statement.outputs[place], self.fetched.columns[place]
        if outputs.row is not None and isinstance(record[-1], int):
            return record[-1]
        if outputs.text is not None and isinstance(record[1], str):
            return record[1]
        value = plain(record[0])
        if value is None or isinstance(value, str):
            return value
        is_exact = isinstance(column.value, Aggregate) and column.value.function in (
            "sum",
            "median",
        )
        is_exact |= isinstance(column.value, tree.Arithmetic) and column.value.operator != "ratio"
        return number_text(value, 6 if is_exact or abs(value) < 1 else 2)

    def table(self) -> Table:
        fetched = self.fetched
        columns = [Column(c.name, c.kind, c.asked, self._unit(c.value)) for c in fetched.columns]
        total = (
            self._over("SELECT count(*) FROM found")[0][0] if fetched.is_cut else len(self.asked)
        )
        return Table(columns, rows_of(fetched), total, fetched.statement.shown)

    def sorted_by(self, place: int, descending: bool) -> Fetched:
        """The first rows of the whole result, in the order of one of its columns."""
        fetched = self.fetched
        key = f"#{fetched.statement.outputs[place].value + 1}"
        key = f"lower({key}::TEXT)" if fetched.columns[place].kind in ("text", "link") else key
        order = f"{key}{' DESC' * descending} NULLS LAST, _place"
        numbered = "SELECT *, row_number() OVER () AS _place FROM found"
        sql = f"SELECT * FROM ({numbered}) ORDER BY {order} LIMIT {MAX_ROWS}"
        return replace(fetched, records=[tuple(record[:-1]) for record in self._over(sql)])

    def _unit(self, value: tree.Value) -> str:
        if isinstance(value, Aggregate) and value.function != "count":
            value = value.of
        relation = self._catalog.last(value) if isinstance(value, Path) else None
        return relation.unit if relation else "%" * isinstance(value, tree.Share)

    def facts(self) -> Facts:
        return facts_of(self._index, self._edges(self._query, self.fetched))

    def _edges(self, query: Query, fetched: Fetched) -> Iterator[Edges]:
        """First those that lead to the rows, and then those that lead on from them."""
        rows: list[int] = []
        for *_, own in fetched.records:
            rows += own if isinstance(own, list) else [own] * (own is not None)
            if len(rows) > MAX_FACTS:
                break
        nodes = distinct(np.array(rows[:MAX_FACTS], np.int32))
        equal = [
            node
            for node in (query.where.walk((tree.Not,)) if query.where else ())
            if isinstance(node, Compare) and node.comparator == "=" and isinstance(node.left, Path)
        ]
        for inner in (n for n in query.walk() if isinstance(n, Query) and n is not query):
            yield from self._edges(inner, self._tables.run(inner))
        # A table of many rows would spend every fact on its conditions.
        first = equal if len(nodes) * (1 + len(equal)) <= MAX_FACTS else []
        for condition in first:
            yield from reversed(list(self._along(nodes, condition.left, condition.right)))  # type: ignore[arg-type]
        done = {condition.left for condition in equal}
        for path in dict.fromkeys(map(shown_path, query.select)):
            yield from self._along(nodes, path)
        for condition in equal[len(first) :]:
            yield from self._along(nodes, condition.left, condition.right)  # type: ignore[arg-type]
        for path in dict.fromkeys(tree.paths_in(query)):
            yield from () if path in done else self._along(nodes, path)

    def _along(self, nodes: Ints, path: Path, end: tree.Node | None = None) -> Iterator[Edges]:
        index = self._index
        steps = (step for step in path.steps if step.relation in index.relation_ids)
        hops = [Hop(index.relation_ids[step.relation], step.inverse) for step in steps]
        levels = walk(index, nodes, hops)
        if hops and isinstance(end, tree.Things | tree.Text):
            keys, labels = index.keys_and_labels(levels[-1])
            wanted = end.ids if isinstance(end, tree.Things) else [v.lower() for v in end.values]
            own = keys if isinstance(end, tree.Things) else map(str.lower, labels)
            levels[-1] = levels[-1][np.array([text in wanted for text in own], bool)]
        return edges_along(index, levels, hops)
