"""Putting a model's scores on the scale that answering expects."""

from collections.abc import Sequence

import numpy as np

from kbqa.mhmn.training.examples import Example

_SCALES = np.geomspace(0.5, 16, 21)


def fit_logits(examples: Sequence[Example], scores: Sequence[np.ndarray]) -> tuple[float, float]:
    """A scale and a shift for a hinge-trained model, whose scores only rank.

    The scale makes a softmax over each pool likeliest. The shift puts zero where it parts the
    gold paths from the best wrong ones.
    """
    pairs = [(s, len(e.gold)) for e, s in zip(examples, scores, strict=True) if e.gold and e.wrong]
    if not pairs:
        return 1.0, 0.0
    pairs = pairs[:: 1 + len(pairs) // 2000]

    def loss(scale: float) -> float:
        total = np.logaddexp.reduce
        return sum(total(scale * s) - total(scale * s[:golds]) for s, golds in pairs)

    scale = float(min(_SCALES, key=loss))
    gold = np.median([s[:golds].max() for s, golds in pairs])
    wrong = np.median([s[golds:].max() for s, golds in pairs])
    return round(scale, 3), round(float(-scale * (gold + 2 * wrong) / 3), 3)
