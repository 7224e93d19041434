"""Reading tuples and queries: ConceptNet-100k's files, ATOMIC's, and a user's own."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from kbqa.commonsense.prompts import MAX_HEAD_CHARACTERS, folded
from kbqa.commonsense.relations import ATOMIC, catalogue, relation_key
from kbqa.errors import KBQAError
from kbqa.kb.readers import ReadOptions
from kbqa.kb.readers.files import open_text, read_head
from kbqa.kb.readers.rows import below_header, filled_rows, shown
from kbqa.kb.readers.triples import Row, is_title, split_rows

MAX_TAIL_CHARACTERS = 1000

_ATOMIC_HEADER = re.compile(
    r"""^[ ",;|\t]*event[ "]*([,;|\t]).*\b[xo](?:attr|effect|intent|need|react|want)\b""",
    re.IGNORECASE | re.MULTILINE,
)
_WEIGHT_COLUMN = re.compile("score|weight|label|true", re.IGNORECASE)
_VERDICTS = {"": 1.0, "true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class Fact(NamedTuple):
    head: str
    relation: str
    tail: str
    split: str = ""  # ATOMIC's trn, dev or tst


def read_facts(path: Path, options: ReadOptions) -> list[Fact]:
    """The true tuples, in order. A tuple that several people gave is there as many times."""
    header = _ATOMIC_HEADER.search(read_head(path, options))
    rows = _atomic(path, options, header[1]) if header else _columns(path, options)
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
        facts.append(Fact(folded(head), spellings[relation], " ".join(tail.split()), split))
    if not facts:
        raise KBQAError(
            f"{path.name} has no true tuples. Give a head, a relation and a tail a line."
        )
    return facts


def read_queries(path: Path, options: ReadOptions) -> Iterator[Row]:
    """A line has a head and a relation. An empty cell or `?` may stand for the tail."""
    for number, cells in dropwhile(is_title, below_header(filled_rows(path, options), 2)):
        if len(cells) < 2 or not all(cells[:2]) or set(cells[2:]) - {"", "?"}:
            raise KBQAError(
                f"{path.name}, line {number}: {shown(cells)} is not a query. "
                "Give a head and a relation, with a tab between."
            )
        yield number, cells[:2]


def _columns(path: Path, options: ReadOptions) -> Iterator[tuple[int, Fact]]:
    rows = list(dropwhile(is_title, below_header(filled_rows(path, options), 3, _WEIGHT_COLUMN)))
    for number, cells in rows:
        if len(cells) not in (3, 4) or not all(cells[:3]):
            raise KBQAError(
                f"{path.name}, line {number}: {shown(cells)} is not a tuple. Give a head, a "
                "relation and a tail, then at most a score, with tabs between."
            )
    known = [_known_share(cells[place] for _, cells in rows[:200]) for place in (0, 1)]
    is_relation_first = known[0] > max(known[1], 0.5)  # as in ConceptNet-100k
    for number, (first, second, tail, *score) in rows:
        if not score or _is_true(score[0], f"{path.name}, line {number}"):
            head, relation = (second, first) if is_relation_first else (first, second)
            yield number, Fact(head, relation, tail)


def _known_share(names: Iterable[str]) -> float:
    known = [relation_key(name) in catalogue() for name in names]
    return sum(known) / max(len(known), 1)


def _is_true(score: str, place: str) -> bool:
    try:
        return float(_VERDICTS.get(score.lower(), score.replace(",", "."))) > 0
    except ValueError as error:
        raise KBQAError(
            f"{place}: the fourth cell, {score!r:.60}, is not a score. Give a number, which is 0 "
            "for a false tuple, or quote a cell that holds the separator."
        ) from error


def _atomic(path: Path, options: ReadOptions, delimiter: str) -> Iterator[tuple[int, Fact]]:
    """A row is one person's answers about an event, as a JSON list for each relation."""
    with open_text(path, options) as text:
        rows = (row for row in split_rows(text, delimiter, path) if any(row[1]))
        names = (list(map(relation_key, cells)) for _, cells in rows)
        header = next(keys for keys in names if keys[0] == "event" and any(keys[1:]))
        relations = [k for k in header if k in catalogue() and catalogue()[k].source == ATOMIC]
        for number, cells in rows:
            row = dict(zip(header, cells, strict=False))
            split = row.get("split", "").lower()
            for key in relations:
                for tail in _listed(row.get(key, ""), f"{path.name}, line {number}"):
                    yield number, Fact(row["event"], key, folded(tail).rstrip(". "), split)


def _listed(cell: str, place: str) -> list[str]:
    try:
        tails = json.loads(cell or "[]")
    except (ValueError, RecursionError):
        tails = None
    if not isinstance(tails, list) or not all(isinstance(tail, str) for tail in tails):
        raise KBQAError(f'{place}: {cell!r:.60} is not a list of tails, such as ["to rest"].')
    return [tail for tail in tails if tail.strip(". ")]
