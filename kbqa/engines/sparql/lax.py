"""Servers that depart from SPARQL 1.1, as Virtuoso does, get only the plainest queries. To others
they may give wrong rows, with no sign of it."""

from kbqa.catalog.schema import Catalog
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import Aggregate, Path, Query
from kbqa.sources.endpoints.paging import Endpoint

_PLAIN = (
    *(tree.Step, tree.Constant, tree.Listed),
    *(tree.Compare, tree.Contains, tree.Present, tree.And),
)


def is_lax(endpoint: Endpoint) -> bool:
    """The sign is that it rounds a quotient of whole numbers, as SQL does."""
    rows = endpoint.first_page("SELECT (7 / 2 AS ?half) WHERE { VALUES ?one { 1 } }", 1)
    return any(row["?half"].value == "3" for row in rows if row)


def is_plain(query: Query, catalog: Catalog) -> bool:
    """Lookups, lists, counts, totals, groups by a thing, and rankings by a number or a date, under
    conditions that must all hold."""

    def fits(node: tree.Node) -> bool:
        if isinstance(node, Aggregate):
            return node.function not in ("median", "deviation") and node.where is None
        if isinstance(node, tree.Sort):
            return kind_of(node.key, catalog) in ("number", "date")
        if isinstance(node, Path):
            before = (Path(node.steps[:n]) for n, step in enumerate(node.steps) if step.inverse)
            return all(kind_of(path, catalog) == "link" for path in before)
        return isinstance(node, _PLAIN)

    keys = query.group if query.is_aggregated else query.select * query.distinct
    is_by_thing = all(kind_of(key, catalog) == "link" for key in keys)
    return is_by_thing and not query.within and all(map(fits, query.descendants[1:]))
