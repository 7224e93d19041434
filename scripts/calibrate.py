"""Fits the weights in resources/calibration.json to the bundled model, on validation data.

    python scripts/calibrate.py other
    python scripts/calibrate.py freebase --kb INDEX --questions annotated_fb_data_valid.txt

Both fits are logistic, and are pulled towards the starting values in calibration_start.json,
since a thousand questions cannot fix every weight. No weight may change its sign.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from kbqa import KBQA
from kbqa.answering.confidence import evidence
from kbqa.answering.describing import answers_of, path_of
from kbqa.answering.objections import objection
from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Reading
from kbqa.answering.teaching import same_label
from kbqa.api import pipeline_of
from kbqa.evaluation.question_files import Question, read_questions
from kbqa.folders import resource

Features = dict[str, float]
Choice = tuple[list[Features], list[bool]]  # the options, and which are right
Case = tuple[Pipeline, Question]
FIXED = ("taught", "given", "least_filter", "chain_chance", "mention_margin", "reach")
PULL = 1.0
UNANSWERABLE_EVERY = 5


def is_right(reading: Reading, question: Question, pipeline: Pipeline) -> bool:
    index = pipeline.index
    if question.subject:
        is_subject = index.key(reading.anchor.nodes[0]) == question.subject
        return is_subject and path_of(reading.steps, index) == [(question.relation, False)]
    labels = {answer.label.casefold() for answer in answers_of(reading, index)[0]}
    gold = {label.casefold() for label in question.answers}
    return labels == gold or (len(labels) == len(gold) == 1 and same_label(*labels, *gold))


def ranking_choices(cases: Sequence[Case]) -> Iterator[Choice]:
    for pipeline, question in cases:
        readings = pipeline.analyse(question.text).readings
        right = [is_right(reading, question, pipeline) for reading in readings]
        if any(right) and not all(right) and (question.subject or question.answers):
            yield [reading.features for reading in readings], right


def confidence_choices(cases: Sequence[Case]) -> Iterator[Choice]:
    """To answer or to decline, wherever that is for the confidence to say."""
    for number, (pipeline, question) in enumerate(cases):
        analysis = pipeline.analyse(question.text)
        readings, search = analysis.readings, analysis.search
        # Every SimpleQuestion has an answer, so some must lose theirs for declining to be learnt.
        if question.subject and number % UNANSWERABLE_EVERY == 0:
            gold = [(question.relation, False)]
            readings = [r for r in readings if path_of(r.steps, pipeline.index) != gold]
        if readings and not readings[0].outcome.is_empty and not objection(readings, search):
            right = is_right(readings[0], question, pipeline)
            yield [evidence(readings, analysis.mentions, search), {}], [right, not right]


def fit(choices: Sequence[Choice], start: Features) -> Features:
    names = [name for name in start if name not in FIXED]
    prior = np.array([start[name] for name in names])
    width = max(len(right) for _, right in choices)
    table = np.zeros((len(choices), width, len(names)))
    offered, right = np.full((2, len(choices), width), -1e9)
    for row, (options, marks) in enumerate(choices):
        table[row, : len(options)] = [[o.get(name, 0.0) for name in names] for o in options]
        offered[row, : len(options)] = 0
        right[row, np.flatnonzero(marks)] = 0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        totals = [logsumexp(scores + mask, axis=1, keepdims=True) for mask in (offered, right)]
        pull = np.exp(scores + offered - totals[0]) - np.exp(scores + right - totals[1])
        drift = weights - prior
        value = (totals[0] - totals[1]).sum() + PULL * drift @ drift / 2
        return value, np.einsum("qo,qof->f", pull, table) + PULL * drift

    signs = [
        (None, None) if n == "bias" or not w else (w / 5, None) if w > 0 else (None, w / 5)
        for n, w in zip(names, prior, strict=True)
    ]
    weights = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=signs).x
    return start | dict(zip(names, np.round(weights, 3).tolist(), strict=True))


def validation_cases() -> list[Case]:
    cases = []
    for path in sorted(resource("validation").glob("*/questions.jsonl")):
        pipeline = pipeline_of(KBQA.open(sorted(path.parent.glob("kb/*"))))
        cases += [(pipeline, question) for question in read_questions(path)]
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("freebase", "other"))
    parser.add_argument("--kb", type=Path)
    parser.add_argument("--questions", type=Path)
    arguments = parser.parse_args()
    if arguments.kind == "other":
        cases = validation_cases()
    else:
        pipeline = pipeline_of(KBQA.open(arguments.kb))
        cases = [(pipeline, question) for question in read_questions(arguments.questions)]

    start = json.loads(Path(__file__).with_name("calibration_start.json").read_text())[
        arguments.kind
    ]
    fitted = dict(start)
    stages: dict[str, Callable[[Sequence[Case]], Iterator[Choice]]] = {
        "ranking": ranking_choices,
        "confidence": confidence_choices,
    }
    for stage, choices_of in stages.items():
        for pipeline in {pipeline for pipeline, _ in cases}:
            pipeline.weights.update(fitted["ranking"])
        choices = list(choices_of(cases))
        fitted[stage] = fit(choices, start[stage])
        print(f"{stage}: fitted on {len(choices)} of {len(cases)} questions")
    target = resource("calibration.json")
    target.write_text(
        json.dumps(json.loads(target.read_text()) | {arguments.kind: fitted}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
