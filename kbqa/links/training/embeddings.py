"""Embedding tables of which a step reads and updates only the rows that its batch uses.

Keras's own optimizers pass over a whole table at each step, however few rows have a gradient.
"""

from typing import Any

import keras
import tensorflow as tf

Tensor = Any


class RowEmbedding(keras.layers.Embedding):
    def call(self, inputs: Tensor) -> Tensor:
        # `ops.take` would copy the table first, once rows of it have been written.
        return tf.gather(self.embeddings.value, inputs)


class RowAdamW(keras.optimizers.AdamW):
    """A row's moments stand still while it is unused. Embeddings do not decay."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.exclude_from_weight_decay(var_names=["embeddings"])

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if not isinstance(gradient, tf.IndexedSlices):
            return super().update_step(gradient, variable, learning_rate)
        rows, gradient = _by_row(gradient)
        index, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        mean = _updated(self._momentums[index], rows, self.beta_1, (1 - self.beta_1) * gradient)
        square = _updated(
            self._velocities[index], rows, self.beta_2, (1 - self.beta_2) * gradient**2
        )
        rate = learning_rate * tf.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
        variable.scatter_sub(tf.IndexedSlices(rate * mean / (tf.sqrt(square) + self.epsilon), rows))


class RowAdagrad(keras.optimizers.Adagrad):
    """The same updates as Adagrad's, which leaves unused rows as they are."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if not isinstance(gradient, tf.IndexedSlices):
            return super().update_step(gradient, variable, learning_rate)
        rows, gradient = _by_row(gradient)
        total = _updated(
            self._accumulators[self._get_variable_index(variable)], rows, 1, gradient**2
        )
        change = learning_rate * gradient / tf.sqrt(total + self.epsilon)
        variable.scatter_sub(tf.IndexedSlices(change, rows))


def _by_row(gradient: tf.IndexedSlices) -> tuple[Tensor, Tensor]:
    """The distinct rows, and the sum of each one's gradients."""
    rows, places = tf.unique(gradient.indices)
    return rows, tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))


def _updated(table: keras.Variable, rows: Tensor, kept: float, added: Tensor) -> Tensor:
    values = kept * tf.gather(table.value, rows) + added
    table.value.scatter_update(tf.IndexedSlices(values, rows))
    return values
