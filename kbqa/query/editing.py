"""A query as the parts that a person can read and change, one at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from kbqa.catalog.schema import Catalog, Kind, Relation
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Aggregate, Condition, DatePart, Node, Path, Query, Sort, Value
from kbqa.query.variants import rebuilt
from kbqa.query.wording import Wording

MAX_COLUMNS = 100  # offered in place of one
_OVER_AMOUNTS: tuple[tree.Function, ...] = ("sum", "mean", "median", "min", "max")
_OVER_DATES: tuple[tree.Function, ...] = ("min", "max")
_PERIODS: tuple[tree.Part, ...] = ("year", "quarter", "month", "day", "weekday")


class Part(NamedTuple):
    role: Literal["show", "where", "group", "order"]
    words: str  # empty for a part that the query lacks and could have
    swaps: dict[str, Query]  # by the words that the part would then have
    without: Query | None = None


def parts_of(query: Query, catalog: Catalog) -> list[Part]:
    editor = _Editor(query, catalog)
    parts = [*editor.shown(), *editor.conditions(), *editor.groups(), *editor.order()]
    return [part for part in parts if part.words or part.swaps]


class _Editor:
    def __init__(self, query: Query, catalog: Catalog) -> None:
        self._query, self._catalog = query, catalog
        self._wording = Wording(catalog, query.root)

    def shown(self) -> Iterator[Part]:
        query = self._query
        shown = [value for value in query.select if value not in query.group]
        for value in shown:
            rest = tuple(other for other in query.select if other != value)
            without = replace(query, select=rest) if len(shown) > 1 else None
            swaps = self._swaps(value, self._others(value))
            yield Part("show", self._words(value), swaps, without)

    def conditions(self) -> Iterator[Part]:
        query, words = self._query, self._wording.condition
        for is_having, whole in enumerate((query.where, query.having)):
            own = tree.conjuncts(whole)
            for place, condition in enumerate(own):
                changed = [
                    tree.all_of([*own[:place], *others, *own[place + 1 :]])
                    for others in ([], *([other] for other in self._compared(condition)))
                ]
                without, *swapped = (
                    replace(query, having=new) if is_having else replace(query, where=new)
                    for new in changed
                )
                swaps = dict(zip(map(words, self._compared(condition)), swapped, strict=True))
                yield Part("where", words(condition), swaps, without)

    def groups(self) -> Iterator[Part]:
        query = self._query
        keys = [key for key in self._keys() if key not in query.group]
        for key in query.group:
            periods = [replace(key, part=p) for p in _PERIODS] if isinstance(key, DatePart) else []
            swaps = self._swaps(key, [*periods, *keys])
            yield Part("group", self._words(key), swaps, self._ungrouped(key))
        if not query.group and all(isinstance(value, Aggregate) for value in query.select):
            grouped = {
                self._words(key): replace(query, select=(key, *query.select), group=(key,))
                for key in keys
            }
            yield Part("group", "", grouped)

    def order(self) -> Iterator[Part]:
        query = self._query
        if query.group and not query.order:
            figures = filter(tree.has_aggregate, query.select)
            sorts = [Sort(figure, down) for figure in figures for down in (True, False)]
            yield Part("order", "", {self._sorting(s): replace(query, order=(s,)) for s in sorts})
        for place, sort in enumerate(query.order):
            before, after = query.order[:place], query.order[place + 1 :]
            others = [replace(sort, descending=not sort.descending)]
            for key in self._others(sort.key):
                if kind_of(key, self._catalog) in ("number", "date"):
                    others += [Sort(key, sort.descending), Sort(key, not sort.descending)]
            swaps = {
                self._sorting(other): replace(query, order=(*before, other, *after))
                for other in others
                if other != sort
            }
            without = replace(query, order=(*before, *after))
            if not without.order:
                without = replace(without, limit=None, nth=None, within=())
            yield Part("order", self._sorting(sort), swaps, without)

    def _words(self, value: Value) -> str:
        if isinstance(value, tree.Verdict):
            return f"whether the {self._wording.condition(value.condition)}"
        return self._wording.value(value)

    def _sorting(self, sort: Sort) -> str:
        query, kind = self._query, kind_of(sort.key, self._catalog)
        ends = {"number": ("lowest", "highest"), "date": ("earliest", "latest")}
        end = ends.get(kind, ("A", "Z"))[sort.descending]
        kept = f", top {query.limit}" if query.limit else f", place {query.nth}" * bool(query.nth)
        return f"{self._words(sort.key)}, {end} first{kept}"

    def _others(self, value: Value) -> list[Value]:
        """What could stand in a value's place."""
        if isinstance(value, Path):
            return [SELF, *self._columns(value)]
        if isinstance(value, tree.Share):
            parts = (own for own in self._others(value.of) if isinstance(own, Aggregate))
            return [value.of, *(tree.Share(p) for p in parts if p.function in ("count", "sum"))]
        if not isinstance(value, Aggregate):
            return []
        kind = kind_of(value.of, self._catalog)
        functions = {"number": _OVER_AMOUNTS, "date": _OVER_DATES}.get(kind, ())
        function = "sum" if value.function == "count" else value.function
        return [
            *(replace(value, function=other) for other in functions),
            Aggregate("count", SELF, value.where),
            *(Aggregate(function, path, value.where) for path in self._columns(value.of, "number")),
        ]

    def _compared(self, condition: Condition) -> list[Condition]:
        """The same comparison of another column of numbers or dates."""
        if not (isinstance(condition, tree.Compare) and isinstance(condition.left, Path)):
            return []
        kind = kind_of(condition.left, self._catalog)
        if kind not in ("number", "date") or isinstance(condition.right, Query):
            return []
        columns = self._columns(condition.left, kind)
        return [replace(condition, left=path) for path in columns if path != condition.left]

    def _keys(self) -> list[Value]:
        relations = (
            r for r in self._relations(self._query.root) if not r.unique or r.kind == "date"
        )
        return [
            DatePart("year", Path((r.step,))) if r.kind == "date" else Path((r.step,))
            for r in relations
            if r.role != "measure" or r.is_category
        ]

    def _columns(self, beside: Value, kind: Kind | None = None) -> list[Path]:
        """Those of the table that holds `beside`, and then the root's own."""
        root, starts = self._query.root, [SELF]
        if isinstance(beside, Path) and beside.steps:
            starts.insert(0, Path(beside.steps[:-1]) if self._catalog.last(beside) else beside)
        return [
            Path((*start.steps, relation.step))
            for start in dict.fromkeys(starts)
            for relation in self._relations(self._catalog.end_type(root, start))
            if kind is None or (relation.kind == kind and relation.role != "key")
        ]

    def _relations(self, owner: str) -> list[Relation]:
        name = self._catalog.type(owner).name_key if owner else ""
        return [r for r in self._catalog.owned.get(owner, []) if r.key != name][:MAX_COLUMNS]

    def _swaps(self, old: Value, others: Iterable[Value]) -> dict[str, Query]:
        """The order and the groups follow what is shown. The conditions on rows do not."""
        query, swaps = self._query, {}
        for new in others:
            if new != old and new not in query.select:
                swapped = rebuilt(query, lambda node, new=new: _swapped(node, old, new))  # type: ignore[misc]
                order = swapped.order if query.is_aggregated or query.distinct else query.order
                swaps[self._words(new)] = replace(swapped, where=query.where, order=order)
        return swaps

    def _ungrouped(self, key: Value) -> Query | None:
        query = self._query
        select, group, within = (
            tuple(value for value in values if value != key)
            for values in (query.select, query.group, query.within)
        )
        if not select:
            return None
        if not group:
            return Query(query.root, select, query.where)
        order = tuple(sort for sort in query.order if sort.key != key)
        return replace(query, select=select, group=group, within=within, order=order)


def _swapped(node: Node, old: Value, new: Value) -> Node:
    if node == old:
        return new
    if isinstance(node, Aggregate | Query | DatePart | tree.Share | tree.Cell | tree.Present):
        return node
    return rebuilt(node, lambda child: _swapped(child, old, new))
