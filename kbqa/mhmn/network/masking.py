"""Reductions that ignore padding. A mask holds 1.0 for a token and 0.0 for padding."""

from typing import Any

from keras import ops

Tensor = Any
FAR_BELOW = -1e4


def masked_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    return ops.softmax(logits + (1 - mask) * FAR_BELOW, axis=-1)


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """[..., tokens, size] to [..., size]."""
    weights = ops.expand_dims(mask, -1)
    return ops.sum(states * weights, axis=-2) / ops.maximum(ops.sum(weights, axis=-2), 1.0)


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    return ops.max(states + ops.expand_dims(1 - mask, -1) * FAR_BELOW, axis=-2)


def unit(vectors: Tensor) -> Tensor:
    return vectors * ops.rsqrt(ops.sum(vectors * vectors, axis=-1, keepdims=True) + 1e-8)
