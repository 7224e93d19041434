"""Batches of packed rows, each with the words that its softmax runs over."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kbqa.commonsense.likelihood import ROW_TOKENS, row_of
from kbqa.commonsense.prompts import Example
from kbqa.store.arrays import Floats

_RANK_OFFSET = 100


def word_chances(examples: Sequence[Example], vocabulary_size: int, wanted: int) -> Floats:
    """Each word's chance to be among a batch's candidates, which are about `wanted`.

    The whole vocabulary would cost as much as all the layers. Half of the draw follows the tails,
    and half the tokenizer, whose commonest words come first.
    """
    if not 0 < wanted < vocabulary_size:
        return np.ones(vocabulary_size)
    tokens = [token for example in examples for token in example.tail]
    in_tails = np.sqrt(np.bincount(tokens, minlength=vocabulary_size))
    in_general = 1 / (np.arange(vocabulary_size) + _RANK_OFFSET)
    return np.minimum(1, wanted / 2 * (in_tails / in_tails.sum() + in_general / in_general.sum()))


def batch_of(runs: Sequence[Sequence[Example]], chances: Floats, seed: int) -> dict[str, Any]:
    tokens, positions = np.zeros((2, len(runs), ROW_TOKENS), np.int32)
    visible = np.zeros((len(runs), ROW_TOKENS, ROW_TOKENS), np.float32)
    targets = []
    for number, (tree, own) in enumerate(map(row_of, runs)):
        size = len(tree)
        tokens[number, :size], positions[number, :size] = tree.tokens, tree.positions()
        visible[number, :size, :size] = tree.visible()
        targets += [(number * ROW_TOKENS + target.node, target.token) for target in own]
    nodes, words = np.array(targets).T
    predicting, places = np.unique(nodes, return_inverse=True)

    chances = chances.copy()
    chances[words] = chances[tokens[tokens < len(chances)]] = 1
    candidates = np.flatnonzero(np.random.default_rng(seed).random(len(chances)) < chances)
    return {
        "tokens": tokens.ravel(),
        "positions": positions.ravel(),
        "visible": visible,
        "predicting": predicting.astype(np.int32),
        "candidates": candidates.astype(np.int32),
        # A drawn word stands for 1 / chance of its kind, so the softmax's sum is right on average.
        "stands_for": -np.log(chances[candidates]).astype(np.float32),
        "targets": (places * len(candidates) + candidates.searchsorted(words)).astype(np.int32),
    }
