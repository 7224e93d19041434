"""The models that may guess where the KB has no answer. Neither replaces a stored one."""

from dataclasses import dataclass
from typing import Any, Protocol

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis
from kbqa.result import Result
from kbqa.store.index import Index


class Guesser(Protocol):
    def fill(
        self,
        result: Result,
        analysis: Analysis,
        pipeline: Pipeline,
        threshold: float,
        number: int | None,
    ) -> Result:
        """Guesses in place of a decline, or else `result`. `number` is the chosen reading."""


class Predictor(Guesser, Protocol):
    def attach(self, index: Index, name: str) -> None:
        """Compare the KB with what the model was trained on, and refuse another KB."""


class Generator(Guesser, Protocol):
    def load(self) -> None:
        """Read the weights now, and not at the first question that needs them."""

    def about(self, head: str) -> dict[str, Any]:
        """Tails for each relation that suits a phrase or an event. JSON-safe."""


@dataclass(frozen=True)
class Fallbacks:
    links: Predictor | None = None
    commonsense: Generator | None = None

    @property
    def guessers(self) -> list[Guesser]:
        """A guess from the KB's own facts comes first."""
        return [guesser for guesser in (self.links, self.commonsense) if guesser is not None]
