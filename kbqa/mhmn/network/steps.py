"""What is computed once for a step of a path, whatever the question."""

from typing import Any, NamedTuple

import keras
from keras import layers, ops

from kbqa.mhmn.network.masking import Tensor, masked_mean, unit
from kbqa.mhmn.network.settings import Settings

MATCHED_TOKENS = 5  # of each view; the direct path reads the whole of it


class Steps(NamedTuple):
    tokens: Tensor  # [S, 3, m, d]
    present: Tensor  # [S, 3, m]
    vectors: Tensor  # [S, 3, H]: the subject type, the step as a whole, the object type
    priors: Tensor  # [S]


class TokenProjection(keras.layers.Layer):
    """Narrows a pretrained encoder's states [B, n, H] to [B, n, d]; a BiLSTM's pass through."""

    def __init__(self, settings: Settings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dense = layers.Dense(settings.size, use_bias=False) if settings.pretrained else None

    def call(self, states: Tensor) -> Tensor:
        return states if self.dense is None else 2 * unit(self.dense(states))


class StepReader(keras.layers.Layer):
    """Takes view states [V, M, H], their mask [V, M] and a step table [S, 5]. Gives `Steps`."""

    def __init__(
        self, settings: Settings, projection: TokenProjection, width: int, memories: int, **kw: Any
    ) -> None:
        super().__init__(**kw)
        self.pretrained = settings.pretrained
        self.projection = projection
        self.backwards = self.add_weight(
            shape=(settings.size,), initializer=keras.initializers.RandomNormal(stddev=0.05)
        )
        if self.pretrained:
            self.hidden = layers.Dense(256)
            self.hidden_backwards = self.add_weight(
                shape=(256,), initializer=keras.initializers.RandomNormal(stddev=0.5)
            )
            # Zeros, so that training starts from the encoder's own similarity.
            self.adjustment = layers.Dense(width, kernel_initializer="zeros", use_bias=False)
            self.memory = self.add_weight(shape=(memories, width + 1), initializer="zeros")

    def call(self, states: Tensor, present: Tensor, table: Tensor) -> Steps:
        views = table[:, :3]
        inverse = ops.cast(table[:, 3:4], "float32")
        matched = slice(int(self.pretrained), int(self.pretrained) + MATCHED_TOKENS)  # not [CLS]
        tokens = ops.take(self.projection(states[:, matched]), views, axis=0)
        tokens += ops.reshape(inverse * self.backwards, (-1, 1, 1, tokens.shape[-1]))
        token_mask = ops.take(present[:, matched], views, axis=0)
        vectors = ops.take(unit(masked_mean(states, present)), views, axis=0)
        if not self.pretrained:
            return Steps(tokens, token_mask, vectors, 0 * inverse[:, 0])

        subject, name, target = ops.unstack(vectors, 3, axis=1)
        hidden = self.hidden(8 * ops.concatenate([subject, name, target], -1))
        adjustment = self.adjustment(ops.relu(hidden + inverse * self.hidden_backwards))
        memory = ops.take(self.memory, table[:, 4], axis=0)
        whole = name + 0.03 * adjustment + 0.5 * memory[:, 1:]
        return Steps(tokens, token_mask, ops.stack([subject, whole, target], 1), 5 * memory[:, 0])
