"""Triples with one side left open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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

    @classmethod
    def of(cls, texts: Sequence[Query], mentions: Phrases, relations: Phrases) -> "Queries":
        given = mentions.find(query.given for query in texts)
        steps = 2 * relations.find(query.relation for query in texts)
        steps += np.array([query.inverse for query in texts], np.int64)
        return cls(texts, given, steps, np.full(len(texts), UNSEEN))
