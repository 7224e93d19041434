"""A query's values and conditions as SQL expressions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from kbqa.catalog.schema import Catalog
from kbqa.engines.joins import Joins, literal
from kbqa.english.words import name_key
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Aggregate, Compare, Condition, Path, Query, Value
from kbqa.sources.quoting import encodable
from kbqa.store.index import Index

_FUNCTIONS = {"mean": "avg", "deviation": "stddev_samp"}
_PARTS = {
    "year": "year({0})",
    "quarter": "(year({0}) || '-Q' || quarter({0}))",
    "month": "strftime({0}, '%Y-%m')",
    "day": "strftime({0}, '%Y-%m-%d')",
    "weekday": "dayname({0})",
    "hour": "hour({0})",
    "month of year": "month({0})",
    "quarter of year": "quarter({0})",
}
_ARITHMETIC = {
    "minus": "({} - {})",
    "gap": "abs({} - {})",
    "plus": "({} + {})",
    "times": "({} * {})",
    "ratio": "({} / nullif({}, 0))",
}
_SEARCHES = {"contains": "contains", "starts": "starts_with", "ends": "ends_with"}
_FIRST_MOMENT, _LAST_MOMENT = -9e12, 9e12  # in seconds, within DuckDB's timestamps
_MARK = re.compile("\0(\\d+)\0")  # no name or literal in the SQL holds a NUL


class Parameters:
    """Users' texts, which stand in the SQL as marks until it is whole."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, text: str) -> str:
        return f"\0{self._numbers.setdefault(encodable(text), len(self._numbers))}\0"

    def bound(self, sql: str) -> tuple[str, list[Any]]:
        texts, used = list(self._numbers), dict[str, int]()
        sql = _MARK.sub(lambda m: f"${used.setdefault(texts[int(m[1])], len(used) + 1)}", sql)
        return sql, list(used)

    def written_in(self, sql: str) -> str:
        texts = list(self._numbers)
        return _MARK.sub(lambda match: literal(texts[int(match[1])]), sql)


