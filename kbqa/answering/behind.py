"""The rows behind a figure, as a query of their own."""

import datetime
from dataclasses import replace
from typing import Any

from kbqa.catalog.schema import Catalog
from kbqa.engines.rows import plain
from kbqa.engines.tables import Fetched
from kbqa.query import tree
from kbqa.query.tree import SELF, Aggregate, Compare, Condition, Path, Query, Value
from kbqa.store.index import Index

MAX_COLUMNS = 40


def rows_behind(
    query: Query, fetched: Fetched, record: tuple[Any, ...], figure: Value, index: Index
) -> Query | None:
    """For a figure in one record of the query's result. None if it sums up no rows."""
    if not tree.has_aggregate(figure):
        return None
    conditions = tree.conjuncts(query.where)
    places = dict(zip((c.value for c in fetched.columns), fetched.statement.outputs, strict=True))
    for key in query.group:
        if key not in places:
            return None
        node = None if places[key].row is None else record[places[key].row or 0]
        condition = _is_in_group(key, record[places[key].value], node, index)
        if condition is None:
            return None
        conditions.append(condition)
    aggregates = [node for node in figure.walk() if isinstance(node, Aggregate)]
    own = [aggregate.where for aggregate in aggregates if aggregate.where]
    if own and len(own) == len(aggregates):
        conditions.append(own[0] if len(own) == 1 else tree.Or(tuple(own)))
    used = [*query.group, *(aggregate.of for aggregate in aggregates)]
    paths = dict.fromkeys([SELF, *(path for value in used for path in tree.paths_in(value))])
    return Query(query.root, tuple(paths), tree.all_of(conditions))


def _is_in_group(key: Value, cell: Any, node: int | None, index: Index) -> Condition | None:
    if node is not None and not index.is_value[node]:
        return Compare(key, "=", tree.Things((index.key(node),), index.label(node)))
    if cell is None:
        paths = tree.paths_in(key)
        is_blank = len(paths) == 1 and isinstance(key, Path | tree.DatePart)
        return tree.Not(tree.Present(paths[0])) if is_blank else None
    value = plain(cell)
    if isinstance(cell, datetime.datetime):
        moment = cell.replace(tzinfo=datetime.UTC).timestamp()
        period = tree.Period(moment, moment + 1, str(value))
        return None if cell.microsecond else Compare(key, "=", period)
    if isinstance(value, int | float):
        return Compare(key, "=", tree.Number(float(value)))
    return Compare(key, "=", tree.Text((str(value),)))


def with_every_column(query: Query, catalog: Catalog) -> tuple[Query, int]:
    """The query with its root's own columns, and how many of those were too many."""
    root = catalog.type(query.root)
    paths = {r: Path((r.step,)) for r in catalog.owned[query.root] if r.key != root.name_key}
    own: list[Value] = [
        tree.Listed(relation.step) if relation.many and path not in query.select else path
        for relation, path in paths.items()
    ]
    used = [value for value in query.select if value != SELF]
    names = [SELF] if root.is_named or not root.is_table else []
    select = dict.fromkeys([*names, *own[:MAX_COLUMNS], *used])
    return replace(query, select=tuple(select) or (SELF,)), len(set(own) - set(select))
