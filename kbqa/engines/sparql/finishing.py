"""What SPARQL 1.1 cannot say. It is worked out here from a bounded result, and goes back into the
query as a table, so that the rest still runs at the endpoint."""

import statistics
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import accumulate, groupby
from typing import NamedTuple

from pyoxigraph import BlankNode

from kbqa.engines.sparql import constants
from kbqa.engines.sparql.expressions import Context
from kbqa.english.dates import parse_date
from kbqa.query.tree import Query
from kbqa.sources.endpoints.terms import Row, braced, select, values, written

_COMMENT = "# Worked out from the rows of an earlier query.\n"


class Spread(NamedTuple):
    """A figure over the values of `cell` in the pattern `cells`, for each group."""

    function: str
    is_date: bool
    keys: list[str]
    cell: str
    cells: str


def figures(spread: Spread, result: str, context: Context) -> str:
    """A pattern that binds `result` to each group's median or deviation."""
    text, count = (context.variables.of(object(), hint) for hint in ("text", "count"))
    columns = " ".join([*spread.keys, text])
    query = select(
        [*spread.keys, text, f"(COUNT(*) AS {count})"],
        spread.cells,
        f"BIND(STR({spread.cell}) AS {text})",
        then=f"GROUP BY {columns}",
    )
    found, table = context.triples.rows(query, columns, f"a {spread.function}"), []
    for keys, rows in _grouped(found, spread.keys, context):
        counted = sorted((_amount(row[text].value, spread), int(row[count].value)) for row in rows)
        if (figure := _figure(spread.function, counted)) is not None:
            table.append(
                [*keys, (constants.moment if spread.is_date else constants.number)(figure)]
            )
    return f"OPTIONAL {_table([*spread.keys, result], table)}" if table else ""


def _amount(text: str, spread: Spread) -> Decimal:
    period = parse_date(text, None) if spread.is_date else None
    return Decimal(period.start if period else text)


def _figure(function: str, counted: list[tuple[Decimal, int]]) -> float | None:
    ends = list(accumulate(times for _, times in counted))
    size = ends[-1]
    if function == "median":
        middle = (counted[bisect_right(ends, place)][0] for place in ((size - 1) // 2, size // 2))
        return float(statistics.mean(middle))
    mean = sum(amount * times for amount, times in counted) / Decimal(size)
    squares = sum((amount - mean) ** 2 * times for amount, times in counted)
    return float((squares / Decimal(size - 1)).sqrt()) if size > 1 else None


def places_within(
    query: Query, parts: list[str], ties: list[str], order: str, lines: str, context: Context
) -> str:
    """A table of the places that the query keeps in each part. Lines with the same `ties` share a
    place, and `order` starts with the parts."""
    rows = context.triples.rows(lines, order, "a ranking within groups")
    table = []
    for part, own in _grouped(rows, parts, context):
        before = 0
        for place, (tie, tied) in enumerate(_grouped(own, ties, context), 1):
            if (query.limit is None or before < query.limit) and query.nth in (None, place):
                table.append([*part, *tie])
            before += len(tied)
    return _table([*parts, *ties], table or [["<urn:kbqa:none>"] * len(parts + ties)])


def _grouped(
    rows: Iterable[Row], keys: list[str], context: Context
) -> Iterator[tuple[list[str], list[Row]]]:
    for terms, own in groupby(rows, lambda row: [row[key] for key in keys]):
        if any(isinstance(term, BlankNode) for term in terms):
            raise context.triples.refusal("its groups are blank nodes, which a query cannot name")
        yield list(map(written, terms)), list(own)


def _table(variables: list[str], rows: list[list[str]]) -> str:
    return braced(_COMMENT + select(variables, values(variables, rows)))
