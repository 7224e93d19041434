"""Fits resources/checker.safetensors to the bundled parser, and prints cross-validated figures.

    python scripts/fit_checker.py SPIDER WIKITABLEQUESTIONS

Run it after the parser, M-HMN or the checker's evidence has changed.
"""

import argparse
import multiprocessing
import os
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from checker_cases import Case, Option, cases_of, groups
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import expit

from kbqa.answering.opening import bundled_matcher
from kbqa.answering.pipeline import DEFAULT_MIN_CONFIDENCE
from kbqa.decision.checker import CHECKER_FILE, Checker, Network, judged_on, worth_running
from kbqa.decision.coverage import word_habits
from kbqa.folders import resource
from kbqa.parser.numbering import program_from
from kbqa.parser.training.corpus import Corpus, read_corpus
from kbqa.progress import Progress
from kbqa.store.arrays import Floats

Loss = Callable[[Floats], tuple[float, Floats]]  # from scores, the loss and its slope
INVENTED_KBS = 400  # for the words' habits
HIDDEN, SEEDS, FOLDS = 12, 4, 5
DIRECT_PULL, HIDDEN_PULL = 12.0, 60.0
# Each source's share of the weight. People's questions get most of it.
SHARES = {
    "spider": 0.27,
    "wikitablequestions": 0.25,
    "everyday": 0.2,
    "invented": 0.16,
    "worked": 0.07,
    "links": 0.05,
}


def habits_from(corpus: Corpus) -> Floats:
    own = (e for (_, aside), examples in corpus.items() if not aside for e in examples)
    pairs = ((example.whole_scene, program_from(example.numbers, example.scene)) for example in own)
    answered = (pair for pair in pairs if pair[1][0] not in ("missing", "unclear"))
    return word_habits(answered, bundled_matcher().model.word_count)


def fit_network(rows: Floats, loss: Loss) -> Network:
    """Several small networks, joined as one. The inputs' scales are folded into its weights."""
    mean, scale, size = rows.mean(0), rows.std(0) + 0.1, rows.shape[1]
    inputs = ((rows - mean) / scale).astype(np.float64)
    sizes = [size, size * HIDDEN, HIDDEN, HIDDEN, 1]
    pull = np.repeat([DIRECT_PULL, HIDDEN_PULL, 0.1, HIDDEN_PULL / 4, 0], sizes)

    def network(weights: Floats) -> Network:
        direct, hidden, *rest = np.split(weights, np.cumsum(sizes)[:-1])
        return Network(direct, hidden.reshape(size, HIDDEN), *rest)

    def objective(weights: Floats) -> tuple[float, Floats]:
        net = network(weights)
        hidden = np.tanh(inputs @ net.hidden + net.hidden_bias)
        value, slope = loss(inputs @ net.direct + hidden @ net.output + net.bias)
        inner = np.outer(slope, net.output) * (1 - hidden**2)
        parts = (
            slope @ inputs,
            (inputs.T @ inner).ravel(),
            inner.sum(0),
            slope @ hidden,
            [slope.sum()],
        )
        return value + pull @ weights**2 / 2, np.concatenate(parts) + pull * weights

    starts = (np.random.default_rng(seed).normal(0, 0.1, sum(sizes)) for seed in range(SEEDS))
    options = {"maxiter": 150}
    nets = [
        network(minimize(objective, s, jac=True, method="L-BFGS-B", options=options).x)
        for s in starts
    ]
    direct = np.mean([net.direct for net in nets], 0) / scale
    hidden = np.hstack([net.hidden for net in nets]) / scale[:, None]
    parts = (
        direct,
        hidden,
        np.concatenate([net.hidden_bias for net in nets]) - mean @ hidden,
        np.concatenate([net.output for net in nets]) / SEEDS,
        np.mean([net.bias for net in nets], 0) - mean @ direct,
    )
    return Network(*(np.ascontiguousarray(part, np.float32) for part in parts))


