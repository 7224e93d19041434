"""What becomes of right answers when one thing about the file or the question is changed.

    python benchmarks/robustness.py benchmarks/everyday/held-out

It takes the sets that are one CSV file. After a harmless change the answer should stay. After the
others there is no answer left to give, so any answer but 0 or "no" is wrong.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from kbqa import KBQA, KBQAError, ReadOptions, Result
from kbqa.evaluation.judging import judge_answers
from kbqa.evaluation.question_files import Question, read_questions

UNMET = ("in Zorvania", "with a purple licence", "that were audited by Quillon", "on Mars")
Outcome = tuple[str, str]  # the change, and "right", "declined" or "wrong"


def harmless(file: Path, questions: list[Question], folder: Path) -> Iterator[Outcome]:
    with file.open(encoding="utf-8", newline="") as text:
        header, *rows = csv.reader(text)
    changes = {
        "Rows shuffled": (file.name, Random(0).sample(rows, len(rows))),
        "Named export.csv": ("export.csv", rows),
    }
    for change, (name, own) in changes.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows([header, *own])
        qa = KBQA.open(folder / name)
        for row in (judge_answers(qa, question) for question in questions):
            failure = "wrong" if row["status"] == "answered" else "declined"
            yield change, "right" if row["right"] else failure


def unanswerable(file: Path, questions: list[Question]) -> Iterator[Outcome]:
    qa, rng, by_column = KBQA.open(file), Random(0), defaultdict[str, list[str]](list)
    for question in questions:
        text = f"{question.text.rstrip('?. ')} {rng.choice(UNMET)}?"
        yield "A condition that cannot be met", refusal(qa.ask(text), ("0", "no"))
        if (path := qa.ask(question.text).path) and not path[-1].inverse:
            by_column[path[-1].relation].append(question.text)
    for column, texts in by_column.items():
        try:
            without = KBQA.open(file, options=ReadOptions(exclude_columns=(column,)))
        except KBQAError:
            continue  # the column names the rows
        yield from (("The asked column removed", refusal(without.ask(text))) for text in texts)


def refusal(result: Result, allowed: tuple[str, ...] = ()) -> str:
    if result.status != "answered":
        return "declined"
    return (
        "right"
        if [answer.label for answer in result.answers] in ([a] for a in allowed)
        else "wrong"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    counts = defaultdict[str, Counter[str]](Counter)
    for path in sorted(parser.parse_args().folder.glob("*/questions.jsonl")):
        if len(files := list(path.parent.glob("kb/*.csv"))) != 1:
            continue
        qa = KBQA.open(files)
        asked = (question for question in read_questions(path) if question.rows or question.answers)
        right = [question for question in asked if judge_answers(qa, question)["right"]]
        with tempfile.TemporaryDirectory() as folder:
            outcomes = [*harmless(files[0], right, Path(folder)), *unanswerable(files[0], right)]
        for change, outcome in outcomes:
            counts[change][outcome] += 1
    for change, own in counts.items():
        shares = (
            f"{own[name] / own.total():.1%} {name}" for name in ("right", "declined", "wrong")
        )
        print(f"{change}, {own.total()} questions: {', '.join(shares)}")


if __name__ == "__main__":
    main()
