"""What the network learns from, and the sources that make it."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from random import Random
from typing import Any, Self

from kbqa.errors import KBQAError
from kbqa.linking.patterns import Pattern, Span, pattern_of
from kbqa.mhmn.views import PathViews

# For a gold Freebase relation, the others that the network has scored highest in its place.
Mistakes = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Example:
    pattern: Pattern
    gold: Sequence[PathViews]  # empty where the answer is "none of these"
    wrong: Sequence[PathViews]
    words: Sequence[str] = ()  # for the tagger: the whole question, and where its names stand
    mentions: Sequence[Span] = ()
    weight: float = 1.0
    none_weight: float = 0.1  # how surely the wrong paths alone deserve "none of these"


class Source:
    """Questions from one file. Negatives are drawn afresh for each epoch."""

    name: str
    questions: list[Any]

    @property
    def size(self) -> int:
        return len(self.questions)

    def hold_out(self) -> Self:
        """Give up every tenth question, as a source to validate on."""
        if self.size < 2:
            raise KBQAError(f"{self.name} has too few questions to hold any out. Give --valid.")
        held = copy(self)
        held.questions = self.questions[::10]
        self.questions = [question for i, question in enumerate(self.questions) if i % 10]
        return held

    def training_examples(self, rng: Random, mistakes: Mistakes) -> list[Example]:
        raise NotImplementedError

    def validation_examples(self) -> list[Example]:
        raise NotImplementedError

    def gold_freebase_keys(self) -> Iterable[str]:
        """With repeats. The network keeps a memory of the relations that come up often."""
        return ()


def at_most(items: Sequence[PathViews], count: int, rng: Random) -> list[PathViews]:
    return list(items) if len(items) <= count else rng.sample(items, count)


def misplaced_pattern(
    words: Sequence[str], mentions: Sequence[Span], rng: Random
) -> Pattern | None:
    """A pattern whose placeholder misses every mention, as a wrong link's does."""
    start = rng.randrange(len(words))
    end = min(len(words), start + rng.choice((1, 1, 2)))
    if any(start < taken_end and taken_start < end for taken_start, taken_end in mentions):
        return None
    return pattern_of(words, (start, end))
