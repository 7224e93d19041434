"""A query as DuckDB's SQL, with the user's values as parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from kbqa.catalog.schema import Catalog
from kbqa.engines.expressions import Expressions, Parameters
from kbqa.engines.joins import Joins
from kbqa.engines.loading import quoted
from kbqa.query.columns import Column
from kbqa.query.tree import (
    SELF,
    Aggregate,
    Compare,
    Condition,
    Exists,
    Node,
    Path,
    Query,
    Step,
    Value,
    all_of,
    conjuncts,
    has_aggregate,
    paths_in,
)
from kbqa.store.index import Index

EVIDENCE_ROWS = 1000


class Outputs(NamedTuple):
    """Where a column's value, text and row stand among those selected."""

    value: int
    text: int | None
    row: int | None


@dataclass(frozen=True)
class Statement:
    """The last thing selected is the root's row, or a list of those in the group."""

    sql: str
    parameters: list[Any]
    shown: str  # with the values written in
    outputs: list[Outputs]


def compile_query(query: Query, columns: list[Column], catalog: Catalog, index: Index) -> Statement:
    parameters = Parameters()
    aliases = (f"t{number}" for number in count())
    select = Select(_ranked_first(query, catalog), catalog, index, parameters, aliases)
    selected: list[str] = []

    def add(sql: str, name: str) -> int | None:
        if not sql:
            return None
        selected.append(f"{sql} AS {quoted(name)}")
        return len(selected) - 1

    outputs = []
    for column in columns:
        value, text, row = select.output(column.value)
        place = len(selected)
        add(value, column.name)
        text_place = add(text if text != value else "", f"{column.name} (text)")
        outputs.append(Outputs(place, text_place, add(row, f"{column.name} (row)")))
    root = select.joins.place(SELF).row
    add(f"min({root}, {EVIDENCE_ROWS})" if select.is_grouped else root, "_row")
    sql = select.sql(selected)
    return Statement(*parameters.bound(sql), parameters.written_in(sql), outputs)


def _ranked_first(query: Query, catalog: Catalog) -> Query:
    """The top three rows are found before a list column turns each into several."""
    if not query.is_ranked or query.is_aggregated or query.distinct:
        return query
    if _branches(query.select, catalog) <= _branches((*query.order, *query.within), catalog):
        return query
    best = Compare(SELF, "=", replace(query, select=(SELF,)))
    where = all_of([*conjuncts(query.where), best])
    return replace(query, where=where, limit=None, nth=None, within=())


def _branches(nodes: Iterable[Node], catalog: Catalog) -> set[tuple[Step, ...]]:
    """The starts of paths at which one row becomes several."""
    return {
        path.steps[: length + 1]
        for node in nodes
        for path in paths_in(node, (Exists,))
        for length, step in enumerate(path.steps)
        if catalog.is_many(step)
    }


