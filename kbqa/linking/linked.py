"""A question with the names, values and numbers found in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbqa.catalog.schema import ANYTHING, Catalog
from kbqa.english.quantities import Quantity, find_quantities
from kbqa.linking.header_words import HeaderWords
from kbqa.linking.linker import NameLinker
from kbqa.linking.mentions import Linker, Mention
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question
from kbqa.linking.style import Style
from kbqa.mhmn.chooser.phrasebook import Phrasebook
from kbqa.mhmn.matcher import Matcher
from kbqa.query.tree import Step
from kbqa.store.index import Index

TOP_K = 400  # candidates that are re-ranked
_BEARERS_READ = 24
_HOLDERS_READ = 200


@dataclass(frozen=True)
class Linked:
    question: Question
    mentions: tuple[Mention, ...]  # best first
    quantities: tuple[tuple[Span, Quantity], ...]


class Linking:
    """The first stage: from a question's text to what it names."""

    def __init__(
        self, index: Index, matcher: Matcher, style: Style, phrasebook: Phrasebook | None = None
    ) -> None:
        labels = _labels(index) if style.reads_schema else []
        self._date_order, self._tagger = index.manifest["date_order"], matcher.tags
        self.words = HeaderWords(labels, matcher.vocabulary.knows, index.names.words.__contains__)
        is_english = matcher.vocabulary.knows
        self.names = NameLinker(index, style, self.words.stems, is_english, phrasebook)

    def link(self, text: str, own_linker: Linker | None = None) -> Linked:
        question = Question(text, self._tagger, self.words)
        if own_linker is None:
            mentions = self.names.mentions(question)
        else:
            mentions = self.names.given(question, own_linker.link(text, TOP_K))
        found = find_quantities(text, self._date_order)
        quantities = [(span, q) for q in found if (span := question.span_at(q.start, q.end))]
        return Linked(question, tuple(mentions), tuple(quantities))


def _labels(index: Index) -> list[str]:
    tables = [source["details"] for source in index.manifest["sources"]]
    names = [header for details in tables for header in details.get("name_columns", ())]
    return [*(relation.label for relation in index.relations), *index.types, *names]


class Holding(NamedTuple):
    """Where a node stands in the catalog."""

    type: str  # empty for a value
    held_by: frozenset[Step]  # the relations that lead to it
    has: frozenset[Step]


def holdings(index: Index, catalog: Catalog) -> Callable[[int], Holding]:
    def steps(owner: str, relation: int) -> set[Step]:
        key = index.relations[relation].key
        owners = (owner,) if catalog.types[owner].is_table else (owner, ANYTHING)
        return {step for name in owners if catalog.has(step := Step(name, key))}

    @lru_cache(maxsize=20_000)
    def holding(node: int) -> Holding:
        one, kind = np.array([node]), catalog.type_of(node)
        held_by: set[Step] = set()
        for relation in index.relations_of(one, inverse=True):
            holders = index.follow(one, relation, inverse=True)
            holders = np.append(holders[:: 1 + len(holders) // _HOLDERS_READ], holders[-1])
            firsts = np.unique(catalog.node_types[holders], return_index=True)[1]
            for holder in holders[firsts].tolist():
                held_by |= steps(catalog.type_of(holder), relation)
        has = {s for r in (index.relations_of(one) if kind else ()) for s in steps(kind, r)}
        return Holding(kind, frozenset(held_by), frozenset(has))

    return holding


def bearers(mention: Mention) -> list[int]:
    return mention.nodes[:_BEARERS_READ].tolist()
