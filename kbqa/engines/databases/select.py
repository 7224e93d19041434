"""One SELECT over a server's tables. It has only what differs from the local engine's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast
from urllib.parse import unquote

import numpy as np

from kbqa.catalog.schema import Catalog
from kbqa.engines.databases.cells import as_number
from kbqa.engines.databases.joins import CellPlace, RowPlace, ServerJoins
from kbqa.engines.databases.mapping import Mapping
from kbqa.engines.engine import QueryError
from kbqa.engines.sql import Select
from kbqa.english.words import name_key
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Aggregate, Compare, Condition, Path, Query, Step, Value
from kbqa.sources.databases.sampling import has_cells, has_key, table_order
from kbqa.sources.databases.statements import Values
from kbqa.sources.quoting import quoted
from kbqa.store.index import Index

_PARTS = {
    "year": "extract(year FROM {0})",
    "quarter": "(_text(extract(year FROM {0})) || '-Q' || _text(extract(quarter FROM {0})))",
    "month": "_text(strftime({0}, '%Y-%m'))",
    "day": "_text(strftime({0}, '%Y-%m-%d'))",
    "weekday": "_text(strftime({0}, '%A'))",
    "hour": "extract(hour FROM CAST({0} AS TIMESTAMP))",
    "month of year": "extract(month FROM {0})",
    "quarter of year": "extract(quarter FROM {0})",
}
_SEARCHES = {
    "contains": "strpos({}, {}) > 0",
    "starts": "strpos({}, {}) = 1",
    "ends": "strpos(reverse({}), reverse({})) = 1",
}
_FUNCTIONS = {"mean": "_mean", "deviation": "stddev_samp", "median": "_median"}
_MOMENTS = -62135596800, 253402300799  # the years 1 to 9999


class ServerSelect(Select):
    """`_once` and `_median` stand for what `rewriting` then spells out with windows."""

    def __init__(
        self,
        query: Query,
        mapping: Mapping,
        index: Index,
        values: Values,
        aliases: Iterator[str],
        named: list[str],
    ) -> None:
        self._mapping, self._values = mapping, values
        self.places = ServerJoins(mapping, query.root, aliases, values)
        super().__init__(query, mapping.certain, index, cast(Any, values), aliases, named)

    def _joins_from(self, root: str, catalog: Catalog, aliases: Iterator[str]) -> Any:
        return self.places

    def _inner(self, query: Query) -> "ServerSelect":
        return ServerSelect(
            query, self._mapping, self._index, self._values, self._aliases, self._named
        )

    def _kind(self, value: Value) -> str:
        return kind_of(value, self._catalog)

    @property
    def tells_rows_apart(self) -> bool:
        """Numbering a large table that has no key would mean sorting all of it."""
        table = self.places.root.table
        return bool(table.stored.key or table.is_whole or self._joined or self.is_grouped)

    def sortable(self, sql: str, value: Value) -> str:
        return f"_sorted({sql})" if self._kind(value) in ("text", "link") else sql

    def row(self, value: Value) -> str:
        return "" if value == SELF and not self.tells_rows_apart else super().row(value)

    def text(self, value: Value) -> str:
        return super().text(value) if isinstance(value, Path) else ""

    def output(self, value: Value) -> tuple[str, str, str]:
        shown, text, row = super().output(value)
        place = self.places.place(value) if isinstance(value, Path) else None
        is_own_text = isinstance(place, CellPlace) and not place.reader.is_typed
        return shown, text * (is_own_text and self._kind(value) != "text"), row

    def _best(self, function: str, part: str, value: Value) -> str:
        if part == self.value(value):
            return f"{function}({self.sortable(part, value)})"
        place = self.places.place(value) if isinstance(value, Path) else None
        stored = place.table.stored if isinstance(place, RowPlace) else None
        has_no_order = stored and any(stored.columns[k].storage == "other" for k in stored.key)
        return f"{function}(_text({part}))" if has_no_order else f"{function}({part})"

    def _said(self, key: Value) -> str:
        place = self.places.place(key) if isinstance(key, Path) else None
        return place.identity if isinstance(place, CellPlace) else self.value(key)

    def sql(self, selected: list[str]) -> str:
        query = self._query
        figures = filter(tree.has_aggregate, (*query.select, *query.order))
        for node in (*figures, *filter(None, [query.having])):
            self._check_is_of_the_group(node)
        return super().sql(selected)

    def _check_is_of_the_group(self, node: tree.Node) -> None:
        if node in self._keys or isinstance(node, Aggregate | Query):
            return
        if isinstance(node, tree.Verdict) and not tree.has_aggregate(node.condition):
            return
        if isinstance(node, Path | tree.Position | tree.Listed | tree.Exists):
            raise QueryError("The query asks a group of rows for what only one row has.")
        for child in node.children:
            self._check_is_of_the_group(child)

    def _own_order(self) -> list[str]:
        root = self.places.root
        if self._query.is_ranked and not self._query.order:
            self.places.check_has_order()
        own = table_order(root.table.stored, root.alias, self._mapping.database)
        return own or ([root.row] if self.tells_rows_apart else [])

    def _where(self) -> list[str]:
        """Ranking sorts every row. So first, the rows of a large table are cut down to those that
        are no worse than the Nth, which a server finds without sorting."""
        query, where = self._query, super()._where()
        is_plain = not (self.is_grouped or self._joined or query.within or query.nth)
        if not (is_plain and query.limit and query.order) or self.places.root.table.is_whole:
            return where
        key, is_down = query.order[0].key, query.order[0].descending
        inner = self._inner(replace(query, select=(key,), order=query.order[:1], limit=None))
        best = inner.sql([f"{inner._sort_keys(key)[0]} AS found"])
        worst = (
            f"SELECT {'min' if is_down else 'max'}(found) "
            f"FROM ({best} LIMIT {query.limit:d}) AS {next(self._aliases)}"
        )
        return [*where, f"{self._sort_keys(key)[0]} {'>=' if is_down else '<='} ({worst})"]

    def _linked(self, condition: Condition, shared: set[tuple[Step, ...]]) -> str:
        key = self.places.root.table.stored.key
        if not key:
            return super()._linked(condition, shared)
        inner = self._inner(Query(self._query.root))
        mine, theirs = self.places.root.alias, inner.places.root.alias
        same = [f"{theirs}.{name} = {mine}.{name}" for name in map(quoted, key)]
        same += [
            f"{inner.places.place(path).identity} IS NOT DISTINCT FROM "
            f"{self.places.place(path).identity}"
            for path in map(Path, sorted(shared, key=repr))
        ]
        where = " AND ".join([*same, inner.condition(condition)])
        return f"EXISTS (SELECT 1 FROM {inner.places.sql()} WHERE {where})"

    def value(self, value: Value) -> str:
        match value:
            case tree.Listed(step):
                return self.text(Path((step,)))
            case tree.DatePart(part, path):
                self._check(path, "date")
                return _PARTS[part].format(self.value(path))
            case tree.Arithmetic(operator, left, right) if self._kind(left) == "date":
                self._check(right, "date")
                days = f"_days({self.value(left)}, {self.value(right)})"
                return f"abs({days})" if operator == "gap" else days
            case tree.Arithmetic(operator, left, right):
                self._check(left, "number", "flag")
                self._check(right, "number", "flag")
                if operator == "ratio":
                    return self._ratio(self.value(left), self.value(right))
            case tree.Share(part):
                total = Aggregate(part.function, part.of)
                whole = self._aggregate(total) if part.where else self.whole(total)
                return self._ratio(f"100 * coalesce({self._aggregate(part)}, 0)", whole)
        return super().value(value)

    @staticmethod
    def _ratio(top: str, bottom: str) -> str:
        return f"_ratio(({top}), nullif({bottom}, 0))"

    def _factor(self, left: Value, right: Value) -> str:
        return f"{self.value(left)} * 1.0"  # a product of whole numbers could overflow

    def _check(self, value: Value, *kinds: str) -> None:
        """One server would refuse the sum of some names, and another would give 0."""
        if self._kind(value) not in kinds:
            raise QueryError(f"The query needs a {kinds[0]} where it has a {self._kind(value)}.")

    def _aggregate(self, aggregate: Aggregate) -> str:
        function, of = aggregate.function, aggregate.of
        condition = self.condition(aggregate.where) if aggregate.where else ""

        def kept(sql: str) -> str:
            return f"CASE WHEN {condition} THEN {sql} END" if condition else sql

        if function == "count":
            if of == SELF and not self._joined:
                return f"count({kept('1') if condition else '*'})"
            place = self.places.place(of) if isinstance(of, Path) else None
            counted = place.identity if isinstance(place, RowPlace) else self.value(of)
            return f"count(DISTINCT {kept(counted)})"
        if function in ("min", "max"):
            return f"{function}({self.sortable(kept(self.value(of)), of)})"
        is_dated = function == "median" and self._kind(of) == "date"
        self._check(of, *(["date"] if is_dated else ["number", "flag"]))
        cell, paths = kept(self.value(of)), tree.paths_in(of)
        if paths and self.repeats(paths):
            holders = (self.places.place(path).holder for path in paths)
            cell = f"_once({', '.join(filter(None, [cell, *holders]))})"
        return f"{'_median_moment' if is_dated else _FUNCTIONS.get(function, function)}({cell})"

    def condition(self, condition: Condition) -> str:
        match condition:
            case tree.Contains(left, text, place):
                searched = self.text(left) or f"_text({self.value(left)})"
                return _SEARCHES[place].format(f"lower({searched})", f"lower({self.value(text)})")
            case tree.Not(tree.Exists(inner)) if self.places.root.table.stored.key:
                return f"NOT {self.exists(inner)}"  # which a server can plan as a join
        return super().condition(condition)

    def _comparison(self, comparison: Compare) -> str:
        left, sign, right = comparison.left, comparison.comparator, comparison.right
        place = self.places.place(left) if isinstance(left, Path) else None
        if isinstance(right, tree.Things) and isinstance(place, RowPlace):
            picked = self._picked(place, right)
            return picked if sign == "=" else f"NOT ({picked})"
        if isinstance(right, tree.Number) and self._kind(left) == "text":
            return f"{as_number(self.value(left), self._values)} {sign} {self.value(right)}"
        self._check_comparable(left, sign, right)
        return super()._comparison(comparison)

    def _check_comparable(self, left: Value, sign: str, right: Value | Query) -> None:
        is_equality = sign in ("=", "!=")
        if isinstance(right, tree.Period):
            return self._check(left, "date", "number", "flag")
        if isinstance(right, tree.Text) and is_equality:
            return None
        if isinstance(right, Query) and not right.select:
            return None
        root, other = (right.root, right.select[0]) if isinstance(right, Query) else ("", right)
        if isinstance(left, Path) and isinstance(other, Path):
            own = self._query.root
            ends = self._catalog.end_type(own, left), self._catalog.end_type(root or own, other)
            if all(ends) and ends[0] != ends[1]:  # their keys could be equal by chance
                raise QueryError(f"The query compares a row of {ends[0]} with one of {ends[1]}.")
        if not (root and is_equality):
            groups = ("number", "flag"), ("text", "link"), ("date",)
            self._check(other, *next(group for group in groups if self._kind(left) in group))
        return None

    def _picked(self, place: RowPlace, things: tree.Things) -> str:
        """By name where the name was meant, since the server may have more rows that bear it."""
        index, table = self._index, place.table
        nodes = {index.find(key) for key in things.ids}
        bearers = index.names.bearers(name_key(things.label))[0].tolist()
        own = (n for n in bearers if self._catalog.type_of(n) == place.kind)
        is_every = nodes == {node for node in own if index.label(node) == things.label}
        is_by_name = is_every and self._catalog.type(place.kind).is_named
        prefix, key = f"{table.stored.name}:", table.stored.key
        keys = [unquote(k.removeprefix(prefix)) for k in things.ids if k.startswith(prefix)]
        if not keys:
            return "false"
        if len(key) == 1 and not is_by_name:
            return has_key(table.stored.columns[key[0]], place.alias, keys, self._values)
        is_sampled = all(n is not None and index.label(n) == things.label for n in nodes)
        if is_sampled and not is_by_name:  # with no key to go by, a row is known by its cells
            rows = (table.sample[int(number) - 1] for number in keys)
            own_cells = (has_cells(table.stored, place.alias, row, self._values) for row in rows)
            return f"({' OR '.join(own_cells)})"
        label = self._values.mark(things.label)
        same = f"{place.value} = {label}"
        reader = table.readers[table.names[0]] if is_by_name and len(table.names) == 1 else None
        if reader and reader.column.storage == "text" and not reader.is_padded:
            return f"({reader.bare(place.alias)} = {label} AND {same})"  # it may have an index
        return same

    def _moment(self, moment: float, left: Value) -> str:
        if self._kind(left) != "date":
            return super()._moment(moment, left)
        seconds = int(min(max(moment, _MOMENTS[0]), _MOMENTS[1]))
        return f"TIMESTAMP '{str(np.datetime64(seconds, 's')).replace('T', ' ')}'"
