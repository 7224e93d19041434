"""The questions that the checker is fitted on. The parser was trained on none of their KBs."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from kbqa import KBQA, KBQAError
from kbqa.answering.querying import QueryPipeline
from kbqa.api import pipeline_of
from kbqa.decision.checker import Aftermath
from kbqa.decision.evidence import evidence_of
from kbqa.decision.scrutiny import aftermath_of, doubt_of
from kbqa.evaluation.judging import is_askable, is_right
from kbqa.evaluation.many_kbs import kb_file
from kbqa.evaluation.question_files import Question, read_questions, with_gold_rows
from kbqa.folders import resource
from kbqa.parser.program import ProgramError
from kbqa.parser.training.corpus import is_set_aside
from kbqa.parser.training.records.links import links_kb
from kbqa.parser.training.worked import WorkedKB, assembled
from kbqa.query.gold import Gold
from kbqa.query.wording import in_words
from kbqa.result import MAX_ANSWERS
from kbqa.store.arrays import Floats

EVERYDAY = Path(__file__).parents[1] / "benchmarks" / "everyday" / "validation"
LINKS_KBS = 20  # the other sources seldom have a link that could be read either way


class Group(NamedTuple):
    source: str
    name: str
    files: list[Path]
    questions: list[Question]
    worked: WorkedKB | None = None  # in place of files and questions


class Option(NamedTuple):
    """One proposed query."""

    evidence: Floats
    aftermath: Aftermath
    content: int  # equal for those with the same answer
    is_right: bool
    is_empty: bool
    doubt: str
    words: str


class Case(NamedTuple):
    source: str
    kb: str
    question: str
    wants_answer: bool
    refusal: float  # the parser's chance that there is nothing to answer with
    options: list[Option]


def groups(spider: Path, wikitables: Path) -> Iterator[Group]:
    items = json.loads((spider / "train.json").read_text(encoding="utf-8"))
    by_name: dict[tuple[str, str], list[Question]] = {}
    for question, item in zip(read_questions(spider / "train.json"), items, strict=True):
        texts = dict.fromkeys(filter(None, (question.text, item.get("paraphrase"))))
        by_name.setdefault(("spider", question.kb), []).extend(
            replace(question, text=t) for t in texts
        )
    for question in read_questions(wikitables / "train.jsonl"):
        by_name.setdefault(("wikitablequestions", question.kb), []).append(question)
    for (source, name), own in by_name.items():
        if is_set_aside(source, name):
            folder = spider / "database" if source == "spider" else wikitables / "tables"
            yield Group(source, name, [kb_file(folder, name)], own)
    for source, folder in (("everyday", EVERYDAY), ("invented", resource("validation"))):
        for path in sorted(folder.glob("*/questions.jsonl")):
            files = sorted(path.parent.glob("kb/*"))
            if not files and path.parent.name != "world":
                raise SystemExit("Write the everyday tables first: benchmarks/everyday/README.md")
            yield Group(source, path.parent.name, files, read_questions(path))
    for path in sorted(resource("worked").glob("*.txt")):
        if is_set_aside("worked", path.stem):
            yield Group("worked", path.stem, [], [], WorkedKB.read(path))
    for name in (f"links {number}" for number in range(LINKS_KBS)):
        yield Group("links", name, [], [], links_kb(Random(name)))


def cases_of(group: Group, habits: Floats) -> list[Case]:
    with tempfile.TemporaryDirectory(prefix="kbqa-") as folder, suppress(KBQAError):
        worked = group.worked
        pipeline = pipeline_of(KBQA.open(worked.write(Path(folder)) if worked else group.files))
        assert isinstance(pipeline, QueryPipeline)
        questions = with_gold_rows(group.questions, lambda _: group.files[0])
        questions += _worked_questions(worked, pipeline) if worked else []
        return [_case(group, q, pipeline, habits) for q in questions if is_askable(q.text)]
    return []  # a few published databases hold no rows


def _worked_questions(kb: WorkedKB, pipeline: QueryPipeline) -> Iterator[Question]:
    for text, written in kb.questions:
        if written.startswith(("missing", "unclear")):
            yield Question(text)
            continue
        with suppress(ProgramError):
            linked = pipeline.link(text)
            query, findings = pipeline.setting.query(
                assembled(written, linked, pipeline.setting), linked
            )
            if outcome := pipeline.run(query):
                is_answered = not (outcome.is_empty or findings.unknown)
                yield Question(text, rows=Gold.of(outcome.asked) if is_answered else None)


def _case(group: Group, question: Question, pipeline: QueryPipeline, habits: Floats) -> Case:
    linked = pipeline.link(question.text)
    proposed, options = pipeline.propose(linked)[0], []
    wants_answer = bool(question.answers or (question.rows and not question.rows.is_empty))
    for proposal in proposed.proposals:
        if (outcome := pipeline.run(proposal.query)) is None:
            continue
        labels = [answer.label for answer in outcome.answers(MAX_ANSWERS)]
        doubt = doubt_of(proposal, proposed, linked, pipeline.setting)
        options.append(
            Option(
                np.array(evidence_of(proposal, proposed, pipeline.catalog, habits).numbers(), "f"),
                aftermath_of(proposal, outcome, linked),
                hash(outcome.content),
                wants_answer and not outcome.is_empty and is_right(question, labels, outcome.asked),
                outcome.is_empty,
                doubt.reason if doubt else "",
                f"{in_words(proposal.query, pipeline.catalog)}: {labels[:4]}",
            )
        )
    refusal = proposed.parse.lacks + proposed.parse.unclear
    return Case(group.source, group.name, question.text, wants_answer, refusal, options)