class Expressions(ABC):
    def __init__(
        self,
        joins: Joins,
        catalog: Catalog,
        index: Index,
        parameters: Parameters,
        aliases: Iterator[str],
    ) -> None:
        self.joins, self._catalog, self._index = joins, catalog, index
        self._parameters, self._aliases = parameters, aliases

    @abstractmethod
    def exists(self, condition: Condition) -> str:
        """Whether the root's row meets the condition through any linked rows."""

    @abstractmethod
    def subquery(self, query: Query, by_row: bool) -> tuple[str, bool]:
        """A FROM clause with the column `found`, and whether that holds rows or values."""

    @abstractmethod
    def whole(self, aggregate: Aggregate) -> str:
        """The aggregate over the rows of all groups, each taken once."""

    @abstractmethod
    def repeats(self, paths: list[Path]) -> bool:
        """Whether the joins could bring up one of these cells more than once."""

    def sortable(self, sql: str, value: Value) -> str:
        """The value's SQL, such that text is in the order of its characters."""
        return sql

    def row(self, value: Value) -> str:
        return self.joins.place(value).row if isinstance(value, Path) else ""

    def text(self, value: Value) -> str:
        """The cell as it was written, for a value that is one cell."""
        match value:
            case Path():
                place = self.joins.place(value)
                return place.value if place.row else place.text
            case Aggregate(function, Path() as path, None) if function in ("min", "max"):
                return f"arg_{function}({self.text(path)}, {self.value(path)})"
            case Aggregate("sum" | "mean", Path() as path, None):
                if kind_of(path, self._catalog) == "number":
                    only = f"count({self.value(path)}) = 1"
                    return (
                        f"CASE WHEN {only} THEN arg_min({self.text(path)}, {self.value(path)}) END"
                    )
        return ""

    def value(self, value: Value) -> str:
        match value:
            case Path():
                return self.joins.place(value).value
            case tree.Cell(path):
                return self.joins.place(path).text
            case tree.Position():
                return self.joins.position()
            case tree.Listed(step):
                facts = self.joins.facts(self._catalog.relation(step), alias := next(self._aliases))
                return (
                    f"(SELECT string_agg(value, '; ' ORDER BY object) FROM _facts AS {alias} "
                    f"WHERE {facts} AND {alias}.subject = {self.joins.place(SELF).row})"
                )
            case tree.DatePart(part, path):
                return _PARTS[part].format(self.value(path))
            case Aggregate():
                return self._aggregate(value)
            case tree.Share(part):
                total = Aggregate(part.function, part.of)
                whole = self._aggregate(total) if part.where else self.whole(total)
                return f"(100 * coalesce({self._aggregate(part)}, 0) / nullif({whole}, 0))"
            case tree.Arithmetic(operator, left, right):
                if kind_of(left, self._catalog) == "date":
                    days = f"date_diff('day', {self.value(right)}, {self.value(left)})"
                    return f"abs({days})" if operator == "gap" else days
                first = self._factor(left, right) if operator == "times" else self.value(left)
                return _ARITHMETIC[operator].format(first, self.value(right))
            case tree.Verdict(condition, every):
                holds = self.condition(condition)
                if not tree.has_aggregate(condition):
                    holds = f"bool_{'and' if every else 'or'}({holds})"
                return f"CASE {holds} WHEN true THEN 'yes' WHEN false THEN 'no' END"
            case tree.Number(number):
                return repr(float(number)).removesuffix(".0")
            case tree.Text(texts):
                return self._parameters.mark(texts[0])
            case tree.Period() | tree.Things():
                return self._parameters.mark(value.label)

    def _factor(self, left: Value, right: Value) -> str:
        """The left side, wide enough for the product. A price times a quantity stays exact."""
        decimals = self._decimals(left), self._decimals(right)
        wide = "DOUBLE" if None in decimals else f"DECIMAL(38, {decimals[0]})"
        return f"CAST({self.value(left)} AS {wide})"

    def _decimals(self, value: Value) -> int | None:
        relation = self._catalog.last(value) if isinstance(value, Path) else None
        return relation.decimals if relation else None

    def condition(self, condition: Condition) -> str:
        match condition:
            case tree.And(parts) | tree.Or(parts):
                joint = " AND " if isinstance(condition, tree.And) else " OR "
                return f"({joint.join(map(self.condition, parts))})"
            case tree.Not(inner):
                return f"NOT coalesce({self.condition(inner)}, false)"
            case tree.Exists(inner):
                return self.exists(inner)
            case tree.Present(path):
                return f"{self.joins.place(path).identity} IS NOT NULL"
            case tree.Contains(left, text, place):
                searched, wanted = self.text(left) or self.value(left), self.value(text)
                return f"{_SEARCHES[place]}(lower({searched}), lower({wanted}))"
            case Compare():
                return self._comparison(condition)

    def _comparison(self, comparison: Compare) -> str:
        left, sign, right = comparison.left, comparison.comparator, comparison.right
        value, within = self.value(left), "IN" if sign == "=" else "NOT IN"
        is_equality = sign in ("=", "!=")
        match right:
            case Query():
                source, by_row = self.subquery(right, is_equality and bool(self.row(left)))
                if not is_equality:
                    best = f"{'max' if '>' in sign else 'min'}({self.sortable('found', left)})"
                    return f"{self.sortable(value, left)} {sign} (SELECT {best} {source})"
                kinds = {kind_of(side, self._catalog) for side in (left, right.select[0])}
                if kinds == {"text"} or (len(kinds) > 1 and kinds != {"number", "flag"}):
                    return f"lower({value}::TEXT) {within} (SELECT lower(found::TEXT) {source})"
                return f"{self.row(left) if by_row else value} {within} (SELECT found {source})"
            case tree.Things(ids, label) if self.row(left):
                nodes = sorted(n for n in map(self._index.find, ids) if n is not None)
                if nodes == sorted(self._index.names.bearers(name_key(label))[0].tolist()) and all(
                    self._index.label(node) == label for node in nodes
                ):
                    return f"{value} {sign} {self.value(right)}"
                return f"{self.row(left)} {within} ({', '.join(map(str, nodes or [-1]))})"
            case tree.Text(texts) if is_equality:
                marks = ", ".join(f"lower({self._parameters.mark(text)})" for text in texts)
                is_cell = isinstance(left, Path | tree.Cell)
                text = (self.text(left) or value) if is_cell else f"{value}::TEXT"
                return f"lower({text}) {within} ({marks})"
            case tree.Period(start, end):
                first, after = (self._moment(moment, left) for moment in (start, end))
                during = f"({value} >= {first} AND {value} < {after})"
                return {
                    **{">": f"{value} >= {after}", ">=": f"{value} >= {first}"},
                    **{"<": f"{value} < {first}", "<=": f"{value} < {after}"},
                    **{"=": during, "!=": f"NOT {during}"},
                }[sign]
            case tree.Number() if kind_of(left, self._catalog) == "text":
                return f"TRY_CAST({value} AS DOUBLE) {sign} {self.value(right)}"
            case Path() if is_equality and self.row(left) and self.row(right):
                return f"{self.row(left)} {sign} {self.row(right)}"
        if is_equality and {kind_of(side, self._catalog) for side in (left, right)} == {"text"}:
            return f"lower({value}) {sign} lower({self.value(right)})"
        return f"{value if is_equality else self.sortable(value, left)} {sign} {self.value(right)}"

    def _moment(self, moment: float, left: Value) -> str:
        if kind_of(left, self._catalog) != "date":
            return str(int(moment))
        seconds = int(min(max(moment, _FIRST_MOMENT), _LAST_MOMENT))
        return f"TIMESTAMP '{np.datetime64(seconds, 's')}'"

    def _aggregate(self, aggregate: Aggregate) -> str:
        function, value = aggregate.function, self.value(aggregate.of)
        kept = f" FILTER ({self.condition(aggregate.where)})" if aggregate.where else ""
        if function == "count":
            return f"count(DISTINCT {self.row(aggregate.of) or value}){kept}"
        if function == "median" and kind_of(aggregate.of, self._catalog) != "date":
            value = f"{value}::DOUBLE"  # the median of decimals is rounded to their scale
        name, paths = _FUNCTIONS.get(function, function), tree.paths_in(aggregate.of)
        if function in ("min", "max") or not paths or not self.repeats(paths):
            return f"{name}({value}){kept}"
        holders = ", ".join(self.joins.place(path).holder or "0" for path in paths)
        cells = f"list(DISTINCT {{'holders': [{holders}], 'cell': {value}}}){kept}"
        return f"list_aggregate(list_transform({cells}, lambda _one: _one['cell']), '{name}')"
