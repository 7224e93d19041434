"""One model folder from a user's questions: M-HMN, with a tuned parser inside where one helps."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from kbqa.answering.opening import open_pipeline
from kbqa.answering.querying import QueryPipeline
from kbqa.corrections.storing import Corrections
from kbqa.engines.outcome import TableOutcome
from kbqa.evaluation.judging import is_askable, is_right
from kbqa.evaluation.question_files import Question, file_format, read_questions
from kbqa.folders import replacing
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.training.answers import NoPathError
from kbqa.parser.decoding import OWN_PARSER
from kbqa.parser.training.run import tune_parser
from kbqa.progress import Progress
from kbqa.result import MAX_ANSWERS
from kbqa.store.index import Index
from kbqa.tuning.lessons import OwnLessons


def train_with_parser(
    train_mhmn: Callable[[], dict[str, Any]],
    paths: Sequence[Path],
    open_index: Callable[[], Index],
    start: Path,
    out: Path,
    progress: Progress,
) -> dict[str, Any]:
    """`start` is the model to go on from, and `train_mhmn` writes its successor to `out`."""
    files = [path for path in paths if file_format(path) == "jsonl"]
    questions = [q for path in files for q in read_questions(path) if is_askable(q.text)]
    lessons = _lessons(questions, open_index(), start, progress) if questions else None
    with tempfile.TemporaryDirectory(prefix="kbqa-") as scratch:
        parser, record = Path(scratch, OWN_PARSER), dict[str, Any]()
        if lessons and lessons[0].is_needed:
            record["parser"] = tune_parser(lessons[1].parser, lessons[0].examples, parser, progress)
        elif (start / OWN_PARSER).is_dir():
            shutil.copytree(start / OWN_PARSER, parser)
        try:
            record |= train_mhmn()
        except NoPathError:
            if not (lessons and lessons[0].examples):
                raise
            progress.note("No question is a lookup or a chain, so M-HMN stays as it is.")
            with replacing(out) as draft:
                shutil.copytree(start, draft, ignore=shutil.ignore_patterns(OWN_PARSER))
        if parser.is_dir():
            with replacing(out / OWN_PARSER) as draft:
                shutil.copytree(parser, draft)
    return record


def _lessons(
    questions: Sequence[Question], index: Index, start: Path, progress: Progress
) -> tuple[OwnLessons, QueryPipeline] | None:
    pipeline = open_pipeline(index, Matcher(ModelFolder(start)), Corrections())
    if not isinstance(pipeline, QueryPipeline):
        return None
    lessons = OwnLessons(pipeline)
    answered = [q for q in questions if q.sql or q.answers or q.rows]
    tracked = progress.track(answered, "Finding queries", len(answered))
    usable = sum(lessons.add(q.text, q.sql, partial(_gives, q)) for q in tracked)
    progress.note(f"The parser can learn from {usable:,} of {len(questions):,} questions.")
    return lessons, pipeline


def _gives(question: Question, outcome: TableOutcome) -> bool:
    labels = [answer.label for answer in outcome.answers(MAX_ANSWERS)]
    return is_right(question, labels, outcome.asked)
