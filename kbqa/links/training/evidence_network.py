"""The default network: a dot product for every mention, corrected where the graph has evidence."""

from typing import Any

import keras
from keras import layers, ops

from kbqa.links.training.embeddings import RowEmbedding
from kbqa.links.training.settings import LinkSettings

Tensor = Any
FAR_BELOW = -1e4
_GAIN = 4.0  # the inputs are unit vectors, whose single values are small
_CONTEXT = 64
_PAIR_HIDDEN = 128


def _own_embedding(rows: int, size: int) -> RowEmbedding:
    return RowEmbedding(rows, size, embeddings_initializer="zeros")


class Mentions(keras.Layer):
    """[description [B, w], embedding row [B]] to [vectors [B, size]]."""

    def __init__(self, rows: int, settings: LinkSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.project = layers.Dense(settings.size)
        self.own = _own_embedding(rows, settings.size)
        self.drop = layers.Dropout(settings.dropout)
        self.refine = layers.Dense(settings.size, kernel_initializer="zeros")

    def call(self, inputs: list[Tensor], training: bool = False) -> list[Tensor]:
        description, rows = inputs
        vectors = self.drop(_GAIN * self.project(description) + self.own(rows), training=training)
        return [vectors + self.refine(ops.relu(vectors))]


class Queries(keras.Layer):
    """[given [B, size], inverse [B, 1], relation vector, its row] to [wanted vector, context]."""

    def __init__(self, rows: int, settings: LinkSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        size = settings.size
        self.project = layers.Dense(size)
        self.own = _own_embedding(2 * rows, size)
        self.widen = layers.Dense(4 * size, activation="relu")
        self.drop = layers.Dropout(settings.dropout)
        self.gate = layers.Dense(size, kernel_initializer="zeros")
        self.shift = layers.Dense(size, kernel_initializer="zeros")
        self.context = layers.Dense(_CONTEXT)

    def call(self, inputs: list[Tensor], training: bool = False) -> list[Tensor]:
        given, inverse, vectors, rows = inputs
        directed = ops.concatenate([vectors, vectors * (1 - 2 * inverse)], -1)
        own = self.own(2 * rows + ops.cast(inverse[:, 0], "int32"))
        relation = self.drop(_GAIN * self.project(directed) + own, training=training)
        joined = ops.concatenate([given, relation, given * relation, inverse], -1)
        hidden = self.drop(self.widen(joined), training=training)
        # At first a query asks for mentions like the given one, which the encoder already knows.
        wanted = given * (1 + self.gate(hidden)) + self.shift(hidden)
        return [wanted / 4, self.context(ops.concatenate([hidden, relation], -1))]


class Pairs(keras.Layer):
    """[dot product [P, 1], context, evidence, best edge, its row] to [logits [P, 1]]."""

    def __init__(self, rows: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.project = layers.Dense(_CONTEXT)
        self.own = _own_embedding(2 * rows, _CONTEXT)
        self.first = layers.Dense(_PAIR_HIDDEN, activation="relu")
        self.second = layers.Dense(_PAIR_HIDDEN // 2, activation="relu")
        self.bonus = layers.Dense(1)

    def call(self, inputs: list[Tensor]) -> list[Tensor]:
        plain, context, evidence, edges, rows = inputs
        edge = self.project(edges) + self.own(rows)
        joined = ops.concatenate([plain / 4, 2 * evidence, context, edge, context * edge], -1)
        return [plain + _GAIN * self.bonus(self.second(self.first(joined)))]


class EvidenceNetwork(keras.Layer):
    """The logits of a query's answer, its candidates with evidence, and the shared negatives."""

    def __init__(self, mention_rows: int, relation_rows: int, settings: LinkSettings) -> None:
        super().__init__()
        self.mentions = Mentions(mention_rows, settings)
        self.queries = Queries(relation_rows, settings)
        self.pairs = Pairs(relation_rows)

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        (vectors,) = self.mentions(batch["mentions"], training=training)
        given, answers, shared, paired = (
            ops.take(vectors, batch[name], 0) for name in ("given", "answers", "shared", "paired")
        )
        asked = [given, batch["inverse"], *batch["relations"]]
        wanted, context = self.queries(asked, training=training)
        owners = batch["owners"]
        plain = ops.sum(ops.take(wanted, owners, 0) * paired, -1, keepdims=True)
        (logits,) = self.pairs([plain, ops.take(context, owners, 0), *batch["pairs"]])
        columns = [
            ops.sum(wanted * answers, -1, keepdims=True),
            ops.take(ops.pad(logits[:, 0], [[1, 0]]), batch["slots"], 0),
            ops.matmul(wanted, ops.transpose(shared)),
        ]
        return ops.concatenate(columns, -1) + batch["offsets"]
