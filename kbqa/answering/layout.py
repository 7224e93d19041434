"""What a KB's schema offers a question: its header words, its types and their relations."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from kbqa.linking.header_words import HeaderWords, content_stems
from kbqa.mhmn.views import StepViews, relation_step, spoken
from kbqa.store.arrays import Ints, distinct
from kbqa.store.index import Index
from kbqa.store.schema import ORDERED_KINDS

SAMPLE_SIZE = 1000
_GENERIC_TYPES = ("item", "row", "record")  # what the readers call a row of unknown kind
_TIME_OR_AMOUNT = re.compile(
    r"\d|day|week|month|year|ly\b|night|morning|spring|summer|autumn|fall|winter"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)",
    re.IGNORECASE,
)
_FEW_RELATIONS = 40
_AMOUNT = re.compile(r"^(?:about|approx\.?|over|under|up to|c\.|[~<>])? ?\d", re.IGNORECASE)


def sample(nodes: Ints) -> Ints:
    """Enough of a set to tell which relations leave it."""
    return nodes[:: 1 + len(nodes) // SAMPLE_SIZE]


def among(nodes: Ints, ordered: Ints) -> np.ndarray:
    """Marks the nodes that are in the sorted array."""
    if not len(ordered):
        return np.zeros(len(nodes), bool)
    return ordered[np.minimum(ordered.searchsorted(nodes), len(ordered) - 1)] == nodes


class Layout:
    """Freebase's schema spans most of English, so its words are no evidence and are left out."""

    def __init__(self, index: Index, is_english: Callable[[str], bool]) -> None:
        self.index = index
        own = [] if index.is_freebase else list(enumerate(index.relations))
        self.header_stems = {
            number: content_stems(spoken(r.label, r.kind == "link")) for number, r in own
        }
        self.type_stems = [] if index.is_freebase else [content_stems(t) for t in index.types]
        labels = [*(relation.label for _, relation in own), *(index.types if own else ())]
        self.words = HeaderWords(labels, is_english, index.names.words.__contains__)
        self.stems = self.words.stems
        self.ordered = [number for number, relation in own if relation.kind in ORDERED_KINDS]
        self.flags = [number for number, relation in own if relation.kind == "flag"]
        # Tables that share a header are still separate; a graph's classes overlap.
        self.is_tabular = all(
            "row_type" in source["details"] for source in index.manifest["sources"]
        )
        self.views = cache(self._views)
        self.usual_relations = cache(self._usual_relations)
        self._mostly = cache(self._mostly_matches)
        self.companions = cache(self._companions)
        self.subject_types = cache(self._subject_types)

    def named_types(self, stems: Sequence[str]) -> dict[int, list[int]]:
        """The types whose label the question holds, and the positions of its words."""
        return {
            type_id: [i for i, said in enumerate(stems) if said in wanted]
            for type_id, wanted in enumerate(self.type_stems)
            if wanted and wanted.issubset(stems)
        }

    def _views(self, relation: int, inverse: bool, row_type: int) -> StepViews:
        described = self.index.relations[relation]
        label = self.index.types[row_type] if row_type >= 0 else described.subject_type
        return relation_step(described, inverse, "" if label in _GENERIC_TYPES else label)

    def _usual_relations(self, type_id: int, inverse: bool) -> list[int]:
        """Those that others of the type have, so that an empty cell can be told as such."""
        index = self.index
        members = index.members(type_id)
        return index.relations_of(members if self.is_tabular else sample(members), inverse)

    def _companions(self, relation: int) -> list[int]:
        """Without types, nodes that share a relation are taken to be of a kind."""
        relations = self.index.relations_of(sample(self.index.subjects_of(relation)))
        return relations if len(relations) <= _FEW_RELATIONS else []

    def is_unnamed(self, nodes: Ints) -> bool:
        """Such as blank nodes, which only stand between two facts. Freebase's are not judged."""
        return (
            bool(len(nodes)) and not self.index.is_freebase and not self.index.has_label(nodes[0])
        )

    def holds_amounts(self, relation: int) -> bool:
        """Whether a text column mostly holds such values as "30-165" or "about 40"."""
        return self._mostly(relation, _AMOUNT)

    def holds_times_or_amounts(self, relation: int) -> bool:
        return self._mostly(relation, _TIME_OR_AMOUNT)

    def _mostly_matches(self, relation: int, pattern: re.Pattern[str]) -> bool:
        values = self.index.follow(sample(self.index.subjects_of(relation)), relation)[:50]
        matches = [bool(pattern.search(self.index.key(value))) for value in values.tolist()]
        return 2 * sum(matches) > len(matches)

    def _subject_types(self, relation: int) -> list[int]:
        return distinct(self.index.main_types[self.index.subjects_of(relation)]).tolist()
