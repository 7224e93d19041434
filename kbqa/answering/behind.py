"""The rows behind a figure, as a query of their own."""

from dataclasses import replace

from kbqa.catalog.schema import Catalog
from kbqa.engines.engine import Fetched, Record
from kbqa.engines.groups import group_conditions
from kbqa.query import tree
from kbqa.query.tree import SELF, Aggregate, Path, Query, Value
from kbqa.store.index import Index

MAX_COLUMNS = 40


def rows_behind(
    query: Query, fetched: Fetched, record: Record, figure: Value, index: Index
) -> Query | None:
    """For a figure in one record of the query's result. None if it sums up no rows."""
    if not tree.has_aggregate(figure):
        return None
    in_group = group_conditions(query, fetched, record, index)
    if in_group is None:
        return None
    conditions = [*tree.conjuncts(query.where), *in_group]
    aggregates = [node for node in figure.walk() if isinstance(node, Aggregate)]
    own = [aggregate.where for aggregate in aggregates if aggregate.where]
    if own and len(own) == len(aggregates):
        conditions.append(own[0] if len(own) == 1 else tree.Or(tuple(own)))
    used = [*query.group, *(aggregate.of for aggregate in aggregates)]
    paths = dict.fromkeys([SELF, *(path for value in used for path in tree.paths_in(value))])
    return Query(query.root, tuple(paths), tree.all_of(conditions))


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
