"""The mention tagger, which tells where a name stands even when the KB lacks it."""

from typing import Any

import keras
from keras import layers, ops

from kbqa.mhmn.network.masking import Tensor, masked_mean, unit


class MentionTagger(keras.layers.Layer):
    """Takes word vectors [B, n, w] and a mask [B, n]. Gives a logit per token, [B, n].

    It is convolutional, so that it costs a tenth of an encoder pass.
    """

    def __init__(self, size: int = 96, depth: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.drop = layers.Dropout(0.1)
        self.entry = layers.Dense(size)
        self.windows = [layers.Conv1D(size, 5, padding="same") for _ in range(depth)]
        self.contexts = [layers.Dense(size, use_bias=False) for _ in range(depth)]
        self.logit = layers.Dense(1)

    def call(self, vectors: Tensor, present: Tensor, training: bool = False) -> Tensor:
        keep = ops.expand_dims(present, -1)
        states = self.entry(self.drop(8 * unit(vectors), training=training)) * keep
        for window, context in zip(self.windows, self.contexts, strict=True):
            whole = ops.expand_dims(context(masked_mean(states, present)), 1)
            states += ops.relu(window(states) + whole) * keep
        return self.logit(states)[:, :, 0]
