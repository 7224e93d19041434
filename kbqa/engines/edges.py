"""The edges of the index that a result rests on."""

from collections.abc import Iterator

import numpy as np

from kbqa.engines.engine import Engine, Fetched
from kbqa.engines.lookup import Edges, Hop, edges_along, walk
from kbqa.query import tree
from kbqa.query.outline import shown_path
from kbqa.query.tree import Compare, Path, Query
from kbqa.result import MAX_FACTS
from kbqa.store.arrays import Ints, distinct
from kbqa.store.index import Index


def result_edges(query: Query, fetched: Fetched, engine: Engine, index: Index) -> Iterator[Edges]:
    """First those that lead to the rows, and then those that lead on from them."""
    rows: list[int] = []
    for *_, own in fetched.records:
        rows += own if isinstance(own, list) else [own] * (own is not None)
        if len(rows) > MAX_FACTS:
            break
    nodes = distinct(np.array(rows[:MAX_FACTS], np.int32))
    equal = [
        node
        for node in (query.where.walk((tree.Not,)) if query.where else ())
        if isinstance(node, Compare) and node.comparator == "=" and isinstance(node.left, Path)
    ]
    for inner in (n for n in query.walk() if isinstance(n, Query) and n is not query):
        yield from result_edges(inner, engine.run(inner), engine, index)
    # A table of many rows would spend every fact on its conditions.
    first = equal if len(nodes) * (1 + len(equal)) <= MAX_FACTS else []
    for condition in first:
        yield from reversed(list(_along(index, nodes, condition.left, condition.right)))  # type: ignore[arg-type]
    done = {condition.left for condition in equal}
    for path in dict.fromkeys(map(shown_path, query.select)):
        yield from _along(index, nodes, path)
    for condition in equal[len(first) :]:
        yield from _along(index, nodes, condition.left, condition.right)  # type: ignore[arg-type]
    for path in dict.fromkeys(tree.paths_in(query)):
        yield from () if path in done else _along(index, nodes, path)


def _along(index: Index, nodes: Ints, path: Path, end: tree.Node | None = None) -> Iterator[Edges]:
    steps = (step for step in path.steps if step.relation in index.relation_ids)
    hops = [Hop(index.relation_ids[step.relation], step.inverse) for step in steps]
    levels = walk(index, nodes, hops)
    if hops and isinstance(end, tree.Things | tree.Text):
        keys, labels = index.keys_and_labels(levels[-1])
        wanted = end.ids if isinstance(end, tree.Things) else [v.lower() for v in end.values]
        own = keys if isinstance(end, tree.Things) else map(str.lower, labels)
        levels[-1] = levels[-1][np.array([text in wanted for text in own], bool)]
    return edges_along(index, levels, hops)
