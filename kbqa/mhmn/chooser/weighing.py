"""Fitting the weight of each kind of evidence, on questions that no network has learnt."""

from collections.abc import Sequence

import numpy as np

from kbqa.store.arrays import Floats

_PULL = 1.0
_NEWTON_STEPS = 25
_LEAST_SHARPNESS = 0.2


class Pools:
    """Each pool's evidence is [kind, relation]: M-HMN's kind first, and the gold relation first."""

    def __init__(self, evidence: Sequence[Floats]) -> None:
        sizes = [pool.shape[1] for pool in evidence]
        self._table = np.concatenate(evidence, 1).T
        self._starts = np.cumsum(sizes) - sizes
        self._owners = np.repeat(np.arange(len(sizes)), sizes)
        self.mhmn_alone = np.eye(self._table.shape[1])[0]

    def fit(self, used: Sequence[bool]) -> Floats:
        """Weights that give logits on M-HMN's own scale, which is surer than it should be."""
        sharpness = max(self._fit(self.mhmn_alone > 0, self.mhmn_alone)[0], _LEAST_SHARPNESS)
        return self._fit(np.array(used), sharpness * self.mhmn_alone) / sharpness

    def accuracy(self, weights: Floats) -> float:
        """A tie is wrong."""
        scores = self._table @ weights
        gold = scores[self._starts]
        scores[self._starts] = -np.inf
        return round(float(np.mean(gold > np.maximum.reduceat(scores, self._starts))), 4)

    def _fit(self, used: np.ndarray, prior: Floats) -> Floats:
        """A softmax within each pool, pulled towards the prior, by Newton's method."""

        def loss(weights: Floats) -> float:
            drift = weights - prior
            return _PULL * drift @ drift / 2 - self._log_chances(weights)[self._starts].sum()

        table, weights = self._table * used, prior
        for _ in range(_NEWTON_STEPS):
            chances = np.exp(self._log_chances(weights))[:, None]
            centred = table - np.add.reduceat(chances * table, self._starts)[self._owners]
            slope = centred[self._starts].sum(0) - _PULL * (weights - prior)
            curve = (chances * centred).T @ centred + _PULL * np.eye(len(prior))
            step = np.linalg.solve(curve, slope)
            weights = min((weights + share * step for share in (1, 0.3, 0.05)), key=loss)
        return weights

    def _log_chances(self, weights: Floats) -> Floats:
        scores = self._table @ weights
        return scores - np.logaddexp.reduceat(scores, self._starts)[self._owners]
