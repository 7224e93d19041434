"""What a KB's schema offers M-HMN: its header words, its types and their relations."""

from collections.abc import Sequence
from functools import cache

from kbqa.linking.header_words import content_stems
from kbqa.linking.style import Style
from kbqa.mhmn.views import StepViews, relation_step, spoken
from kbqa.store.arrays import Ints, distinct, sample
from kbqa.store.index import Index
from kbqa.store.schema import ORDERED_KINDS

_GENERIC_TYPES = ("item", "row", "record")  # what the readers call a row of unknown kind
_FEW_RELATIONS = 40


class Layout:
    def __init__(self, index: Index, style: Style) -> None:
        self.index, self.style = index, style
        own = list(enumerate(index.relations)) if style.reads_schema else []
        self.header_stems = {
            number: content_stems(spoken(r.label, r.kind == "link")) for number, r in own
        }
        self.type_stems = [content_stems(label) for label in index.types] if own else []
        self.measured = {number for number, r in own if r.kind in (*ORDERED_KINDS, "flag")}
        # Tables that share a header are still separate; a graph's classes overlap.
        self.is_tabular = all(
            "row_type" in source["details"] for source in index.manifest["sources"]
        )
        self.views = cache(self._views)
        self.usual_relations = cache(self._usual_relations)
        self.companions = cache(self._companions)
        self.subject_types = cache(self._subject_types)

    def named_types(self, stems: Sequence[str]) -> list[int]:
        """The types whose label the question holds."""
        return [t for t, wanted in enumerate(self.type_stems) if wanted and wanted.issubset(stems)]

    def main_type(self, nodes: Ints) -> int:
        """Of the first node, or -1."""
        return int(self.index.main_types[nodes[0]]) if len(nodes) and self.type_stems else -1

    def is_unnamed(self, nodes: Ints) -> bool:
        """Such as blank nodes, which only stand between two facts."""
        return bool(len(nodes)) and self.style.reads_schema and not self.index.has_label(nodes[0])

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

    def _subject_types(self, relation: int) -> list[int]:
        return distinct(self.index.main_types[self.index.subjects_of(relation)]).tolist()
