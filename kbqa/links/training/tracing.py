"""A model whose training step is traced once, though each batch has other sizes."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf


class TracedOnce(keras.Model):
    """Keras would trace it again for each size that it sees change, at seconds each."""

    _step: Any = None

    def train_on_batch(self, batch: dict[str, Any]) -> float:
        if self._step is None:
            signature = {
                name: list(map(_rows, value)) if isinstance(value, list) else _any_size(value)
                for name, value in batch.items()
            }
            self._step = tf.function(self.train_step, input_signature=[signature], autograph=False)
        return float(self._step(batch)["loss"])


def _rows(array: np.ndarray) -> tf.TensorSpec:
    """The input of a part, whose vectors have a fixed width."""
    if array.dtype.kind == "f":
        return tf.TensorSpec((None, *array.shape[1:]), array.dtype)
    return _any_size(array)


def _any_size(array: np.ndarray) -> tf.TensorSpec:
    return tf.TensorSpec([None] * array.ndim, array.dtype)
