"""What a query that came from outside must keep to, before any work is spent on it."""

from collections.abc import Iterator

from kbqa.catalog.schema import Catalog
from kbqa.errors import KBQAError
from kbqa.query import tree
from kbqa.query.tree import Aggregate, Node, Query, Verdict

MAX_NODES = 500
MAX_SUBQUERIES = 6
MAX_STEPS = 6
MAX_VALUES = 10_000  # texts and ids, in the whole query
MAX_RANK = 1_000_000_000
_MOMENTS = (-62135596800, 253402300800)  # the years 1 to 9999


def check_query(query: Query, catalog: Catalog) -> None:
    nodes = list(tree.every_node(query))
    values = sum(len(node.values) for node in nodes if isinstance(node, tree.Text))
    values += sum(len(node.ids) for node in nodes if isinstance(node, tree.Things))
    longest = max((len(node.steps) for node in nodes if isinstance(node, tree.Path)), default=0)
    for count, limit, what in (
        (len(nodes), MAX_NODES, "parts"),
        (sum(isinstance(node, Query) for node in nodes) - 1, MAX_SUBQUERIES, "subqueries"),
        (longest, MAX_STEPS, "steps in a path"),
        (values, MAX_VALUES, "values"),
    ):
        if count > limit:
            raise KBQAError(f"The query has {count:,} {what}, and the limit is {limit:,}.")
    for node in nodes:
        for fault in _faults(node, catalog):
            raise KBQAError(f"The query cannot be run: {fault}.")


def _faults(node: Node, catalog: Catalog) -> Iterator[str]:
    match node:
        case tree.Step():
            catalog.relation(node)
        case tree.Period(start, end) if not _MOMENTS[0] <= start <= end <= _MOMENTS[1]:
            yield "a period must run forwards, within the years 1 to 9999"
        case Aggregate() if any(map(tree.has_aggregate, node.children)):
            yield "one aggregate stands inside another"
        case Query():
            catalog.type(node.root)
            if not node.select:
                yield "it selects nothing"
            if node.where and any(isinstance(part, tree.Share) for part in node.where.walk()):
                yield "a share is of many rows, and no condition on one row"
            if any(n is not None and not 1 <= n <= MAX_RANK for n in (node.limit, node.nth)):
                yield f"a limit or a place must be from 1 to {MAX_RANK:,}"
    # Its SQL is written out several times, so nesting would multiply the work.
    verdicts = [child for child in node.children if isinstance(child, Verdict)]
    if verdicts and not isinstance(node, Query | tree.Sort):
        yield "a yes or no can only be shown, and not calculated with"
