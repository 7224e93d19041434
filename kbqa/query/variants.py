"""Queries that differ from a given one in a single part, as a person might mend it."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

from kbqa.catalog.schema import Catalog
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import Aggregate, Node, Path, Query, Sort

Tree = TypeVar("Tree", bound=Node)
_ORDERED = ("number", "date")
_OVER_AMOUNTS: tuple[tree.Function, ...] = ("sum", "mean", "min", "max", "median")


def rebuilt(node: Tree, change: Callable[[Node], Any]) -> Tree:
    """With `change` applied to each of its children."""

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Node) else value

    return replace(node, **{part.name: changed(getattr(node, part.name)) for part in fields(node)})


def variants_of(query: Query, catalog: Catalog) -> Iterator[Query]:
    """Another order, another thing shown, another aggregate, or one condition fewer."""
    columns = [Path((relation.step,)) for relation in catalog.owned[query.root]]
    amounts = [path for path in columns if kind_of(path, catalog) == "number"]
    for sort in query.order[:1]:
        keys: list[tree.Value] = [sort.key]
        if isinstance(sort.key, Path):
            keys += [path for path in columns if kind_of(path, catalog) in _ORDERED]
        elif isinstance(sort.key, Aggregate):
            keys += _aggregates(sort.key, amounts)
        for key in keys:
            for descending in (sort.descending, not sort.descending):
                yield replace(query, order=(Sort(key, descending), *query.order[1:]))
    for place, shown in enumerate(query.select[:3]):
        others = _aggregates(shown, amounts) if isinstance(shown, Aggregate) else []
        for other in [tree.SELF, *columns] if isinstance(shown, Path) else others:
            select = (*query.select[:place], other, *query.select[place + 1 :])
            group = tuple(other if key == shown else key for key in query.group)
            yield replace(query, select=tuple(dict.fromkeys(select)), group=group)
    conditions = tree.conjuncts(query.where)
    for dropped in conditions:
        yield replace(query, where=tree.all_of([c for c in conditions if c is not dropped]))


def _aggregates(own: Aggregate, amounts: list[Path]) -> list[tree.Value]:
    found = [Aggregate("count", tree.SELF, own.where)]
    if own.of in amounts:
        found += [replace(own, function=function) for function in _OVER_AMOUNTS]
    function = own.function if own.of in amounts and own.function != "count" else "sum"
    found += [Aggregate(cast(tree.Function, function), path, own.where) for path in amounts]
    return list(found)
