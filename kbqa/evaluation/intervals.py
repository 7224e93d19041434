"""Bootstrap intervals over questions. They say nothing of the spread between training seeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_RESAMPLES = 10_000
_TAILS = (0.025, 0.975)


def interval(outcomes: Sequence[int]) -> list[float]:
    """The 95% percentile interval of the mean. The same outcomes always give the same one."""
    values, counts = np.unique(np.array(outcomes, int), return_counts=True)
    # A resample's mean depends only on how often it draws each value, and there are few values.
    drawn = np.random.default_rng(0).multinomial(len(outcomes), counts / len(outcomes), _RESAMPLES)
    return np.quantile(drawn @ values / len(outcomes), _TAILS).round(4).tolist()


def accuracy_of(right: Sequence[bool]) -> dict[str, Any]:
    if not right:
        return {"accuracy": None, "questions": 0, "interval": None}
    accuracy = round(sum(right) / len(right), 4)
    return {"accuracy": accuracy, "questions": len(right), "interval": interval(right)}


def paired_difference(one: Sequence[bool], other: Sequence[bool]) -> dict[str, Any]:
    """How much more often `one` is right. Each resample holds the same questions for both."""
    gains = [int(a) - int(b) for a, b in zip(one, other, strict=True)]
    return {"difference": round(sum(gains) / len(gains), 4), "interval": interval(gains)}