def fit_ranker(cases: Sequence[Case], weight: dict[str, float]) -> Network:
    """Where nothing is the right answer, so is a query that finds nothing."""
    marked = [
        (c, [o.is_right or (o.is_empty and not c.wants_answer) for o in c.options]) for c in cases
    ]
    marked = [(case, marks) for case, marks in marked if any(marks) and not all(marks)]
    marked = [(case, marks) for case, marks in marked if case.wants_answer or case.refusal < 0.2]
    owners = np.repeat(np.arange(len(marked)), [len(marks) for _, marks in marked])
    right = np.concatenate([marks for _, marks in marked])
    weights = np.array([weight[case.source] for case, _ in marked])

    def loss(scores: Floats) -> tuple[float, Floats]:
        odds = np.exp((scores - scores.mean()).clip(-60, 60))
        whole, good = np.bincount(owners, odds), np.bincount(owners, odds * right)
        slope = odds / whole[owners] - odds * right / good[owners]
        return weights @ np.log(whole / good), slope * weights[owners]

    return fit_network(np.array([o.evidence for case, _ in marked for o in case.options]), loss)


def first_of(case: Case, checker: Checker) -> tuple[Option, Floats]:
    """The best query, and the judge's input for it."""
    shares = checker.shares(np.array([option.evidence for option in case.options]))
    order = worth_running(shares)
    best, contents = case.options[order[0]], [case.options[n].content for n in order]
    return best, judged_on(best.evidence, best.aftermath, shares[order].tolist(), contents)


def fit_checker(cases: Sequence[Case], habits: Floats) -> Checker:
    counts = Counter(case.source for case in cases)
    weight = {source: SHARES[source] * len(cases) / count for source, count in counts.items()}
    cases = [case for case in cases if case.options]
    ranker = fit_ranker(cases, weight)
    firsts = [(case, *first_of(case, Checker(ranker, ranker, habits))) for case in cases]
    firsts = [first for first in firsts if not (first[1].is_empty or first[1].doubt)]
    right = np.array([best.is_right for _, best, _ in firsts])
    weights = np.array([weight[case.source] for case, *_ in firsts])

    def loss(scores: Floats) -> tuple[float, Floats]:
        return weights @ (np.logaddexp(0, scores) - scores * right), weights * (
            expit(scores) - right
        )

    return Checker(ranker, fit_network(np.array([row for *_, row in firsts]), loss), habits)


def verdict(case: Case, checker: Checker) -> tuple[float, bool]:
    """The confidence of the answer, which is 0 if there is none, and whether it is right."""
    if not case.options:
        return 0.0, False
    best, row = first_of(case, checker)
    confidence = min(float(expit(checker.judge(row[None])[0])), 1 - case.refusal)
    return confidence * (not best.is_empty and not best.doubt), best.is_right


def cross_validated(cases: Sequence[Case], habits: Floats) -> list[tuple[float, bool]]:
    """No KB is judged by a checker that was fitted on it."""
    folds = [zlib.adler32(case.kb.encode()) % FOLDS for case in cases]
    rest = (
        [c for c, own in zip(cases, folds, strict=True) if own != fold] for fold in range(FOLDS)
    )
    checkers = [fit_checker(own, habits) for own in rest]
    return [verdict(case, checkers[fold]) for case, fold in zip(cases, folds, strict=True)]


def report(cases: Sequence[Case], verdicts: Sequence[tuple[float, bool]], threshold: float) -> None:
    for source in SHARES:
        own = [
            (c.wants_answer, *v) for c, v in zip(cases, verdicts, strict=True) if c.source == source
        ]
        wanted, confidence, right = np.array([row for row in own if row[0] or source != "spider"]).T
        answered = confidence >= threshold
        accuracy = np.where(answered, right, 1 - wanted).mean()
        print(
            f"{source}: {len(right)} questions, best query right {right[wanted > 0].mean():.1%}; "
            f"at {threshold}, accuracy {accuracy:.1%} and precision {right[answered].mean():.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spider", type=Path)
    parser.add_argument("wikitables", type=Path)
    arguments = parser.parse_args()
    habits = habits_from(
        read_corpus(arguments.spider, arguments.wikitables, INVENTED_KBS, Progress())
    )
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn")) as pool:
        found = pool.map(
            partial(cases_of, habits=habits), groups(arguments.spider, arguments.wikitables)
        )
        cases = [case for own in found for case in own]
    report(cases, cross_validated(cases, habits), DEFAULT_MIN_CONFIDENCE)
    save_file(fit_checker(cases, habits).arrays(), resource(CHECKER_FILE))


if __name__ == "__main__":
    main()
