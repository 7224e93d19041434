"""Each layer against its formula, worked in NumPy."""

import numpy as np
import pytest

from kbqa.mhmn.network.bidirectional_matching import BidirectionalMatching
from kbqa.mhmn.network.direct_path import DirectPath
from kbqa.mhmn.network.mhmn import hinge_loss, softmax_loss
from kbqa.mhmn.network.self_matching import SelfMatchingAttention


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


def random(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("f")


@pytest.mark.parametrize("mode", ["bidirectional", "attentive", "pooled"])
def test_matching_follows_its_formula_whatever_the_padding_holds(mode):
    layer = BidirectionalMatching(7, 10, 6, mode)
    pattern, view = random(1, 6, 8), random(1, 2, 5, 8)
    pattern_mask, view_mask = (
        np.array([[1] * 4 + [0] * 2], "f"),
        np.array([[[1] * 5, [1, 1, 1, 0, 0]]], "f"),
    )
    asked, offered, affinity = map(np.array, layer(pattern, pattern_mask, view, view_mask))

    q, r = pattern[0, :4].T, view[0, 1, :3].T
    a = q.T @ r
    if mode == "bidirectional":
        big_w_r, w_r, big_w_c, w_c = (weight.T for weight in layer.get_weights())
        alpha = softmax(w_r @ np.tanh(big_w_r[:, :3] @ a.T))[0]
        beta = softmax(w_c @ np.tanh(big_w_c[:, :4] @ a))[0]
    else:
        alpha, beta = softmax(np.tanh(a.max(1))), softmax(np.tanh(a.max(0)))
    expected = (q.max(1), r.max(1)) if mode == "pooled" else (q @ alpha, r @ beta)
    np.testing.assert_allclose((asked[0, 1], offered[0, 1]), expected, atol=1e-5)
    np.testing.assert_allclose(affinity[0, 1, :3, :4], a.T, atol=1e-5)
    assert BidirectionalMatching.from_config(layer.get_config()).get_config() == layer.get_config()


def test_self_matching_attention_follows_its_formula():
    layer, matches = SelfMatchingAttention(5), random(2, 4, 3, 6)
    merged, weights = map(np.array, layer(matches))
    big_w_h, w_h = (weight.T for weight in layer.get_weights())
    t = matches[1, 2].T
    gamma = softmax(w_h @ np.tanh(big_w_h @ t))[0]
    np.testing.assert_allclose(weights[1, 2], gamma, atol=1e-6)
    np.testing.assert_allclose(merged[1, 2], t @ gamma, atol=1e-5)
    assert SelfMatchingAttention.from_config(layer.get_config()).size == 5


def test_the_direct_path_starts_as_the_encoders_own_similarity():
    states, vectors = random(1, 4, 8), random(3, 3, 8)
    paths, last = np.array([[[2, -1], [0, 1]]], "int32"), np.array([[2, 1]], "int32")
    scores, _ = DirectPath()(states, np.array([[1, 1, 1, 0]], "f"), vectors, paths, last)
    mean = states[0, :3].mean(0)
    above = 16 * (vectors @ mean / np.linalg.norm(mean) - 0.2)
    expected = [
        above[2, 1] + (above[2, 0] + above[2, 2]) / 4,
        above[0, 1] + above[1, 1] + (above[0, 0] + above[1, 2]) / 4,
    ]
    np.testing.assert_allclose(scores[0], expected, atol=1e-4)


def test_the_losses_follow_their_formulas():
    scores, gold, wrong = np.array([[[1, 0.8, 0.2, 9]], [[1, 0, 0, 0]], [[0, 1, 1, 0]]], "f")
    np.testing.assert_allclose(hinge_loss(scores, gold, wrong, 0.5), [0.3], atol=1e-6)
    expected = -np.log(softmax(np.array([1, 0.8, 0.2, 0]))[0]) - 0.5 * np.log(
        softmax(np.array([0, 0.8, 0.2]))[0]
    )
    np.testing.assert_allclose(
        softmax_loss(scores, gold, wrong, np.array([0.5], "f")), [expected], atol=1e-5
    )
