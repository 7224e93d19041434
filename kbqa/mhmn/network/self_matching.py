"""Self-matching attention, which weighs a candidate's views against each other."""

from typing import Any

import keras
from keras import ops

from kbqa.mhmn.network.masking import Tensor


class SelfMatchingAttention(keras.layers.Layer):
    """Takes matches [P, K, views, d]. Gives their blend [P, K, d] and weights [P, K, views]."""

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(shape=(shape[-1], self.size), name="kernel")
        self.vector = self.add_weight(shape=(self.size, 1), name="vector")

    def call(self, matches: Tensor) -> tuple[Tensor, Tensor]:
        *rows, size = ops.shape(matches)
        hidden = ops.tanh(ops.matmul(ops.reshape(matches, (-1, size)), self.kernel))
        gamma = ops.softmax(ops.reshape(ops.matmul(hidden, self.vector), rows), axis=-1)
        return ops.sum(matches * ops.expand_dims(gamma, -1), axis=2), gamma

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size}
