"""A query as DuckDB's SQL, with the user's values as parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from kbqa.catalog.schema import Catalog
from kbqa.engines.engine import Outputs, Statement
from kbqa.engines.expressions import Expressions, Parameters
from kbqa.engines.joins import Joins
from kbqa.errors import KBQAError
from kbqa.query.columns import Column
from kbqa.query.tree import (
    SELF,
    Aggregate,
    Condition,
    Exists,
    Node,
    Path,
    Query,
    Sort,
    Step,
    Value,
    all_of,
    conjuncts,
    has_aggregate,
    paths_in,
)
from kbqa.sources.quoting import encodable, quoted
from kbqa.store.index import Index

EVIDENCE_ROWS = 1000


def check_is_whole(query: Query) -> None:
    if query.missing:
        raise KBQAError(f"The query names {query.missing.text!r}, which the KB lacks.")


def compile_query(query: Query, columns: list[Column], catalog: Catalog, index: Index) -> Statement:
    check_is_whole(query)
    parameters = Parameters()
    aliases = (f"t{number}" for number in count())
    named: list[str] = []
    select = Select(query, catalog, index, parameters, aliases, named)
    selected: list[str] = []

    def add(sql: str, name: str) -> int | None:
        if not sql:
            return None
        # A heading may quote the user's text.
        selected.append(f"{sql} AS {quoted(encodable(name).replace(chr(0), ' ') or 'value')}")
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
    if named:
        sql = f"WITH {', '.join(named)}\n{sql}"
    return Statement(*parameters.bound(sql), parameters.written_in(sql), outputs)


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
    goes into EXISTS, so that it repeats no row. `named` collects the statement's WITH clause."""

    def __init__(
        self,
        query: Query,
        catalog: Catalog,
        index: Index,
        parameters: Parameters,
        aliases: Iterator[str],
        named: list[str],
    ) -> None:
        joins = self._joins_from(query.root, catalog, aliases)
        super().__init__(joins, catalog, index, parameters, aliases)
        # The best row is the best even if its links lead nowhere: the next one must not stand in.
        self._keeps_blanks = query.is_ranked and not (query.is_aggregated or query.distinct)
        self._query, self._named = query, named
        having = [query.having] if query.having else []
        used = (*query.select, *query.group, *query.order, *query.within, *having)
        self._joined = _branches(used, catalog)
        self._keys = query.group if query.is_aggregated else query.select * query.distinct
        self.is_grouped = query.is_aggregated or query.distinct

    def _joins_from(self, root: str, catalog: Catalog, aliases: Iterator[str]) -> Joins:
        return Joins(catalog, root, aliases)

    def output(self, value: Value) -> tuple[str, str, str]:
        """SQL for a shown value, for its cell's text, and for its row. The last may be empty."""
        parts = self.value(value), self.text(value), self.row(value)
        if not self.is_grouped or has_aggregate(value):
            return parts
        kept = (parts[0], parts[2]) if value in self._keys else ()
        best = "max" if Sort(value, descending=True) in self._query.order else "min"
        shown, text, row = (p if p in kept or not p else self._best(best, p, value) for p in parts)
        return shown, text, row

    def _best(self, function: str, part: str, value: Value) -> str:
        """One of a group's cells stands for them all."""
        return f"{function}({part})"

    def _own_order(self) -> list[str]:
        """Of rows that nothing else sorts."""
        return [self.joins.place(SELF).row]

    def _sort_keys(self, value: Value) -> list[str]:
        """The value, and the row that tells namesakes apart."""
        shown, _, row = self.output(value)
        return [part for part in (self.sortable(shown, value), row) if part]

    def sql(self, selected: list[str]) -> str:
        query = self._query
        where = self._where()
        keys = [part for key in self._keys for part in (self.value(key), self.row(key)) if part]
        having = [self.condition(query.having)] if query.having else []
        order, places = [], []
        for sort in query.order:
            key = self._sort_keys(sort.key)[0]
            order.append(f"{key}{' DESC' * sort.descending}")
            places.append(key)
        within = [part for value in query.within for part in self._sort_keys(value)]
        if query.is_ranked:
            for sort, place in zip(query.order[:1], places, strict=False):
                is_of_a_group = self.is_grouped and sort.key not in self._keys
                (having if is_of_a_group else where).append(f"{place} IS NOT NULL")
            where += [f"{self._said(key)} IS NOT NULL" for key in self._keys[:1]]
        by_group = [part for key in self._keys for part in self._sort_keys(key)]
        rest = by_group if self.is_grouped else self._own_order()
        window = f"PARTITION BY {', '.join(within)} " if within else ""
        window += f"ORDER BY {', '.join(order or rest or ['1'])}"
        ranks = [f"rank() OVER ({window}) <= {query.limit:d}"] if query.limit is not None else []
        ranks += [f"dense_rank() OVER ({window}) = {query.nth:d}"] if query.nth is not None else []
        if best := self._among_the_best():
            where, ranks = [*where, best], []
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

    def _among_the_best(self) -> str:
        """The top three rows are found before a list column turns each into several. Empty where
        such repeats cannot push a row out."""
        query = self._query
        ranked = _branches((*query.order, *query.within), self._catalog)
        if not self._keeps_blanks or query.limit in (None, 1) or self._joined == ranked:
            return ""
        inner = self._inner(replace(query, select=(SELF,)))
        paths = list(map(Path, [(), *sorted(ranked, key=repr)]))
        best = inner.sql([f"{inner.joins.place(p).identity} AS k{n}" for n, p in enumerate(paths)])
        alias = next(self._aliases)
        same = " AND ".join(
            f"{alias}.k{n} IS NOT DISTINCT FROM {self.joins.place(path).identity}"
            for n, path in enumerate(paths)
        )
        return f"EXISTS (SELECT 1 FROM ({best}) AS {alias} WHERE {same})"

    def _said(self, key: Value) -> str:
        return self.text(key) or self.value(key)

    def _where(self) -> list[str]:
        query, catalog = self._query, self._catalog
        own = conjuncts(query.where)
        linked = [c for c in own if not _branches([c], catalog) <= self._joined]
        where = [self.condition(condition) for condition in own if condition not in linked]
        if together := all_of(linked):
            where.append(self._linked(together, _branches(linked, catalog) & self._joined))
        return where if self._keeps_blanks else [*where, *self._reached()]

    def _reached(self) -> Iterator[str]:
        """A row whose link leads nowhere has nothing to show from beyond it, and one that no row
        points at has no place in an order of such rows."""
        query = self._query
        shown = [value for value in (*query.select, *query.group) if not has_aggregate(value)]
        sorts = [path for sort in query.order if not has_aggregate(sort) for path in paths_in(sort)]
        paths = [path for value in shown for path in paths_in(value)]
        paths += [path for path in sorts if any(step.inverse for step in path.steps)]
        for path in paths:
            if reach := len(path.steps) - bool(self._catalog.last(path)):
                yield f"{self.joins.place(Path(path.steps[:reach])).identity} IS NOT NULL"

    def whole(self, aggregate: Aggregate) -> str:
        inner = self._inner(Query(self._query.root, (aggregate,), self._query.where))
        return f"({inner.sql([inner.value(aggregate)])})"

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
        if not query.select:
            raise KBQAError("A subquery selects nothing. Give it a value under `select`.")
        inner = self._inner(query)
        value, _, row = inner.output(query.select[0])
        by_row &= bool(row)
        source = "(" + inner.sql([f"{row if by_row else value} AS found"]) + ")"
        if query.is_ranked:  # written in place, it could put a window inside a window's order
            name = f"_ranked_{next(self._aliases)}"
            self._named.append(f"{name} AS {source}")
            source = name
        return f"FROM {source} AS {next(self._aliases)} WHERE found IS NOT NULL", by_row

    def repeats(self, paths: list[Path]) -> bool:
        return bool(self._joined) or all(len(path.steps) > 1 for path in paths)

    def _inner(self, query: Query) -> "Select":
        return Select(
            query, self._catalog, self._index, self._parameters, self._aliases, self._named
        )
