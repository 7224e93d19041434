"""The direct path, by which a pretrained encoder's own similarity reaches the score."""

from typing import Any

import keras
from keras import layers, ops

from kbqa.mhmn.network.masking import Tensor, masked_softmax, unit
from kbqa.mhmn.views import MAX_STEPS

# A slot for each step of a path of each length, then one for each of the two types.
_STEP_SLOTS = MAX_STEPS * (MAX_STEPS + 1) // 2
_SLOTS = _STEP_SLOTS + 2
_SCALE = 16.0
_TYPE_SHARE = 0.25
_UNRELATED = 0.2  # the cosine of unrelated texts


class DirectPath(keras.layers.Layer):
    """Pools the pattern into slots, and compares each with a step's vector.

    A slot's gate can shut, for a step that the question leaves unsaid, as "sales for North"
    does the region. Takes states [P, n, H], their mask, step vectors [S, 3, H] and paths
    [P, K, L]. Gives the score [P, K] and the subject type's part in it [P, K].
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attention = layers.Dense(_SLOTS, kernel_initializer="zeros", use_bias=False)

    def build(self, states_shape: tuple[int, ...]) -> None:
        width = states_shape[-1]
        self.attention.build(states_shape)
        self.gates = self.add_weight(shape=(_SLOTS, width), initializer="zeros")
        self.offsets = self.add_weight(shape=(_SLOTS, width), initializer="zeros")

    def call(
        self, states: Tensor, present: Tensor, vectors: Tensor, paths: Tensor, last: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits = ops.swapaxes(self.attention(states), 1, 2)
        pooled = ops.matmul(masked_softmax(logits, ops.expand_dims(present, 1)), states)
        gates = 2 * _SCALE * ops.sigmoid(ops.sum(pooled * self.gates, -1, keepdims=True))
        slots = unit(pooled + self.offsets)

        # Each slot meets each step once; the paths then pick from that table.
        count, steps = ops.shape(states)[0], ops.shape(vectors)[0]
        subjects, wholes, targets = ops.unstack(vectors, 3, axis=1)
        cosines = [
            ops.matmul(slots[:, :_STEP_SLOTS], ops.transpose(wholes)),
            ops.matmul(slots[:, -2:-1], ops.transpose(subjects)),
            ops.matmul(slots[:, -1:], ops.transpose(targets)),
        ]
        table = ops.reshape(gates * (ops.concatenate(cosines, 1) - _UNRELATED), (-1,))
        first_slot = ops.reshape(ops.arange(count, dtype="int32") * _SLOTS, (-1, 1))

        def pick(slot: Tensor, step: Tensor) -> Tensor:
            return ops.take(table, slot * steps + ops.maximum(step, 0), axis=0)

        taken = ops.cast(paths >= 0, "int32")
        lengths = ops.sum(taken, -1)
        own_slots = ops.expand_dims(first_slot + lengths * (lengths - 1) // 2, -1)
        own_slots += ops.arange(ops.shape(paths)[2], dtype="int32")
        by_steps = ops.sum(pick(own_slots, paths) * ops.cast(taken, "float32"), -1)
        by_subject = _TYPE_SHARE * pick(first_slot + _STEP_SLOTS, paths[:, :, 0])
        by_object = _TYPE_SHARE * pick(first_slot + _STEP_SLOTS + 1, last)
        return by_steps + by_subject + by_object, by_subject
