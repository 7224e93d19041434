"""Question files in which each question names its own KB: Spider, and WikiTableQuestions."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kbqa.api import KBQA
from kbqa.errors import KBQAError
from kbqa.evaluation.answers import answers_report
from kbqa.evaluation.judging import Row, judge_answers
from kbqa.evaluation.question_files import Question, with_gold_rows
from kbqa.evaluation.report import Evaluation, provenance
from kbqa.evaluation.spreading import spread
from kbqa.progress import Progress


def kb_file(folder: Path, name: str) -> Path:
    """A table's file, or a database in Spider's layout."""
    places = (folder / name, folder / name / f"{name}.sqlite", folder / f"{name}.sqlite")
    found = next(filter(Path.is_file, places), None)
    if found is None or Path(name).is_absolute() or ".." in Path(name).parts:
        raise KBQAError(
            f"{folder} holds no table or database called {name!r}. "
            "Give --kb the `database` or `tables` folder that came with the questions."
        )
    return found


def by_kb(questions: Sequence[Question], folder: Path) -> dict[Path, list[Question]]:
    """Each with its gold rows. Those whose gold query finds nothing are left out."""
    files = {name: kb_file(folder, name) for name in {question.kb for question in questions}}
    groups: dict[Path, list[Question]] = {}
    for question in with_gold_rows(questions, lambda question: files[question.kb]):
        if question.rows is None or not question.rows.is_empty:
            groups.setdefault(files[question.kb], []).append(question)
    return groups


def _unread(question: Question) -> Row:
    asked = {"question": question.text, "kind": question.kind, "kb": question.kb}
    return asked | {"status": "unsure", "confidence": 0.0, "right": False, "error": "unreadable_kb"}


def evaluate_collection(
    questions: Sequence[Question],
    path: Path,
    folder: Path,
    open_kb: Callable[[Path], KBQA],
    ray: str | None,
    progress: Progress,
) -> Evaluation:
    started, groups, about = time.monotonic(), by_kb(questions, folder), dict[str, object]()
    if not groups:
        raise KBQAError(f"Every gold query of {path.name} finds nothing. Check --kb.")

    def judged() -> Iterator[Row]:
        for file, own in groups.items():
            try:
                qa = open_kb(file)
            except KBQAError as error:
                if len(groups) == 1:
                    raise
                progress.note(f"{error} Its questions count as missed.")
                yield from map(_unread, own)
                continue
            about.update(provenance(qa, path), kb={"name": folder.name, "kbs": len(groups)})
            yield from (row | {"kb": own[0].kb} for row in spread(judge_answers, qa, own, ray))

    rows = list(progress.track(judged(), "Evaluating", sum(map(len, groups.values()))))
    figures = {
        "left_out": len(questions) - len(rows),
        "seconds": round(time.monotonic() - started, 1),
    }
    return Evaluation(answers_report(rows) | figures | about, rows)
