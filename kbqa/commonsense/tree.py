"""Token sequences that share their beginnings, so that each shared token is computed once."""

from collections.abc import Iterable, Sequence

import numpy as np

ROOT = -1


class TokenTree:
    """A node sees itself and its ancestors, just as it would in a sequence of its own."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self._lines: list[tuple[int, ...]] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Iterable[int], parent: int = ROOT) -> list[int]:
        """Gives each token's node."""
        nodes = []
        for token in tokens:
            node = self._children.setdefault((parent, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self._lines.append((node,) if parent == ROOT else (*self._lines[parent], node))
            nodes.append(node)
            parent = node
        return nodes

    def lacking(self, tokens: Sequence[int]) -> int:
        """How many nodes it would take to add this sequence."""
        node = ROOT
        for position, token in enumerate(tokens):
            if (node, token) not in self._children:
                return len(tokens) - position
            node = self._children[node, token]
        return 0

    def line(self, node: int) -> list[int]:
        """The tokens from the root to this node."""
        return [self.tokens[ancestor] for ancestor in self._lines[node]]

    def positions(self, start: int = 0) -> list[int]:
        return [len(line) - 1 for line in self._lines[start:]]

    def visible(self, start: int = 0) -> np.ndarray:
        """[nodes from `start` on, all nodes]."""
        sees = np.zeros((len(self) - start, len(self)), bool)
        for row, line in zip(sees, self._lines[start:], strict=True):
            row[list(line)] = True
        return sees
