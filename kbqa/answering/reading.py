"""A reading: one interpretation of a question, as a small typed query."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kbqa.linking.mentions import Mention
from kbqa.linking.patterns import Span
from kbqa.mhmn.matcher import PathScore
from kbqa.mhmn.views import PathViews
from kbqa.store.arrays import Ints

AnchorKind = Literal["entity", "value", "type", "comparison", "extreme", "flag", "choice"]
Operation = Literal["list", "count", "sum", "average", "verify"]


class Step(NamedTuple):
    relation: int
    inverse: bool = False
    end_type: int = -1  # keeps only the members of this type


@dataclass(eq=False)
class Anchor:
    """Where a path starts. A comparison, an extreme or a flag starts from `relation`'s values."""

    kind: AnchorKind
    span: Span | None  # what the placeholder replaces
    nodes: Ints
    explains: frozenset[int]  # positions of words
    features: dict[str, float] = field(default_factory=dict)
    mention: Mention | None = None
    relation: int = -1
    wording: str = ""  # a type's label, or a condition such as "over 400"
    largest: bool = False  # for an extreme
    scale: Sequence[str] = ()  # nouns for what its degree word compares, such as "height"
    rival: Ints | None = None  # the entity whose value a comparison is with


class Filter(NamedTuple):
    """Keeps, after `level` steps of the main path, the nodes that its own steps lead to."""

    anchor: Anchor
    steps: tuple[Step, ...]
    level: int
    score: float | None = None


class Outcome(NamedTuple):
    levels: list[Ints]  # the nodes that are left after each step
    label: str | None = None  # a count, a total, or yes or no
    unrecorded: bool = False  # the path stopped at a cell that is empty

    @property
    def is_empty(self) -> bool:
        return self.label is None and not len(self.levels[-1])


@dataclass(eq=False)
class Reading:
    anchor: Anchor
    steps: tuple[Step, ...]
    views: PathViews
    path_score: PathScore
    filters: tuple[Filter, ...] = ()
    named_types: frozenset[int] = frozenset()  # those of the question that the path passes
    operation: Operation = "list"
    taught: bool = False
    features: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    outcome: Outcome = field(default_factory=lambda: Outcome([]))

    @property
    def anchors(self) -> list[Anchor]:
        return [self.anchor, *(condition.anchor for condition in self.filters)]

    @property
    def all_steps(self) -> list[Step]:
        return [*self.steps, *(step for condition in self.filters for step in condition.steps)]
