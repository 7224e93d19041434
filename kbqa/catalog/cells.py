"""A relation's cells as an index holds them, and what they say about its kind and role."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kbqa.catalog.schema import Kind, Relation, Role
from kbqa.english.columns import read_column
from kbqa.english.numbers import parse_amount
from kbqa.english.units import unit_in_header
from kbqa.english.words import identifier_words
from kbqa.sources.texts import hashes_of
from kbqa.store.arrays import Floats, Ints, distinct
from kbqa.store.index import Index

MOST_CATEGORIES = 12
_MOST_CODED_NUMBERS = 4
_MOST_DECIMALS = 6
_MANY_CELLS = 10_000
_PADDED_CODE = re.compile(r"0\d{4,}")  # an ISBN or a postcode has no size
_KEY_ENDINGS = frozenset(("id", "ids", "key", "code", "ref", "uuid", "sku", "isbn", "zip"))
_YEARS = (1400, 2100)


@dataclass(frozen=True)
class Cells:
    """Cell `i` belongs to `rows[i]` and holds the distinct value number `codes[i]`."""

    rows: Ints
    codes: Ints
    nodes: Ints  # each distinct value's node, or -1
    texts: list[str]
    kind: Kind
    numbers: Floats | None = None
    problem: str | None = None

    @cached_property
    def values(self) -> list[str]:
        """The texts with one spelling each, so that `Finance` and `finance` group together."""
        if len(distinct(hashes_of(map(str.lower, self.texts)))) == len(self.texts):
            return self.texts
        spellings: dict[str, str] = {}
        counts = np.bincount(self.codes, minlength=len(self.texts))
        for code in np.argsort(-counts, kind="stable").tolist():
            spellings.setdefault(self.texts[code].lower(), self.texts[code])
        return [spellings[text.lower()] for text in self.texts]


def read_cells(index: Index, members: Ints, relation: int, **reading: Any) -> Cells:
    """`reading` holds what `read_column` should know of the file."""
    rows, ends = index.edges(members, relation)
    nodes, codes = _numbered(ends)
    texts = index.labels(nodes)
    entities = np.count_nonzero(~index.is_value[ends])
    if entities and (4 * entities >= len(ends) or index.relations[relation].kind == "text"):
        return Cells(rows, codes, nodes, texts, "link")
    return _typed(rows, codes, nodes, texts, index.manifest["date_order"], **reading)


def _numbered(ends: Ints) -> tuple[Ints, Ints]:
    """The distinct nodes, and each end's place among them."""
    nodes = distinct(ends)
    if len(ends) < _MANY_CELLS:
        return nodes, nodes.searchsorted(ends)
    places = np.empty(nodes[-1] + 1, np.int32)
    places[nodes] = np.arange(len(nodes))
    return nodes, places[ends]


def _typed(
    rows: Ints, codes: Ints, nodes: Ints, texts: list[str], date_order: str | None, **reading: Any
) -> Cells:
    if any(map(_PADDED_CODE.fullmatch, texts[:2000])):
        return Cells(rows, codes, nodes, texts, "text")
    column = read_column(texts, date_order, **reading)
    kind: Kind = "number" if column.kind == "year" else column.kind
    if kind == "number" and len(texts) == 2 and set(texts) in ({"0", "1"}, {"0.0", "1.0"}):
        kind = "flag"
    return Cells(rows, codes, nodes, texts, kind, column.numbers, column.problem)


def describe(cells: Cells, owner: str, key: str, label: str, size: int, **known: Any) -> Relation:
    """`known` holds the fields that the cells cannot tell."""
    holders = len(distinct(cells.rows))
    values = cells.texts
    if cells.kind == "text" and cells.values is not values:
        values = list(dict.fromkeys(cells.values))
    count = len(cells.texts) if cells.kind == "link" else len(values)
    unique = 0 < count == len(cells.rows)
    numbers = np.zeros(0) if cells.numbers is None else cells.numbers[~np.isnan(cells.numbers)]
    bounds = (float(numbers.min()), float(numbers.max())) if len(numbers) else None
    decimals = _decimals(numbers) if cells.kind == "number" else None
    most = {"text": MOST_CATEGORIES, "link": MOST_CATEGORIES, "number": _MOST_CODED_NUMBERS}
    is_category = 0 < count <= most.get(cells.kind, 0) and not unique
    repeats = count < 0.85 * len(cells.rows)
    unreadable = 0 if cells.numbers is None else int(np.isnan(cells.numbers)[cells.codes].sum())
    is_years = decimals == 0 and bounds and _YEARS[0] <= bounds[0] <= bounds[1] <= _YEARS[1]
    described: dict[str, Any] = {
        "role": _role(label, cells.kind, bool(is_years), repeats),
        "many": holders < len(cells.rows),
        "unique": unique,
        "repeats": repeats,
        "unit": _unit(label, cells.texts) if cells.kind == "number" else "",
        "decimals": decimals,
        "bounds": bounds,
        "samples": tuple(text[:80] for text in (values if is_category else _spread(values))),
        "is_category": is_category and max(map(len, values)) <= 80,
        "blanks": size - holders,
        "unreadable": 0 if cells.problem else unreadable,
        "problem": cells.problem,
    }
    return Relation(owner, key, label, cells.kind, **(described | known))


def _spread(values: list[str]) -> list[str]:
    """A few values, which do not depend on the order of the rows."""
    ordered = sorted(values)
    return ordered[len(ordered) // 6 :: math.ceil(len(ordered) / 3) or 1]


def _decimals(numbers: Floats) -> int | None:
    for decimals in range(_MOST_DECIMALS + 1):
        fits = np.abs(numbers).max(initial=0) < 10 ** (15 - decimals)
        if fits and (np.round(numbers, decimals) == numbers).all():
            return decimals
    return None


def _role(label: str, kind: Kind, is_years: bool, repeats: bool) -> Role:
    if kind in ("text", "number") and _KEY_ENDINGS.intersection(
        identifier_words(label).split()[-1:]
    ):
        return "key"
    if kind == "date" or is_years:
        return "time"
    if kind == "number":
        return "measure"
    return "category" if repeats else "other"


def _unit(label: str, texts: list[str]) -> str:
    amounts = (parse_amount(text) or parse_amount(text, True) for text in texts[:200])
    units = Counter(amount.unit for amount in amounts if amount and amount.unit)
    return units.most_common(1)[0][0] if units else unit_in_header(label)
