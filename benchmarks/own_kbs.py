"""Accuracy and precision over a folder of KBs, for one-fact questions and for the other kinds.

    python benchmarks/own_kbs.py benchmarks/held-out

Each set has `questions.jsonl`, and either a folder `kb` or a file `KB` that names its KB. A set
with neither asks about the bundled KB.
"""

import argparse
import json
from pathlib import Path

from kbqa import KBQA
from kbqa.evaluation.answers import answers_report
from kbqa.evaluation.judging import Row, judge_answers
from kbqa.evaluation.question_files import read_questions

ONE_FACT = ("fact", "inverse", "typo", "decline", "lookup")


def kb_of(questions: Path, threshold: float | None) -> KBQA:
    pointer = questions.with_name("KB")
    files = sorted(questions.parent.glob("kb/*"))
    if pointer.is_file():
        files = [pointer.parent / pointer.read_text("utf-8").strip()]
    return KBQA.open(files, min_confidence=threshold)


def figures(report: Row) -> str:
    accuracy, precision = report["accuracy"], report["precision"] or 0
    return f"{report['questions']} questions, accuracy {accuracy:.1%}, precision {precision:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--min-confidence", type=float)
    parser.add_argument("--predictions", type=Path, help="write a JSON line for each question")
    given, rows = parser.parse_args(), []
    for path in sorted(given.folder.glob("*/questions.jsonl")):
        qa = kb_of(path, given.min_confidence)
        rows += [judge_answers(qa, question) for question in read_questions(path)]
    report = answers_report(rows)
    print(f"All: {figures(report)}")
    for name, is_one_fact in (("One fact", True), ("Other kinds", False)):
        if own := [row for row in rows if (row["kind"] in ONE_FACT) == is_one_fact]:
            print(f"{name}: {figures(answers_report(own))}")
    for kind, own_report in report["by_kind"].items():
        print(f"  {kind}: {figures(own_report)}")
    if given.predictions:
        given.predictions.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


if __name__ == "__main__":
    main()
