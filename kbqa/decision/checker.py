"""The checker: one small network ranks the proposed queries, and another judges the first.

The first never sees a result, so that an empty one is no reason to prefer another reading.
"""

import math
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kbqa.folders import resource
from kbqa.store.arrays import Floats

CHECKER_FILE = "checker.safetensors"
MOST_READINGS = 5
_SECOND_SHARE, _LATER_SHARE = 0.003, 0.02  # the least for which a query is run


class Aftermath(NamedTuple):
    """What running a query showed. An empty result looks like one of a single row."""

    rows: float = 0.0
    is_single: bool = True
    is_zero: bool = False
    is_tied: bool = False
    is_no: bool = False
    is_echo: bool = False  # the answer is something that the question names
    has_blanks: bool = False
    is_one_group: bool = False


class Network(NamedTuple):
    """A linear model with one hidden layer beside it."""

    direct: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        hidden = np.tanh(rows @ self.hidden + self.hidden_bias)
        return rows @ self.direct + hidden @ self.output + self.bias


class Checker(NamedTuple):
    ranker: Network
    judge: Network
    habits: Floats  # from `word_habits`

    def shares(self, evidence: Floats) -> Floats:
        """Of each proposal, given a row of evidence for each. They add up to 1."""
        scores = self.ranker(evidence)
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    def arrays(self) -> dict[str, Floats]:
        networks = {"ranker": self.ranker, "judge": self.judge}
        own = {f"{n}.{part}": a for n, net in networks.items() for part, a in net._asdict().items()}
        return own | {"habits": self.habits.astype(np.float16)}


@cache
def bundled_checker() -> Checker:
    arrays = load_file(resource(CHECKER_FILE))
    ranker, judge = (
        Network(*(arrays[f"{name}.{part}"] for part in Network._fields))
        for name in ("ranker", "judge")
    )
    return Checker(ranker, judge, arrays["habits"].astype(np.float32))


def worth_running(shares: Floats) -> list[int]:
    """The proposals' numbers, best first."""
    order = np.argsort(-shares, kind="stable")[:MOST_READINGS].tolist()
    return [
        n for place, n in enumerate(order) if shares[n] > (_SECOND_SHARE, _LATER_SHARE)[place > 1]
    ]


def judged_on(
    evidence: Floats, aftermath: Aftermath, shares: Sequence[float], results: Sequence[Hashable]
) -> Floats:
    """The judge's input for the first of the queries that were run. Others may agree with it."""
    agreeing = sum(share for share, own in zip(shares, results, strict=True) if own == results[0])
    agreeing = min(max(agreeing, 0.02), 0.995)
    support = agreeing, math.log(agreeing / (1 - agreeing)), agreeing - shares[0]
    return np.array([*evidence, *aftermath, *support], np.float32)


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, logit)))