class Select(Expressions):
    """One SELECT. What is shown, grouped or sorted is joined. A condition on other linked rows
    goes into EXISTS, so that it repeats no row."""

    def __init__(
        self,
        query: Query,
        catalog: Catalog,
        index: Index,
        parameters: Parameters,
        aliases: Iterator[str],
    ) -> None:
        super().__init__(Joins(catalog, query.root, aliases), catalog, index, parameters, aliases)
        self._query = query
        having = [query.having] if query.having else []
        used = (*query.select, *query.group, *query.order, *query.within, *having)
        self._joined = _branches(used, catalog)
        self._keys = query.group if query.is_aggregated else query.select * query.distinct
        self.is_grouped = query.is_aggregated or query.distinct

    def output(self, value: Value) -> tuple[str, str, str]:
        """SQL for a shown value, for its cell's text, and for its row. The last may be empty."""
        parts = self.value(value), self.text(value), self.row(value)
        if not self.is_grouped or has_aggregate(value):
            return parts
        kept = (parts[0], parts[2]) if value in self._keys else ()
        shown, text, row = (part if part in kept or not part else f"min({part})" for part in parts)
        return shown, text, row

    def sql(self, selected: list[str]) -> str:
        query = self._query
        where = self._where()
        keys = [part for key in self._keys for part in (self.value(key), self.row(key)) if part]
        having = [self.condition(query.having)] if query.having else []
        order, places = [], []
        for sort in query.order:
            key = self.output(sort.key)[0]
            if sort.descending and key == f"min({self.value(sort.key)})":
                key = f"max({self.value(sort.key)})"
            order.append(f"{key}{' DESC' * sort.descending}")
            places.append(key)
        within = [self.output(value)[0] for value in query.within]
        if query.is_ranked:
            (having if self.is_grouped else where).extend(f"{k} IS NOT NULL" for k in places[:1])
            where += [f"{self._said(key)} IS NOT NULL" for key in self._keys[:1]]
        rest = keys if self.is_grouped else [self.joins.place(SELF).row]
        window = f"PARTITION BY {', '.join(within)} " if within else ""
        window += f"ORDER BY {', '.join(order or rest or ['1'])}"
        ranks = [f"rank() OVER ({window}) <= {query.limit:d}"] if query.limit is not None else []
        ranks += [f"dense_rank() OVER ({window}) = {query.nth:d}"] if query.nth is not None else []
        clauses = {
            "SELECT": ", ".join(selected),
            "FROM": self.joins.sql(),
            "WHERE": " AND ".join(dict.fromkeys(where)),
            "GROUP BY": ", ".join(dict.fromkeys(keys)),
            "HAVING": " AND ".join(having),
            "QUALIFY": " AND ".join(ranks),
            "ORDER BY": ", ".join(dict.fromkeys([*within, *order, *rest])),
        }
        return "\n".join(f"{name} {text}" for name, text in clauses.items() if text)

    def _said(self, key: Value) -> str:
        return self.text(key) or self.value(key)

    def _where(self) -> list[str]:
        query, catalog = self._query, self._catalog
        own = conjuncts(query.where)
        linked = [c for c in own if not _branches([c], catalog) <= self._joined]
        where = [self.condition(condition) for condition in own if condition not in linked]
        if together := all_of(linked):
            where.append(self._linked(together, _branches(linked, catalog) & self._joined))
        # A row whose link leads nowhere has nothing to show from beyond it.
        for value in (*query.select, *query.group):
            for path in paths_in(value, (Aggregate, Exists)) * (not has_aggregate(value)):
                reach = len(path.steps) - bool(catalog.last(path))
                if reach:
                    where.append(
                        f"{self.joins.place(Path(path.steps[:reach])).identity} IS NOT NULL"
                    )
        return where

    def exists(self, condition: Condition) -> str:
        return self._linked(condition, set())

    def _linked(self, condition: Condition, shared: set[tuple[Step, ...]]) -> str:
        inner = self._inner(Query(self._query.root))
        sql = inner.condition(condition)
        if not shared:
            mine, theirs = self.joins.place(SELF).row, inner.joins.place(SELF).row
            return f"{mine} IN (SELECT {theirs} FROM {inner.joins.sql()} WHERE {sql})"
        same = " AND ".join(
            f"{inner.joins.place(path).identity} IS NOT DISTINCT FROM "
            f"{self.joins.place(path).identity}"
            for path in map(Path, [(), *sorted(shared, key=repr)])
        )
        return f"EXISTS (SELECT 1 FROM {inner.joins.sql()} WHERE {same} AND {sql})"

    def subquery(self, query: Query, by_row: bool) -> tuple[str, bool]:
        inner = self._inner(_ranked_first(query, self._catalog))
        value, _, row = inner.output(query.select[0])
        by_row &= bool(row)
        sql = inner.sql([f"{row if by_row else value} AS found"])
        return f"FROM ({sql}) WHERE found IS NOT NULL", by_row

    def repeats(self, paths: list[Path]) -> bool:
        return bool(self._joined) or all(len(path.steps) > 1 for path in paths)

    def _inner(self, query: Query) -> "Select":
        return Select(query, self._catalog, self._index, self._parameters, self._aliases)
