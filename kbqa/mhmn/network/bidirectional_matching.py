"""M-HMN's matching layer, and the two simpler ones that its paper compares it with."""

from typing import Any

import keras
from keras import ops

from kbqa.mhmn.network.masking import Tensor, masked_max, masked_softmax


class BidirectionalMatching(keras.layers.Layer):
    """Matches each pattern with one view of each of its candidates.

    Takes pattern [P, n, d], its mask [P, n], view [P, K, m, d] and its mask [P, K, m].
    Gives the pattern's summary and the view's, each [P, K, d], and the affinity [P, K, m, n].
    `mode` is "bidirectional", "attentive" (attention without weights) or "pooled" (none).
    """

    def __init__(
        self, size: int, max_pattern: int, max_view: int, mode: str = "bidirectional", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.size, self.max_pattern, self.max_view, self.mode = size, max_pattern, max_view, mode
        if mode == "bidirectional":
            self.row_kernel = self.add_weight(shape=(max_view, size), name="row_kernel")
            self.row_vector = self.add_weight(shape=(size, 1), name="row_vector")
            self.column_kernel = self.add_weight(shape=(max_pattern, size), name="column_kernel")
            self.column_vector = self.add_weight(shape=(size, 1), name="column_vector")
        self.built = True

    def call(
        self, pattern: Tensor, pattern_mask: Tensor, view: Tensor, view_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        count, candidates, m, d = ops.shape(view)
        n = ops.shape(pattern)[1]
        pattern = pattern * ops.expand_dims(pattern_mask, -1)
        affinity = ops.matmul(ops.reshape(view, (count, -1, d)), ops.swapaxes(pattern, 1, 2))
        affinity = ops.reshape(affinity, (count, candidates, m, n)) * ops.expand_dims(view_mask, -1)
        word_mask = ops.expand_dims(pattern_mask, 1)
        if self.mode == "pooled":
            pooled_view = masked_max(view, view_mask)
            pooled_pattern = ops.expand_dims(masked_max(pattern, pattern_mask), 1)
            return pooled_pattern + ops.zeros_like(pooled_view), pooled_view, affinity

        by_word = ops.swapaxes(affinity, 2, 3)
        if self.mode == "attentive":
            word_logits = ops.tanh(masked_max(affinity, view_mask))
            view_logits = ops.tanh(masked_max(by_word, word_mask))
        else:
            word_logits = _attend(by_word, self.row_kernel[:m], self.row_vector)
            view_logits = _attend(affinity, self.column_kernel[:n], self.column_vector)
        alpha = masked_softmax(word_logits, word_mask)
        beta = masked_softmax(view_logits, view_mask)
        view_summary = ops.squeeze(ops.matmul(ops.expand_dims(beta, 2), view), 2)
        return ops.matmul(alpha, pattern), view_summary, affinity

    def get_config(self) -> dict[str, Any]:
        own = ("size", "max_pattern", "max_view", "mode")
        return super().get_config() | {name: getattr(self, name) for name in own}


def _attend(affinity: Tensor, kernel: Tensor, vector: Tensor) -> Tensor:
    *rows, columns = ops.shape(affinity)
    hidden = ops.tanh(ops.matmul(ops.reshape(affinity, (-1, columns)), kernel))
    return ops.reshape(ops.matmul(hidden, vector), rows)
