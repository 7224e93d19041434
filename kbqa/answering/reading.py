"""A reading is a query that was run, with how sure kbqa is of it. An analysis ranks them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from kbqa.chains.search import Search
from kbqa.decision.doubts import Doubt
from kbqa.engines.lookup import Facts
from kbqa.linking.linked import Linked
from kbqa.query.outline import Outline
from kbqa.query.tree import Query
from kbqa.result import Answer, Table

if TYPE_CHECKING:
    from kbqa.answering.pipeline import Pipeline


class Outcome(Protocol):
    """What running a query gave."""

    @property
    def is_empty(self) -> bool: ...

    @property
    def content(self) -> Hashable:
        """Equal for two queries that give the same answer."""

    def is_unrecorded(self) -> bool:
        """Of an empty one: the rows were found, and their cells are blank."""

    def answers(self, limit: int) -> list[Answer]: ...

    def total(self) -> int:
        """Of the answers."""

    def table(self) -> Table: ...

    def facts(self) -> Facts: ...


@dataclass(frozen=True, eq=False)
class Reading:
    query: Query
    words: str  # the query in plain English
    outline: Outline
    outcome: Outcome
    confidence: float
    doubt: Doubt | None = None  # holds its confidence down
    assumptions: tuple[str, ...] = ()
    names_unknown: bool = False

    @property
    def has_answer(self) -> bool:
        """A count of what the KB has never heard of is no answer."""
        return not (self.outcome.is_empty or self.names_unknown)


@dataclass(frozen=True)
class Analysis:
    linked: Linked
    search: Search | None  # M-HMN's, if it was asked
    readings: tuple[Reading, ...]  # best first
    worry: Doubt | None = None  # what a decline says if the best reading has no doubt of its own
    by: "Pipeline | None" = None  # whose index it refers to, if that may be a newer one
