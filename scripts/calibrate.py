"""Fits the Freebase weights in resources/ranking.json to the bundled M-HMN, on validation data.

    python scripts/calibrate.py INDEX annotated_fb_data_valid.txt

Both fits are logistic, and are pulled towards the weights that stand there now.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from kbqa import KBQA
from kbqa.api import pipeline_of
from kbqa.chains.search import Chain
from kbqa.decision.lookups import lookup_evidence
from kbqa.evaluation.question_files import Question, read_questions
from kbqa.folders import resource
from kbqa.linking.linked import Linked
from kbqa.store.index import Index

Features = dict[str, float]
Choice = tuple[list[Features], list[bool]]  # the options, and which are right
Case = tuple[Linked, list[Chain], list[bool]]
FIXED = ("given", "least_filter", "chain_chance", "mention_margin", "reach")
PULL = 1.0
UNANSWERABLE_EVERY = 5


def is_right(chain: Chain, question: Question, index: Index) -> bool:
    keys = [index.relations[hop.relation].key for hop in chain.hops]
    return (index.key(chain.anchor.nodes[0]), keys) == (question.subject, [question.relation])


def ranking_choices(cases: Sequence[Case]) -> Iterator[Choice]:
    def features(chain: Chain) -> Features:
        own = {"alias": float(chain.anchor.is_alias), "prominence": chain.anchor.prominence}
        return chain.anchor.mention.features | chain.features._asdict() | own

    for _, chains, right in cases:
        if any(right) and not all(right):
            yield list(map(features, chains)), right


def confidence_choices(cases: Sequence[Case]) -> Iterator[Choice]:
    """Every SimpleQuestion has an answer, so some must lose theirs for declining to be learnt."""
    for number, (linked, chains, right) in enumerate(cases):
        lost = [c.hops for c, ok in zip(chains, right, strict=True) if ok]
        if number % UNANSWERABLE_EVERY == 0:
            chains, right = [chain for chain in chains if chain.hops not in lost], [False]
        if chains:
            yield [lookup_evidence(chains, linked)._asdict(), {}], [right[0], not right[0]]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kb", type=Path)
    parser.add_argument("questions", type=Path)
    arguments = parser.parse_args()
    pipeline, cases = pipeline_of(KBQA.open(arguments.kb)), []
    for question in read_questions(arguments.questions):
        linked = pipeline.link(question.text)
        chains = pipeline.search(linked).chains
        cases.append((linked, chains, [is_right(c, question, pipeline.index) for c in chains]))
    target = resource("ranking.json")
    weights = json.loads(target.read_text(encoding="utf-8"))
    for name, choices_of in (("freebase", ranking_choices), ("lookups", confidence_choices)):
        choices = list(choices_of(cases))
        weights[name] = fit(choices, weights[name])
        print(f"{name}: fitted on {len(choices)} of {len(cases)} questions")
    target.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
