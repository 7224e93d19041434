"""How near a question's words come to a reading's headers, and to the values under them."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from kbqa.answering.layout import Layout, sample
from kbqa.answering.reading import Reading
from kbqa.english.words import name_key
from kbqa.mhmn.matcher import Matcher
from kbqa.store.arrays import Floats

_VALUES_READ = 6
# What the answers to these words look like.
_EXEMPLARS = {
    "who": ("john miller", "maria santos", "wei chen", "amina yusuf", "acme ltd"),
    "where": ("london", "ohio", "kenya", "north campus", "mill street", "riverside"),
}


class Paraphrases:
    """Cosines from the view encoder, which training leaves as it was."""

    def __init__(self, layout: Layout, matcher: Matcher) -> None:
        self._layout, self._meaning = layout, matcher.meaning
        self._values = cache(self._values_meaning)
        self._exemplar = cache(lambda word: self._mean(_EXEMPLARS[word]))

    def headers(self, reading: Reading) -> list[str]:
        views = self._layout.views
        return [views(step.relation, step.inverse, -1).name for step in reading.all_steps]

    def nearness(self, words: Iterable[str], texts: Iterable[str]) -> float:
        """The greatest cosine between one of the words and one of the texts."""
        meanings = [self._meaning(word) for word in words]
        return max(
            (float(m @ self._meaning(text)) for text in texts for m in meanings), default=0.0
        )

    def value_nearness(self, words: Iterable[str], relation: int, inverse: bool) -> float:
        """As near as "colour" is to "red" and "green", whatever their header."""
        values = self._values(relation, inverse)
        return max((float(self._meaning(word) @ values) for word in words), default=0.0)

    def suits(self, question_word: str, relation: int, inverse: bool) -> float:
        """How much more the values look like answers to "who" than to "where", or the reverse."""
        lean = float(
            (self._exemplar("who") - self._exemplar("where")) @ self._values(relation, inverse)
        )
        return {"who": lean, "where": -lean}.get(question_word, 0.0)

    def _values_meaning(self, relation: int, inverse: bool) -> Floats:
        index = self._layout.index
        nodes = sample(index.subjects_of(relation))
        nodes = nodes if inverse else index.follow(nodes, relation)
        nodes = nodes[:: max(1, len(nodes) // _VALUES_READ)][:_VALUES_READ]
        return self._mean([name_key(index.label(node)[:60]) for node in nodes] or [""])

    def _mean(self, texts: Iterable[str]) -> Floats:
        total = np.sum([self._meaning(text) for text in texts], 0)
        return total / np.linalg.norm(total)
