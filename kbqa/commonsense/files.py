"""Reading tuples and queries: ConceptNet-100k's files, ATOMIC's, and a user's own."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from kbqa.commonsense.prompts import MAX_HEAD_CHARACTERS, folded, tidy
from kbqa.commonsense.relations import ATOMIC, catalogue, relation_key
from kbqa.errors import KBQAError
from kbqa.sources import ReadOptions
from kbqa.sources.graphs.triples import HEADER_SEARCH_ROWS, Row, is_title
from kbqa.sources.rows import below_header, filled_rows, shown

MAX_TAIL_CHARACTERS = 1000
TRAIN, VALIDATION, TEST = "trn", "dev", "tst"  # as ATOMIC's split column has them

_SPLITS = {
    "": "",
    **dict.fromkeys((TRAIN, "train", "training"), TRAIN),
    **dict.fromkeys((VALIDATION, "val", "valid", "validation"), VALIDATION),
    **dict.fromkeys((TEST, "test"), TEST),
}
_WEIGHT_COLUMN = re.compile("score|weight|label|true", re.IGNORECASE)
_VERDICTS = {"": 1.0, "true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class Fact(NamedTuple):
    head: str
    relation: str
    tail: str
    split: str = ""  # ATOMIC's trn, dev or tst


def read_facts(path: Path, options: ReadOptions) -> list[Fact]:
    """The true tuples, in order. A tuple that several people gave is there as many times."""
    first = islice(filled_rows(path, options, 2), HEADER_SEARCH_ROWS)
    rows = (_atomic if any(map(_is_atomic_header, first)) else _columns)(path, options)
    names = {key: relation.name for key, relation in catalogue().items()}
    spellings: dict[str, str] = {}
    facts = []
    for number, (head, relation, tail, split) in rows:
        if len(head) > MAX_HEAD_CHARACTERS or len(tail) > MAX_TAIL_CHARACTERS:
            raise KBQAError(
                f"{path.name}, line {number}: a head has at most {MAX_HEAD_CHARACTERS} characters, "
                f"and a tail {MAX_TAIL_CHARACTERS:,}. Shorten it, or remove the line."
            )
        if relation not in spellings:
            spellings[relation] = names.setdefault(relation_key(relation), relation)
        facts.append(Fact(folded(head), spellings[relation], tidy(tail), split))
    if not facts:
        raise KBQAError(
            f"{path.name} has no true tuples. Give a head, a relation and a tail a line."
        )
    return facts


def read_queries(path: Path, options: ReadOptions) -> Iterator[Row]:
    """A line has a head and a relation. An empty cell or `?` may stand for the tail."""
    rows = list(dropwhile(is_title, below_header(filled_rows(path, options, 2), path, 2)))
    for number, cells in rows:
        if len(cells) < 2 or not all(cells[:2]) or set(cells[2:]) - {"", "?"}:
            raise KBQAError(
                f"{path.name}, line {number}: {shown(cells)} is not a query. "
                "Give a head and a relation, with a tab between."
            )
    return _head_first([(number, cells[:2]) for number, cells in rows])


def _columns(path: Path, options: ReadOptions) -> Iterator[tuple[int, Fact]]:
    filled = filled_rows(path, options, 3)
    rows = list(dropwhile(is_title, below_header(filled, path, 3, _WEIGHT_COLUMN)))
    for number, cells in rows:
        if len(cells) not in (3, 4) or not all(cells[:3]):
            raise KBQAError(
                f"{path.name}, line {number}: {shown(cells)} is not a tuple. Give a head, a "
                "relation and a tail, then at most a score, with tabs between."
            )
    for number, (head, relation, tail, *score) in _head_first(rows):
        if not score or _is_true(score[0], f"{path.name}, line {number}"):
            yield number, Fact(head, relation, tail)


def _head_first(rows: list[Row]) -> Iterator[Row]:
    """ConceptNet-100k puts the relation first."""
    known = [_known_share(cells[place] for _, cells in rows[:200]) for place in (0, 1)]
    if known[0] <= max(known[1], 0.5):
        return iter(rows)
    return ((number, [head, relation, *rest]) for number, (relation, head, *rest) in rows)


def _known_share(names: Iterable[str]) -> float:
    known = [relation_key(name) in catalogue() for name in names]
    return sum(known) / max(len(known), 1)


def _is_true(score: str, place: str) -> bool:
    try:
        value = float(_VERDICTS.get(score.lower(), score.replace(",", ".")))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise KBQAError(
            f"{place}: the fourth cell, {score!r:.60}, is not a score. Give a number, which is 0 "
            "for a false tuple, or quote a cell that holds the separator."
        )
    return value > 0


def _is_atomic_header(row: Row) -> bool:
    keys = set(map(relation_key, row[1]))
    return "event" in keys and bool(_atomic_relations(keys))


def _atomic_relations(keys: Iterable[str]) -> list[str]:
    return [key for key in keys if key in catalogue() and catalogue()[key].source == ATOMIC]


def _atomic(path: Path, options: ReadOptions) -> Iterator[tuple[int, Fact]]:
    """A row is one person's answers about an event, as a JSON list for each relation."""
    rows = filled_rows(path, options, 2)
    header = list(map(relation_key, next(filter(_is_atomic_header, rows))[1]))
    relations = _atomic_relations(header)
    for number, cells in rows:
        row, place = dict(zip(header, cells, strict=False)), f"{path.name}, line {number}"
        if (split := _SPLITS.get(row.get("split", "").lower())) is None:
            raise KBQAError(f"{place}: {row['split']!r:.60} is no split. Give trn, dev or tst.")
        if not row.get("event"):
            raise KBQAError(f"{place}: the event is empty. Fill it in, or remove the line.")
        for key in relations:
            for tail in _listed(row.get(key, ""), place):
                yield number, Fact(row["event"], key, folded(tail).rstrip(". "), split)


def _listed(cell: str, place: str) -> list[str]:
    try:
        tails = json.loads(tidy(cell) or "[]")
    except (ValueError, RecursionError):
        tails = None
    if not isinstance(tails, list) or not all(isinstance(tail, str) for tail in tails):
        raise KBQAError(f'{place}: {cell!r:.60} is not a list of tails, such as ["to rest"].')
    return [tail for tail in tails if tail.strip(". ")]
