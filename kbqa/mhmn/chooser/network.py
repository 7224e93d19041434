"""The chooser's readers: two classifiers over all of Freebase's relations."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from kbqa.mhmn.network.masking import Tensor, masked_max
from kbqa.store.arrays import Floats, Ints

_READERS = 2
_SIZE = 128  # of a query. Its last place is always 1, which gives each relation a bias.
_DROPOUT = 0.25


class Readers(keras.layers.Layer):
    """Each gives a query [B, d]: one from M-HMN's encoding, and one from the pattern's words.

    They share no weight, so that their mistakes differ.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.norms = [layers.LayerNormalization() for _ in range(_READERS)]
        self.of_encoding = layers.Dense(256, "relu")
        self.narrowing = layers.Dense(128)
        self.of_words = layers.Conv1D(256, 3, padding="same", activation="relu")
        self.queries = [layers.Dense(_SIZE - 1) for _ in range(_READERS)]
        self.dropout = layers.Dropout(_DROPOUT)

    def call(
        self, encodings: Tensor, words: Tensor, mask: Tensor, training: bool = False
    ) -> list[Tensor]:
        def drop(values: Tensor) -> Tensor:
            return self.dropout(values, training=training)

        words = drop(self.norms[1](self.narrowing(words))) * ops.expand_dims(mask, -1)
        hidden = (
            self.of_encoding(drop(self.norms[0](encodings))),
            masked_max(self.of_words(words), mask),
        )
        return [
            ops.concatenate([query(drop(values)), ops.ones_like(values[:, :1])], -1)
            for query, values in zip(self.queries, hidden, strict=True)
        ]


class ReaderTrainer(keras.Model):
    """A relation's vector is a projection of its description, plus the memory in its row."""

    def __init__(self, descriptions: Floats, rows: Ints, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.readers = Readers()
        self._descriptions, self._rows = ops.convert_to_tensor(descriptions), ops.array(rows)
        self.projection = self.add_weight(
            shape=(descriptions.shape[1], _READERS * _SIZE), initializer="glorot_uniform"
        )
        self.memory = self.add_weight(
            shape=(int(np.max(rows)) + 1, _READERS, _SIZE), initializer="zeros"
        )

    def call(self, batch: dict[str, Tensor], training: bool = False) -> list[Tensor]:
        inputs = (batch[name] for name in ("encodings", "words", "mask"))
        queries = self.readers(*inputs, training=training)
        described = ops.reshape(self._descriptions @ self.projection, (-1, _READERS, _SIZE))
        vectors = ops.unstack(described + ops.take(self.memory, self._rows, axis=0), axis=1)
        return [query @ ops.transpose(own) for query, own in zip(queries, vectors, strict=True)]

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *_: Any, **__: Any) -> Tensor:
        """The targets hold, for each pattern, the weight of each relation asked with it."""
        chances = sum(ops.log_softmax(logits) for logits in y_pred)
        return -ops.mean(ops.sum(x["targets"] * chances, -1))
