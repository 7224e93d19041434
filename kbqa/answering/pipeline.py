"""What every KB's way from a question to ranked readings shares: linking and M-HMN's search."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

from kbqa.answering.reading import Analysis, Reading
from kbqa.chains.search import Chain, Search
from kbqa.corrections.storing import Correction, Corrections
from kbqa.linking.layout import Layout
from kbqa.linking.linked import Linked, Linking
from kbqa.linking.mentions import Linker
from kbqa.linking.style import Style
from kbqa.mhmn.chooser.choosing import Chooser, open_chooser
from kbqa.mhmn.matcher import Matcher
from kbqa.query.tree import Query
from kbqa.store.index import Index

DEFAULT_MIN_CONFIDENCE = 0.7
TAUGHT_CONFIDENCE = 0.99


class Pipeline(ABC):
    teaches_queries: bool  # its corrections hold a whole query, and not only a path

    def __init__(
        self, index: Index, matcher: Matcher, corrections: Corrections, style: Style
    ) -> None:
        self.index, self.matcher, self.corrections = index, matcher, corrections
        self.layout, self.linking = Layout(index, style), Linking(index, matcher, style)
        self.reranks = True
        self._own_linker: Linker | None = None

    def latest(self) -> "Pipeline":
        """A database or an endpoint gets a new pipeline whenever it is read again."""
        return self

    def knowing(self, text: str) -> "Pipeline":
        """The pipeline in whose index the question's names are."""
        return self

    @cached_property
    def chooser(self) -> Chooser | None:
        return open_chooser(self.matcher)

    def ablated(self, reranks: bool, prominence: bool) -> Self:
        """For measuring. Without `reranks`, the linker's first candidate is M-HMN's subject."""
        other, style = copy(self), self.layout.style
        other.reranks = reranks
        if not prominence:
            weights = {**style.weights, "prominence": 0.0}
            other.layout = Layout(self.index, replace(style, weights=weights))
        return other

    def linked_by(self, linker: Linker | None) -> Self:
        other = copy(self)
        other._own_linker = linker
        return other

    def taught_only(self, *corrections: Correction) -> Self:
        """With these corrections in place of the stored ones."""
        other = copy(self)
        other.corrections = Corrections()
        for correction in corrections:
            other.corrections.add(correction)
        return other

    def fits_slots(self, correction: Correction, text: str) -> bool:
        """For a question in the correction's wording. A path's one slot takes any name."""
        return True

    def link(self, text: str) -> Linked:
        return self.linking.link(text, self._own_linker)

    def search(self, linked: Linked, exhaustive: bool = False) -> Search:
        return Search(linked, self.linking, self.layout, self.matcher, self.reranks, exhaustive)

    @abstractmethod
    def analyse(self, text: str, persistent: bool = False) -> Analysis:
        """With `persistent`, further readings follow until one has an answer."""

    @abstractmethod
    def reading_of(self, chain: Chain, linked: Linked, confidence: float) -> Reading | None:
        """None for a chain that is no query over this KB."""

    @abstractmethod
    def reading_for(self, query: Query) -> Reading:
        """Run a query that the caller wrote."""

    def far_readings(self, text: str) -> Iterator[Reading]:
        """Unlikely readings that are no chains, among which teaching looks for an answer."""
        return iter(())
