"""The columns of a query's result: those asked for, and those that support them."""

from typing import NamedTuple

from kbqa.catalog.schema import Catalog, Kind
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Aggregate, Compare, Path, Query, Things, Value
from kbqa.query.wording import Wording


class Column(NamedTuple):
    value: Value
    name: str
    kind: Kind
    asked: bool


def columns_of(query: Query, catalog: Catalog) -> list[Column]:
    before = [SELF] if _needs_names(query, catalog) else []
    after: list[Value] = [*query.within, *query.group]
    after += [sort.key for sort in query.order if not isinstance(sort.key, tree.Position)]
    if query.having:
        after += [n for n in query.having.walk((Aggregate,)) if isinstance(n, Aggregate)]
    if query.distinct:
        after = []
    wording = Wording(catalog, query.root)
    values = [*before, *query.select, *(v for v in dict.fromkeys(after) if v not in query.select)]
    return [
        Column(value, wording.heading(value), kind_of(value, catalog), value in query.select)
        for value in values
    ]


def _needs_names(query: Query, catalog: Catalog) -> bool:
    """A list of salaries says whose each one is."""
    root = catalog.type(query.root)
    if query.is_aggregated or query.distinct or SELF in query.select or not root.is_named:
        return False
    shown = [catalog.last(value) for value in query.select if isinstance(value, Path)]
    if any(
        relation and relation.role == "name" and relation.owner == root.name for relation in shown
    ):
        return False
    return not any(
        isinstance(condition, Compare)
        and (condition.left, condition.comparator) == (SELF, "=")
        and isinstance(condition.right, Things)
        for condition in tree.conjuncts(query.where)
    )
