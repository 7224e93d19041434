"""Readers of the question files that models are trained on and measured with."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from kbqa.errors import KBQAError
from kbqa.query.gold import Gold, gold_from_sql
from kbqa.sources.files import open_text
from kbqa.sources.graphs.freebase import freebase_id
from kbqa.sources.options import ReadOptions

Format = Literal["simplequestions", "wikidata", "pools", "metaqa", "jsonl", "spider"]
_SHAPES: dict[Format, tuple[re.Pattern[str], str]] = {
    "jsonl": (re.compile(r"\s*\{"), 'an object such as {"question": "...", "answers": ["..."]}'),
    "spider": (
        re.compile(r"\[\s*(\{|$)"),
        'a list of objects with "db_id", "question" and "query"',
    ),
    "wikidata": (re.compile(r"Q\d+\t[PR]\d+\t[^\t]+\t"), "a Wikidata fact and a question"),
    "pools": (re.compile(r"[\d ]+\t[^\t]*\t[^\t]+$"), "gold ids, pool ids and a pattern"),
    "simplequestions": (re.compile(r"([^\t]+\t){3}[^\t]"), "subject, relation, object, question"),
    "metaqa": (re.compile(r"[^\t]+\t[^\t]+$"), "a question, a tab and its answers"),
}
_SQL_KINDS = {  # the first that fits
    "nested": r"\bselect\b.*\bselect\b",
    "top-group": r"\bgroup\s+by\b.*\blimit\b",
    "group": r"\bgroup\s+by\b",
    "extreme": r"\blimit\b",
    "count": r"\bcount\s*\(",
    "aggregate": r"\b(sum|avg|min|max)\s*\(",
    "sorted": r"\border\s+by\b",
}


@dataclass(frozen=True)
class Question:
    text: str
    subject: str = ""  # where the gold fact is known
    relation: str = ""
    answers: tuple[str, ...] = ()  # where only the answers are
    kind: str = ""
    rows: Gold | None = None  # where a table is asked for
    sql: str = ""
    kb: str = ""  # the name of its own table or database


@dataclass(frozen=True)
class Pool:
    pattern: str
    gold: tuple[str, ...]
    relations: tuple[str, ...]  # distinct, with the gold ones


def file_format(path: Path) -> Format:
    for number, line in numbered_lines(path):
        for name, (shape, _) in _SHAPES.items():
            if shape.match(line):
                return name
        raise KBQAError(
            f"{path.name}, line {number}: not a question of a known format. "
            "Give a SimpleQuestions, MetaQA, Spider or questions.jsonl file."
        )
    raise KBQAError(f"{path.name} is empty. Give a file with one question a line.")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path, ReadOptions()) as lines:
        yield from ((n, line.strip()) for n, line in enumerate(lines, 1) if line.strip())


def read_questions(path: Path) -> list[Question]:
    kind = file_format(path)
    if kind == "pools":
        raise KBQAError(f"{path.name} holds relation pools. Use `kbqa evaluate-relations`.")
    if kind == "spider":
        return _spider_questions(path)
    questions = []
    for number, line in _checked_lines(path, kind):
        fields = line.split("\t")
        if kind == "jsonl":
            questions.append(_json_question(line, f"{path.name}, line {number}"))
        elif kind == "metaqa":
            text = fields[0].replace("[", "").replace("]", "")
            questions.append(Question(text, answers=tuple(fields[1].split("|"))))
        else:
            questions.append(Question(fields[3], freebase_id(fields[0]), freebase_id(fields[1])))
    return questions


def read_pools(path: Path, relations_path: Path) -> list[Pool]:
    if file_format(path) != "pools":
        raise KBQAError(f"{path.name} holds no relation pools. Use `kbqa evaluate` for questions.")
    with open_text(relations_path, ReadOptions()) as lines:
        relations = {str(number): line.strip() for number, line in enumerate(lines, 1)}
    pools = []
    for number, line in _checked_lines(path, "pools"):
        gold_ids, pool_ids, pattern = line.split("\t")
        try:
            gold = [relations[n] for n in gold_ids.split()]
            # The published files write "noNegativeAnswer" for an empty pool.
            others = [relations[n] for n in pool_ids.split() if n != "noNegativeAnswer"]
        except KeyError as error:
            raise KBQAError(
                f"{path.name}, line {number}: relation {error.args[0]} is not among the "
                f"{len(relations)} of {relations_path.name}. Give the list that came with it."
            ) from error
        pools.append(Pool(pattern, tuple(dict.fromkeys(gold)), tuple(dict.fromkeys(gold + others))))
    return pools


def _checked_lines(path: Path, kind: Format) -> Iterator[tuple[int, str]]:
    shape, wanted = _SHAPES[kind]
    for number, line in numbered_lines(path):
        if not shape.match(line):
            raise KBQAError(f"{path.name}, line {number}: expected {wanted}. Correct the line.")
        yield number, line


def _json_question(line: str, place: str) -> Question:
    try:
        record = json.loads(line)
        text, rows, sql = record["question"], record.get("rows"), record.get("sql", "")
        answers = record["answers"] if rows is None and not sql else record.get("answers", [])
        if not isinstance(sql, str) or not all(isinstance(row, list) for row in rows or ()):
            raise TypeError
        gold = None if rows is None else Gold.of(rows)
        answers = answers if isinstance(answers, list) else [answers]
        if not isinstance(text, str) or not all(isinstance(a, str | int | float) for a in answers):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise KBQAError(f"{place}: expected {_SHAPES['jsonl'][1]}. Correct the line.") from error
    labels = (("no", "yes")[a] if isinstance(a, bool) else str(a) for a in answers)
    kind, table = str(record.get("kind", "")), str(record.get("table", ""))
    return Question(text, answers=tuple(labels), kind=kind, rows=gold, sql=sql, kb=table)


def _spider_questions(path: Path) -> list[Question]:
    try:
        with open_text(path, ReadOptions()) as lines:
            items = [(i["question"], i["query"], i["db_id"]) for i in json.loads("".join(lines))]
        if not items or not all(isinstance(part, str) for item in items for part in item):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise KBQAError(f"{path.name}: expected {_SHAPES['spider'][1]}. Correct it.") from error
    return [Question(text, kind=_kind_of(sql), sql=sql, kb=name) for text, sql, name in items]


def _kind_of(sql: str) -> str:
    bare = re.sub(r"'[^']*'|\"[^\"]*\"", "", sql)
    return next((k for k, sign in _SQL_KINDS.items() if re.search(sign, bare, re.I | re.S)), "list")


def with_gold_rows(
    questions: Sequence[Question], database: Callable[[Question], Path]
) -> list[Question]:
    return [replace(q, rows=gold_from_sql(database(q), q.sql)) if q.sql else q for q in questions]
