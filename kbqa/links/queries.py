"""Triples with one side left open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.links.edges import Edges
from kbqa.links.phrases import UNSEEN, Phrases
from kbqa.store.arrays import Ints


class Query(NamedTuple):
    """Both phrases are keys. With `inverse`, `given` is the object and a subject is wanted."""

    given: str
    relation: str
    inverse: bool


class Queries(NamedTuple):
    """A batch, with its phrases' numbers."""

    texts: Sequence[Query]
    given: Ints
    steps: Ints  # negative for an unseen relation; odd for an inverse query
    hidden: Ints  # in training, the answer, whose own triple must not serve as evidence
    unlinked: np.ndarray  # marks those whose other triples with the answer are hidden too

    @classmethod
    def of(cls, texts: Sequence[Query], mentions: Phrases, relations: Phrases) -> "Queries":
        given = mentions.find(query.given for query in texts)
        steps = 2 * relations.find(query.relation for query in texts)
        steps += np.array([query.inverse for query in texts], np.int64)
        return cls(texts, given, steps, np.full(len(texts), UNSEEN), np.zeros(len(texts), bool))

    def hides(self, owners: Ints, starts: Ints, steps: Ints, ends: Ints) -> np.ndarray:
        """Marks the edges that their queries must not see."""
        given, answers = self.given[owners], self.hidden[owners]
        asked, unlinked = self.steps[owners], self.unlinked[owners]
        forwards = (starts == given) & (ends == answers) & (unlinked | (steps == asked))
        return forwards | (starts == answers) & (ends == given) & (unlinked | (steps == asked ^ 1))

    def hidden_edges(self, edges: Edges) -> tuple[Ints, Ints]:
        """The steps of those that lead from a given mention to its answer, and whose each is."""
        hiding = np.flatnonzero(self.hidden != UNSEEN)
        steps, which = edges.between(self.given[hiding], self.hidden[hiding])
        owners = hiding[which]
        are_hidden = self.hides(owners, self.given[owners], steps, self.hidden[owners])
        return steps[are_hidden], owners[are_hidden]

    def first(self, count: int) -> "Queries":
        return Queries(self.texts[:count], *(array[:count] for array in self[1:]))
