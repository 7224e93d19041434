"""COMET's network: GPT-2 over rows of token trees, with the loss on the tails alone."""

from typing import Any

import keras
import numpy as np
from keras import ops

from kbqa.commonsense.base import Weights
from kbqa.commonsense.gpt import GELU_A, GELU_B, NORM_EPSILON, RELATION_TOKENS, depth_of
from kbqa.commonsense.likelihood import ROW_TOKENS
from kbqa.commonsense.training.settings import CommonsenseSettings
from kbqa.mhmn.network.masking import FAR_BELOW, Tensor

_ADAPTED = (".c_attn.weight", ".c_proj.weight", ".c_fc.weight")


class Comet(keras.Model):
    """Takes a batch from `batches.py`, and gives logits [predicting nodes, candidate words].

    KerasHub's own LoRA adds the adapter to the kernel, and so computes the kernel's whole
    gradient. Kept apart, as here, it saves a third of the multiplications.
    """

    def __init__(self, start: Weights, heads: int, settings: CommonsenseSettings) -> None:
        super().__init__()
        self._heads, self._depth = heads, depth_of(start)
        self.drop = keras.layers.Dropout(settings.dropout)
        adapter = _grown_adapter(start, settings) if settings.tune == "lora" else {}
        self.parts: dict[str, Any] = {}
        for name, value in ({**start, **adapter} if adapter else _merged(start)).items():
            is_trained = settings.tune == "all" or name in adapter or name == RELATION_TOKENS
            self.parts[name] = self.add_weight(value.shape, "zeros", trainable=is_trained)
            self.parts[name].assign(value)
        self.built = True

    def arrays(self, trainable: bool) -> Weights:
        return {name: v.numpy() for name, v in self.parts.items() if v.trainable == trainable}

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        places = ops.take(self.parts["wpe.weight"], batch["positions"], 0)
        rows = self.drop(self._embedded(batch["tokens"]) + places, training=training)
        hidden = ops.expand_dims((1 - batch["visible"]) * FAR_BELOW, 1)
        for layer in range(self._depth):
            at = f"h.{layer}."
            projected = self._dense(self._norm(rows, at + "ln_1"), at + "attn.c_attn")
            attended = self._dense(self._attend(projected, hidden), at + "attn.c_proj")
            rows = rows + self.drop(attended, training=training)
            if layer == self._depth - 1:  # nothing reads the other nodes after this
                rows = ops.take(rows, batch["predicting"], 0)
            wide = self._dense(self._norm(rows, at + "ln_2"), at + "mlp.c_fc")
            wide = wide * ops.sigmoid(wide * (GELU_A + GELU_B * ops.square(wide)))
            rows = rows + self.drop(self._dense(wide, at + "mlp.c_proj"), training=training)
        candidates = ops.take(self.parts["wte.weight"], batch["candidates"], 0)
        return ops.matmul(self._norm(rows, "ln_f"), ops.transpose(candidates)) + batch["stands_for"]

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        return -ops.mean(ops.take(ops.reshape(ops.log_softmax(y_pred), (-1,)), x["targets"], 0))

    def _embedded(self, tokens: Tensor) -> Tensor:
        words = self.parts["wte.weight"]
        vectors = ops.take(words, ops.minimum(tokens, words.shape[0] - 1), 0)
        if RELATION_TOKENS not in self.parts:
            return vectors
        past = tokens - words.shape[0]
        learned = ops.take(self.parts[RELATION_TOKENS], ops.maximum(past, 0), 0)
        return ops.where(ops.expand_dims(past >= 0, -1), learned, vectors)

    def _attend(self, projected: Tensor, hidden: Tensor) -> Tensor:
        width = projected.shape[-1] // 3 // self._heads
        parts = ops.reshape(projected, (-1, ROW_TOKENS, 3, self._heads, width))
        query, key, value = ops.unstack(ops.transpose(parts, (2, 0, 3, 1, 4)), 3)
        shares = ops.softmax(ops.matmul(query * width**-0.5, ops.swapaxes(key, 2, 3)) + hidden)
        return ops.reshape(ops.swapaxes(ops.matmul(shares, value), 1, 2), (-1, self._heads * width))

    def _dense(self, rows: Tensor, name: str) -> Tensor:
        parts = self.parts
        result = ops.matmul(rows, parts[f"{name}.weight"]) + parts[f"{name}.bias"]
        if f"{name}.down" not in parts:
            return result
        return result + ops.matmul(ops.matmul(rows, parts[f"{name}.down"]), parts[f"{name}.up"])

    def _norm(self, rows: Tensor, name: str) -> Tensor:
        scale, shift = self.parts[f"{name}.weight"], self.parts[f"{name}.bias"]
        return ops.layer_normalization(rows, scale, shift, epsilon=NORM_EPSILON)


def _grown_adapter(start: Weights, settings: CommonsenseSettings) -> Weights:
    """The start's own, if it has one, and more ranks that change nothing until they are trained."""
    rng, adapter = np.random.default_rng(settings.seed), {}
    for name, kernel in start.items():
        if name.endswith(_ADAPTED):
            layer, (height, width) = name.removesuffix(".weight"), kernel.shape
            down = start.get(f"{layer}.down", np.zeros((height, 0)))
            up = start.get(f"{layer}.up", np.zeros((0, width)))
            added = rng.normal(0, height**-0.5, (height, settings.rank - len(up)))
            adapter[f"{layer}.down"] = np.hstack([down, added], dtype=np.float32)
            adapter[f"{layer}.up"] = np.vstack(
                [up, np.zeros((added.shape[1], width))], dtype=np.float32
            )
    return adapter


def _merged(start: Weights) -> Weights:
    """With its adapter, if it has one, added into the kernels."""
    weights = dict(start)
    for layer in (name.removesuffix(".down") for name in start if name.endswith(".down")):
        change = weights.pop(f"{layer}.down") @ weights.pop(f"{layer}.up")
        weights[f"{layer}.weight"] = start[f"{layer}.weight"] + change
    return weights
