"""An endpoint's rows as the values that DuckDB would give for the same graph."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from pyoxigraph import BlankNode, Literal

from kbqa.catalog.schema import Relation
from kbqa.engines.engine import Outputs, Record
from kbqa.engines.sparql.amounts import text_of
from kbqa.engines.sparql.expressions import Context
from kbqa.engines.sparql.statement import Shown
from kbqa.engines.sparql.triples import Triples
from kbqa.english.dates import parse_date
from kbqa.query.tree import Aggregate, Path
from kbqa.sources.endpoints.terms import Row, Term
from kbqa.sources.graphs.statements import BLANK_PREFIX
from kbqa.sources.graphs.vocabulary import names_in_iri

Cell = tuple[object, str | None, str | None]  # a value, its text, and a thing's id
_EPOCH = datetime(1970, 1, 1)
_BLANK: Cell = None, None, None


def outputs_of(shown: Sequence[Shown]) -> list[Outputs]:
    return [Outputs(3 * place, 3 * place + 1, 3 * place + 2) for place in range(len(shown))]


def records_of(shown: Sequence[Shown], rows: Sequence[Row], context: Context) -> list[Record]:
    columns = [(_terms if own.is_term else _figures)(own, rows, context) for own in shown]
    return [tuple(part for cell in cells for part in cell) for cells in zip(*columns, strict=True)]


def _whole(shown: Shown, row: Row) -> Term | None:
    term, digits = row.get(shown.variable), row.get(shown.digits)
    if isinstance(term, Literal) and digits and not term.language:
        return Literal(digits.value, datatype=term.datatype)
    return term


def _relation_in(shown: Shown, triples: Triples) -> Relation | None:
    value = shown.column.value
    if isinstance(value, Aggregate) and value.function in ("min", "max", "sum", "mean"):
        value = value.of
    return triples.catalog.last(value) if isinstance(value, Path) else None


def _terms(shown: Shown, rows: Sequence[Row], context: Context) -> list[Cell]:
    triples = context.triples
    relation = _relation_in(shown, triples)
    addresses = triples.addresses(relation) if relation else "(?!)"
    cells = [_term(_whole(shown, row), row.get(shown.name), addresses) for row in rows]
    if relation is None or relation.kind in ("text", "link"):
        return cells
    texts = list({text: None for _, text, _ in cells if text})
    numbers = dict(zip(texts, triples.amounts(relation).numbers(texts) or (), strict=False))
    return [
        (_typed(numbers.get(text or "", math.nan), relation.kind), text, row)
        for _, text, row in cells
    ]


def _term(term: Term | None, name: Term | None, addresses: str) -> Cell:
    if term is None:
        return _BLANK
    if isinstance(term, Literal):
        return text_of(term), text_of(term), None
    key = BLANK_PREFIX + term.value if isinstance(term, BlankNode) else term.value
    if name is None and re.match(addresses, key):
        address = key.removeprefix("mailto:").removeprefix("tel:")
        return address, address, None
    label = " ".join(name.value.split()) if name else ""
    label = label or (key if isinstance(term, BlankNode) else names_in_iri(key)[0])
    return label, label, key


def _figures(shown: Shown, rows: Sequence[Row], context: Context) -> list[Cell]:
    """One that stands for a single cell is spelled as the graph spells that number."""
    kind, relation, value = (
        shown.column.kind,
        _relation_in(shown, context.triples),
        shown.column.value,
    )
    terms = [_whole(shown, row) for row in rows]
    if kind in ("text", "link"):
        return [(term.value, None, None) if term else _BLANK for term in terms]
    spellings = {}
    if relation and not (isinstance(value, Aggregate) and value.where):
        spellings = context.triples.amounts(relation).spellings | context.spellings[relation.key]
    is_total = isinstance(value, Aggregate) and value.function in ("sum", "mean")
    cells: list[Cell] = []
    for term, row in zip(terms, rows, strict=True):
        number = _number(term.value, kind) if term else math.nan
        count = row.get(shown.cells)
        is_one = not is_total or (kind == "number" and count is not None and count.value == "1")
        cells.append((_typed(number, kind), spellings.get(number) if is_one else None, None))
    return cells


def _number(text: str, kind: str) -> float:
    period = parse_date(text, None) if kind == "date" else None
    try:
        return period.start if period else float(text)
    except ValueError:
        return math.nan


def _typed(number: float, kind: str) -> object:
    if not math.isfinite(number):
        return None
    try:
        return _EPOCH + timedelta(milliseconds=round(1000 * number)) if kind == "date" else number
    except OverflowError:  # before the year 1, where the text has to do
        return None
