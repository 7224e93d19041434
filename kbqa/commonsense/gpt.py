"""GPT-2's forward pass in NumPy, over token trees with a key-value cache."""

from collections.abc import Sequence

import numpy as np

from kbqa.commonsense.base import Weights
from kbqa.commonsense.tree import TokenTree
from kbqa.store.arrays import Floats

NORM_EPSILON = 1e-5
RELATION_TOKENS = "relation_tokens"
# GPT-2's tanh form of GELU is x * sigmoid(x * (a + b * x * x)).
GELU_A, GELU_B = 1.5957691216, 0.0713548163


class CachedTree(TokenTree):
    """Keeps the keys and values of the nodes that have been read."""

    def __init__(self) -> None:
        super().__init__()
        self.read = 0
        self.memory: dict[int, Floats] = {}  # for each layer: [keys and values, head, node, width]


class GPT:
    """`weights` may hold a LoRA adapter's `down` and `up` beside each layer's `weight`.

    They are not merged, so that all adapters share one copy of the base.
    """

    def __init__(self, weights: Weights, heads: int) -> None:
        self._weights, self._heads = weights, heads
        self._depth = depth_of(weights)
        self._words = weights["wte.weight"]

    def read(self, trees: Sequence[CachedTree]) -> list[Floats]:
        """The states of each tree's nodes that had not been read."""
        tokens = np.array([token for tree in trees for token in tree.tokens[tree.read :]])
        positions = [position for tree in trees for position in tree.positions(tree.read)]
        bounds = np.cumsum([len(tree) - tree.read for tree in trees])[:-1]
        masks = [tree.visible(tree.read) for tree in trees]
        rows = self._embedded(tokens) + self._weights["wpe.weight"][positions]
        for layer in range(self._depth):
            at = f"h.{layer}."
            projected = self._dense(self._norm(rows, at + "ln_1"), at + "attn.c_attn")
            parts = zip(trees, np.split(projected, bounds), masks, strict=True)
            mixed = np.concatenate([self._attend(layer, *part) for part in parts])
            rows += self._dense(mixed, at + "attn.c_proj")
            wide = self._dense(self._norm(rows, at + "ln_2"), at + "mlp.c_fc")
            wide *= 0.5 + 0.5 * np.tanh(wide * (GELU_A / 2 + GELU_B / 2 * wide * wide))
            rows += self._dense(wide, at + "mlp.c_proj")
        for tree in trees:
            tree.read = len(tree)
        return np.split(self._norm(rows, "ln_f"), bounds)

    def next_tokens(self, states: Floats) -> Floats:
        """Log-probabilities [states, vocabulary]."""
        logits = states @ self._words.T
        logits -= logits.max(-1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(-1, keepdims=True))
        return logits

    def _embedded(self, tokens: np.ndarray) -> Floats:
        """Tokens past the vocabulary are the learned ones of relations."""
        is_learned = tokens >= len(self._words)
        vectors = self._words[np.where(is_learned, 0, tokens)]
        if is_learned.any():
            learned = tokens[is_learned] - len(self._words)
            vectors[is_learned] = self._weights[RELATION_TOKENS][learned]
        return vectors

    def _attend(self, layer: int, tree: CachedTree, projected: Floats, sees: np.ndarray) -> Floats:
        parts = projected.reshape(len(projected), 3, self._heads, -1).transpose(1, 2, 0, 3)
        earlier = [tree.memory[layer]] if tree.read else []
        keys, values = tree.memory[layer] = np.concatenate([*earlier, parts[1:]], 2)
        logits = np.where(sees, parts[0] @ keys.swapaxes(1, 2) * keys.shape[-1] ** -0.5, -np.inf)
        shares = np.exp(logits - logits.max(-1, keepdims=True))
        mixed = shares @ values / shares.sum(-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(len(projected), -1)

    def _dense(self, rows: Floats, name: str) -> Floats:
        weights = self._weights
        result = rows @ weights[f"{name}.weight"] + weights[f"{name}.bias"]
        if f"{name}.down" in weights:
            result += rows @ weights[f"{name}.down"] @ weights[f"{name}.up"]
        return result

    def _norm(self, rows: Floats, name: str) -> Floats:
        centred = rows - rows.mean(-1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(-1, keepdims=True) + NORM_EPSILON)
        return centred / spread * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def depth_of(weights: Weights) -> int:
    return sum(name.endswith("ln_1.weight") for name in weights)
