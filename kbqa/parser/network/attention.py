"""The parser's attention layers. Each works on flat rows [B * n, H], which is faster on a CPU."""

from typing import Any

import keras
from keras import layers, ops

from kbqa.mhmn.network.masking import Tensor
from kbqa.parser.scene import TIES

SIZE, HEADS, INNER_SIZE = 192, 6, 576
WIDTH = SIZE // HEADS
_DROPOUT = 0.1
_TIE_GAIN = 3.0  # lets a tie's bias grow as fast as a product of states does


def by_head(rows: Tensor, count: Tensor, parts: int) -> list[Tensor]:
    """[B * n, parts * H] to so many of [B, heads, n, width]."""
    split = ops.reshape(rows, (count, -1, parts, HEADS, WIDTH))
    return ops.unstack(ops.transpose(split, (2, 0, 3, 1, 4)), parts)


def weights_of(query: Tensor, key: Tensor, bias: Tensor) -> Tensor:
    return ops.softmax(ops.matmul(query * WIDTH**-0.5, ops.swapaxes(key, 2, 3)) + bias)


def mixed(weights: Tensor, value: Tensor) -> Tensor:
    return ops.reshape(ops.swapaxes(ops.matmul(weights, value), 1, 2), (-1, SIZE))


def norm() -> keras.Layer:
    return layers.LayerNormalization(epsilon=1e-5)


class FeedForward(keras.layers.Layer):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.norm, self.drop = norm(), layers.Dropout(_DROPOUT)
        self.widen, self.narrow = layers.Dense(INNER_SIZE, "relu"), layers.Dense(SIZE)

    def call(self, rows: Tensor, training: bool = False) -> Tensor:
        return rows + self.drop(self.narrow(self.widen(self.norm(rows))), training=training)


class MatchingBlock(keras.layers.Layer):
    """Attention among all nodes. Their ties sway it, and are part of what it gathers."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.norm, self.projections = norm(), layers.Dense(3 * SIZE)
        self.tie_queries = layers.Dense(HEADS * TIES, bias_initializer="random_normal")
        self.attended, self.gathered_ties = layers.Dense(SIZE), layers.Dense(SIZE, use_bias=False)
        self.feed = FeedForward()

    def call(self, rows: Tensor, ties: Tensor, padding: Tensor, training: bool = False) -> Tensor:
        """`ties` is [B * n, n, ties]."""
        count, n = ops.shape(padding)[0], ops.shape(ties)[1]
        normed = self.norm(rows)
        query, key, value = by_head(self.projections(normed), count, 3)
        wanted = ops.reshape(self.tie_queries(normed), (-1, HEADS, TIES))
        bias = ops.einsum("ahk,ank->ahn", wanted, ties)
        bias = ops.swapaxes(ops.reshape(bias, (count, n, HEADS, n)), 1, 2)
        weights = weights_of(query, key, bias + padding)
        gathered = ops.matmul(ops.reshape(ops.swapaxes(weights, 1, 2), (-1, HEADS, n)), ties)
        rows += self.attended(mixed(weights, value))
        rows += self.gathered_ties(ops.reshape(gathered, (-1, HEADS * TIES)) * _TIE_GAIN)
        return self.feed(rows, training=training)


class WritingBlock(keras.layers.Layer):
    """A decoder layer. It returns its keys and values too, for the next step to reuse."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.own_norm, self.projections = norm(), layers.Dense(3 * SIZE)
        self.scene_norm, self.scene_query = norm(), layers.Dense(SIZE)
        self.attended, self.scene_attended = layers.Dense(SIZE), layers.Dense(SIZE)
        self.feed = FeedForward()

    def call(
        self,
        rows: Tensor,
        past: list[Tensor],
        scene: list[Tensor],
        ahead: Tensor,
        padding: Tensor,
        training: bool = False,
    ) -> tuple[Tensor, list[Tensor]]:
        count = ops.shape(past[0])[0]
        query, *own = by_head(self.projections(self.own_norm(rows)), count, 3)
        key, value = (ops.concatenate(pair, 2) for pair in zip(past, own, strict=True))
        rows += self.attended(mixed(weights_of(query, key, ahead), value))
        (query,) = by_head(self.scene_query(self.scene_norm(rows)), count, 1)
        rows += self.scene_attended(mixed(weights_of(query, scene[0], padding), scene[1]))
        return self.feed(rows, training=training), [key, value]
