"""The head: from an encoded pattern and encoded steps to a score for each path."""

from typing import Any, NamedTuple

import keras
from keras import layers, ops

from kbqa.mhmn.network.bidirectional_matching import BidirectionalMatching
from kbqa.mhmn.network.direct_path import DirectPath
from kbqa.mhmn.network.masking import Tensor, masked_mean
from kbqa.mhmn.network.self_matching import SelfMatchingAttention
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.network.steps import MATCHED_TOKENS, Steps, TokenProjection
from kbqa.mhmn.views import MAX_STEPS
from kbqa.mhmn.vocabulary import MAX_PATTERN_TOKENS


class Scores(NamedTuple):
    scores: Tensor  # [P, K]
    type_matches: Tensor  # [P, K]
    lengths: Tensor  # [P, 3]: logits of the number of steps that the pattern asks for
    affinity: Tensor  # [P, K, L * m, n], of the name view
    view_weights: Tensor  # [P, K, 3]


class Head(keras.layers.Layer):
    """Takes states [P, n, H], their mask, `Steps`, and paths [P, K, L] padded with -1."""

    def __init__(self, settings: Settings, projection: TokenProjection, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.projection = projection
        self.used_views = (0, 1, 2) if settings.views == 3 else (1,)
        self.matchers = [
            BidirectionalMatching(
                settings.attention_size,
                MAX_PATTERN_TOKENS,
                MATCHED_TOKENS * (MAX_STEPS if view == 1 else 1),
                settings.matching,
            )
            for view in self.used_views
        ]
        attends = settings.merge == "attention" and settings.views == 3
        self.attention = SelfMatchingAttention(settings.attention_size) if attends else None
        self.drop = layers.Dropout(settings.dropout)
        self.hidden = layers.Dense(settings.hidden_size, activation="relu")
        self.score = layers.Dense(1, use_bias=settings.loss == "softmax")
        self.lengths = layers.Dense(MAX_STEPS)
        self.direct = DirectPath() if settings.pretrained else None
        if self.direct is not None:
            self.length_bias = layers.Dense(MAX_STEPS, kernel_initializer="zeros")

    def call(
        self, states: Tensor, present: Tensor, steps: Steps, paths: Tensor, training: bool = False
    ) -> Scores:
        states = self.drop(states, training=training)
        taken = ops.cast(paths >= 0, "float32")
        rows = ops.maximum(paths, 0)
        is_last = taken - ops.concatenate([taken[:, :, 1:], 0 * taken[:, :, :1]], -1)
        last = ops.sum(rows * ops.cast(is_last, "int32"), -1)
        pattern = self.projection(states)

        matches = []
        # The gradient of one unstacking costs far less than those of three slices.
        views = list(zip(*(ops.unstack(part, 3, axis=1) for part in steps[:2]), strict=True))
        for view, matcher in zip(self.used_views, self.matchers, strict=True):
            own_rows = (rows[:, :, 0], rows, last)[view]
            tokens, token_mask = (ops.take(part, own_rows, axis=0) for part in views[view])
            if view == 1:
                tokens, token_mask = _end_to_end(tokens, token_mask, taken)
            asked, offered, view_affinity = matcher(pattern, present, tokens, token_mask)
            parts = (
                [asked, offered] if self.direct is None else [asked, offered, 8 * asked * offered]
            )
            matches.append(ops.concatenate(parts, -1))
            if view == 1:
                affinity = view_affinity
        if self.attention is not None:
            merged, weights = self.attention(ops.stack(matches, 2))
        else:
            merged = ops.concatenate(matches, -1)
            shares = [(view in self.used_views) / len(matches) for view in range(3)]
            weights = ops.ones_like(taken[:, :, :1]) * ops.convert_to_tensor(shares)
        scores = self._output(merged)
        summary = masked_mean(states, present)

        if self.direct is None:
            by_type = self._output(matches[0]) if self.attention is not None else 0 * scores
            lengths = self.lengths(ops.stop_gradient(summary))  # no part of the published network
            return Scores(scores, by_type, lengths, affinity, weights)
        direct, by_type = self.direct(states, present, steps.vectors, paths, last)
        length_bias = ops.expand_dims(self.length_bias(summary)[:, : ops.shape(paths)[2]], 1)
        priors = ops.take(steps.priors, rows, axis=0)
        scores += direct + ops.sum(priors * taken + length_bias * is_last, -1)
        return Scores(scores, by_type, self.lengths(summary), affinity, weights)

    def _output(self, merged: Tensor) -> Tensor:
        *rows, size = ops.shape(merged)
        return ops.reshape(self.score(self.hidden(ops.reshape(merged, (-1, size)))), rows)


def _end_to_end(tokens: Tensor, present: Tensor, taken: Tensor) -> tuple[Tensor, Tensor]:
    """A chain's name view is its steps' names, end to end."""
    count, candidates, _ = ops.shape(taken)
    return (
        ops.reshape(tokens, (count, candidates, -1, tokens.shape[-1])),
        ops.reshape(present * ops.expand_dims(taken, -1), (count, candidates, -1)),
    )
