"""The two ranking protocols. In both, a rank is 1 + higher scores + half the ties, rounded down."""

import math
from collections.abc import Sequence

import numpy as np

from kbqa.store.arrays import Floats, Ints

HITS_AT = (1, 10, 50)


def mention_rank(scores: Floats, answer: Ints, others: Ints) -> float:
    """The rank of the answer's best mention, without the mentions of other true answers."""
    if not len(answer):
        return math.inf
    best = scores[answer].max()
    left_out = scores[np.union1d(answer, others)]
    higher = np.count_nonzero(scores > best) - np.count_nonzero(left_out > best)
    ties = np.count_nonzero(scores == best) - np.count_nonzero(left_out == best)
    return float(1 + higher + ties // 2)


def cluster_rank(scores: Floats, clusters: Ints, answer: int, filtered: Ints) -> float:
    """CaRe's: a cluster stands where its best mention does. `clusters` gives each mention's."""
    own = scores[clusters == answer]
    if not len(own):
        return math.inf
    left_out = np.append(filtered, answer)
    higher = len(np.setdiff1d(clusters[scores > own.max()], left_out))
    ties = len(np.setdiff1d(clusters[scores >= own.max()], left_out)) - higher
    return float(1 + higher + ties // 2)


def summary(ranks: Sequence[float]) -> dict[str, float]:
    array = np.array(ranks)
    figures = {"mrr": np.mean(1 / array)} | {f"hits@{k}": np.mean(array <= k) for k in HITS_AT}
    return {name: round(float(figure), 4) for name, figure in figures.items()}
