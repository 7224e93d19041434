"""What a linker finds, and the protocol for a linker of one's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from kbqa.linking.patterns import Span
from kbqa.store.arrays import Ints

Fit = Literal["exact", "inflected", "partial", "near"]


class Candidate(NamedTuple):
    """An entity that a question may name. `span` indexes its characters; `score` is in 0..1."""

    id: str
    span: tuple[int, int]
    score: float


class Linker(Protocol):
    def link(self, question: str, limit: int) -> Sequence[Candidate]:
        """At most `limit` candidates, best first."""


@dataclass(eq=False)
class Mention:
    """Words of the question, and the nodes that bear the name they match."""

    span: Span
    name: str
    fit: Fit
    nodes: Ints  # those with most facts first
    is_alias: np.ndarray
    features: dict[str, float]
    score: float = 0.0


def overlap(one: Span, other: Span) -> bool:
    """An empty span stands for the word after it."""
    return one[0] < max(other[1], other[0] + 1) and other[0] < max(one[1], one[0] + 1)
