"""End-to-end accuracy, counted by the rule of each kind of question file."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from kbqa.api import KBQA, pipeline_of
from kbqa.errors import KBQAError
from kbqa.evaluation.ambiguity import ambiguity_report
from kbqa.evaluation.candidates import (
    FixedLinker,
    linked_candidates,
    read_candidates,
    write_candidates,
)
from kbqa.evaluation.intervals import accuracy_of
from kbqa.evaluation.judging import Row, is_askable, judge_answers, judge_fact
from kbqa.evaluation.question_files import Question, file_format, read_questions
from kbqa.evaluation.report import Evaluation, provenance, share
from kbqa.evaluation.spreading import spread
from kbqa.linking.mentions import Candidate
from kbqa.progress import Progress

RECALL_AT = (1, 5, 10, 20, 50, 100, 400)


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
    if any(
        question.sql and question.rows is None and not question.answers for question in questions
    ):
        raise KBQAError(
            f"{path.name} gives SQL and no `rows` or `answers`. Add them, or use Spider's format."
        )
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
    if kind == "jsonl":
        report = answers_report(rows)
    else:
        report = accuracy_of([row["right"] for row in rows]) | {"errors": _errors(rows)}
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


def answers_report(rows: Sequence[Row]) -> Row:
    """Accuracy and precision, over all the questions and for each kind."""
    kinds = sorted({row["kind"] for row in rows} - {""})
    by_kind = {kind: _with_precision([r for r in rows if r["kind"] == kind]) for kind in kinds}
    whole = accuracy_of([row["right"] for row in rows]) | _with_precision(rows)
    return whole | {"by_kind": by_kind, "errors": _errors(rows)}


def _errors(rows: Sequence[Row]) -> dict[str, int]:
    return dict(Counter(row["error"] for row in rows if not row["right"]).most_common())
