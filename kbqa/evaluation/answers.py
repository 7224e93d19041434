"""End-to-end accuracy, counted by the rule of each kind of question file."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kbqa.answering.describing import path_of, subject_of
from kbqa.answering.teaching import same_label
from kbqa.api import KBQA, pipeline_of
from kbqa.errors import KBQAError
from kbqa.evaluation.ambiguity import ambiguity_report, is_ambiguous
from kbqa.evaluation.candidates import (
    FixedLinker,
    linked_candidates,
    read_candidates,
    write_candidates,
)
from kbqa.evaluation.intervals import accuracy_of
from kbqa.evaluation.question_files import Question, file_format, read_questions
from kbqa.evaluation.report import Evaluation, provenance, share
from kbqa.evaluation.spreading import spread
from kbqa.linking.mentions import Candidate
from kbqa.linking.question import check_question
from kbqa.linking.reranking import top_candidates
from kbqa.progress import Progress
from kbqa.result import Result

RECALL_AT = (1, 5, 10, 20, 50, 100, 400)
Row = dict[str, Any]


def evaluate_questions(
    qa: KBQA,
    path: Path,
    reranks: bool,
    prominence: bool,
    ray: str | None,
    progress: Progress,
    candidates: str | None = None,
) -> Evaluation:
    """`candidates` replaces the linker: "gold", or a file with a line for each question."""
    kind, questions = file_format(path), read_questions(path)
    qa = KBQA(pipeline_of(qa).ablated(reranks, prominence), qa.name, qa.min_confidence)
    has_facts = kind in ("simplequestions", "wikidata")
    judge = judge_fact if has_facts else partial(judge_answers, first_only=kind == "metaqa")
    started = time.monotonic()
    if candidates is None:
        judged = spread(judge, qa, questions, ray)
    else:
        given = read_candidates(candidates, questions, pipeline_of(qa).index)
        pairs = list(zip(questions, given, strict=True))
        judged = spread(partial(_judge_with_candidates, judge), qa, pairs, ray)
    rows = list(progress.track(judged, "Evaluating", len(questions)))
    report = accuracy_of([row["right"] for row in rows])
    if kind == "jsonl":
        kinds = sorted({question.kind for question in questions} - {""})
        report |= _with_precision(rows)
        report["by_kind"] = {k: _with_precision([r for r in rows if r["kind"] == k]) for k in kinds}
    report["errors"] = dict(Counter(row["error"] for row in rows if not row["right"]).most_common())
    if has_facts:
        report["entity_recall"] = {
            stage: {str(k): share(0 < row["ranks"][stage] <= k for row in rows) for k in RECALL_AT}
            for stage in ("linker", "reranked")
        }
        report["ambiguous"] = ambiguity_report(rows)
    report |= {
        "candidates": candidates and Path(candidates).name,
        "rerank": reranks,
        "prominence": prominence,
        "seconds": round(time.monotonic() - started, 1),
    }
    return Evaluation(report | provenance(qa, path), rows)


def save_candidates(qa: KBQA, path: Path, target: Path, progress: Progress) -> None:
    """Write what the linker finds for each question, as `candidates` takes it."""
    questions = read_questions(path)
    linked = (
        linked_candidates(pipeline_of(qa), question.text) if is_askable(question.text) else []
        for question in progress.track(questions, "Saving candidates", len(questions))
    )
    write_candidates(target, questions, linked)


def _judge_with_candidates(
    judge: Callable[[KBQA, Question], Row], qa: KBQA, item: tuple[Question, list[Candidate]]
) -> Row:
    question, candidates = item
    pipeline = pipeline_of(qa).linked_by(FixedLinker(candidates))
    return judge(KBQA(pipeline, qa.name, qa.min_confidence), question)


def _with_precision(rows: Sequence[Row]) -> Row:
    answered = [row["right"] for row in rows if row["status"] == "answered"]
    accuracy = share(row["right"] for row in rows)
    return {
        "accuracy": accuracy,
        "questions": len(rows),
        "precision": share(answered),
        "answered": len(answered),
    }


def is_askable(text: str) -> bool:
    try:
        check_question(text)
    except KBQAError:
        return False
    return True


def judge_fact(qa: KBQA, question: Question) -> Row:
    """Right when the best reading's subject and relation are both the gold ones."""
    pipeline = pipeline_of(qa)
    index, ranks = pipeline.index, {"linker": 0, "reranked": 0}
    subject, path, is_namesake = None, [], False
    if is_askable(question.text):
        analysis = pipeline.analyse(question.text)
        gold, candidates = index.find(question.subject), analysis.candidates
        linked = top_candidates(analysis.mentions, pipeline.layout, pipeline.weights).nodes.tolist()
        # Mentions that were not worth reading keep their place, after the re-ranked ones.
        reranked = (
            candidates.nodes[np.argsort(-candidates.reranked, kind="stable")].tolist() + linked
        )
        for stage, nodes in (("linker", linked), ("reranked", reranked)):
            ranks[stage] = len(set(nodes[: nodes.index(gold)])) + 1 if gold in nodes else 0
        if analysis.readings:
            best = analysis.readings[0]
            subject = subject_of(best.anchor, analysis.search.question, index).id
            path = path_of(best.steps, index)
            is_namesake = best.anchor.mention is not None and gold in best.anchor.mention.nodes
    if subject != question.subject:
        error = (
            "wrong_namesake" if is_namesake else "wrong_entity" if ranks["linker"] else "not_linked"
        )
    else:
        error = "" if path == [(question.relation, False)] else "wrong_relation"
    return {
        "question": question.text,
        "gold": [question.subject, question.relation],
        "predicted": [subject, "..".join(step.relation for step in path)],
        "right": not error,
        "error": error or None,
        "ranks": ranks,
        "ambiguous": is_ambiguous(question, index),
    }


def judge_answers(qa: KBQA, question: Question, first_only: bool) -> Row:
    if is_askable(question.text):
        result = qa.ask(question.text, 0 if first_only else None)
    else:
        result = Result(question.text, "no_entity", reason="no_name")
    labels = [answer.label for answer in result.answers]
    gold = {label.casefold() for label in question.answers}
    if first_only:
        right = bool(labels) and labels[0].casefold() in gold
    else:
        right = {label.casefold() for label in labels} == gold
        if result.operation in ("sum", "average") and len(labels) == len(gold) == 1:
            right = same_label(labels[0], *gold)  # computed, so it has no spelling of its own
    error = result.reason or ("wrong_answer" if gold else "not_declined")
    return {
        "question": question.text,
        "kind": question.kind,
        "gold": question.answers,
        "predicted": labels,
        "status": result.status,
        "confidence": result.confidence,
        "query": result.query,
        "right": right,
        "error": None if right else error,
    }
