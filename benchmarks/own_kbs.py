"""Accuracy and precision over a folder of KBs, for one-fact questions and for the other kinds.

    python benchmarks/own_kbs.py benchmarks/held-out

Each set has `questions.jsonl`, and either a folder `kb` or a file `KB` that names its KB.
"""

import argparse
from pathlib import Path

from kbqa import KBQA
from kbqa.answering.teaching import same_label
from kbqa.evaluation.answers import Row, evaluate_questions
from kbqa.progress import Progress

ONE_FACT = ("fact", "inverse", "typo", "decline")


def kb_of(questions: Path) -> KBQA:
    pointer = questions.with_name("KB")
    if pointer.is_file():
        return KBQA.open(pointer.parent / pointer.read_text("utf-8").strip())
    return KBQA.open(sorted(questions.parent.glob("kb/*")))


def predictions(questions: Path) -> list[Row]:
    return evaluate_questions(kb_of(questions), questions, True, True, None, Progress()).predictions


def is_right_by_value(row: Row) -> bool:
    """`3.67E2` is `367.0`."""
    is_single = len(row["gold"]) == len(row["predicted"]) == 1
    return row["right"] or (is_single and same_label(*row["predicted"], *row["gold"]))


def figures(rows: list[Row], right: list[bool]) -> str:
    answered = [ok for row, ok in zip(rows, right, strict=True) if row["status"] == "answered"]
    return f"accuracy {sum(right) / len(rows):.1%}, precision {sum(answered) / len(answered):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("*/questions.jsonl"))
    every = [row for path in files for row in predictions(path)]
    for name, is_one_fact in (("One fact", True), ("Other kinds", False)):
        rows = [row for row in every if (row["kind"] in ONE_FACT) == is_one_fact]
        print(f"{name}, {len(rows)} questions: {figures(rows, [row['right'] for row in rows])}")
        print(f"  with numbers compared by value: {figures(rows, [*map(is_right_by_value, rows)])}")


if __name__ == "__main__":
    main()
