"""What the search for longer readings costs one-fact questions, in accuracy and in time.

    python benchmarks/one_fact.py SLICE_INDEX annotated_fb_data_valid.txt OWN_KB_FOLDER

The baseline is the same pipeline with no chains, filters, types, comparisons or extremes.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

from measuring import compare
from own_kbs import ONE_FACT, kb_of

from kbqa import KBQA
from kbqa.answering import joining, proposing
from kbqa.evaluation.answers import judge_answers, judge_fact
from kbqa.evaluation.question_files import Question, read_questions

SIMPLE_QUESTIONS = 2000
ROUND = 10
Case = tuple[KBQA, Question]


@contextmanager
def one_fact_only() -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(patch.object(proposing, "MAX_STEPS", 1))
        stack.enter_context(patch.object(joining.Joiner, "filter_sets", lambda *_: [()]))
        for name in ("comparison_anchors", "extreme_anchors", "type_anchors", "rival_anchors"):
            stack.enter_context(patch.object(proposing, name, lambda *_: []))
        yield


def is_right(qa: KBQA, question: Question) -> bool:
    row = judge_fact(qa, question) if question.subject else judge_answers(qa, question, False)
    return bool(row["right"])


def measure(name: str, cases: list[Case]) -> None:
    for case in cases:  # fills the caches of views, which both sides use
        is_right(*case)
    scores, times = [0.0, 0.0], [0.0, 0.0]
    for start in range(0, len(cases), ROUND):  # in turns, so that both meet the same noise
        for side in (0, 1):
            with one_fact_only() if side else nullcontext():
                started = perf_counter()
                right = sum(is_right(*case) for case in cases[start : start + ROUND])
                times[side] += 1000 * (perf_counter() - started) / len(cases)
            scores[side] += 100 * right / len(cases)
    compare(f"{name}, accuracy", scores[0], scores[1], "%")
    compare(f"{name}, time", times[0], times[1], "ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("slice", "questions", "own"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    qa = KBQA.open(given.slice)
    measure(
        "SimpleQuestions", [(qa, q) for q in read_questions(given.questions)[:SIMPLE_QUESTIONS]]
    )
    cases = []
    for path in sorted(given.own.glob("*/questions.jsonl")):
        qa = kb_of(path)
        cases += [(qa, question) for question in read_questions(path) if question.kind in ONE_FACT]
    measure("Own KBs", cases)


if __name__ == "__main__":
    main()
