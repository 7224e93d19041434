"""How a question's words resemble the names of a KB's types, relations and categories."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from kbqa.english.lexicon import stem
from kbqa.english.words import identifier_words
from kbqa.linking.header_words import content_stems
from kbqa.linking.question import Question
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.store.arrays import Floats

_LONGEST_NAME = 8
_VOWELS = frozenset("aeiou")


class Resemblance(NamedTuple):
    """Each is [question word, name], from 0 to 1."""

    shares_word: Floats
    covered: Floats  # the share of the name that the question says, where the word is of it
    verbatim: Floats
    spelled_alike: Floats
    means_alike: Floats


def word_vectors(model: ModelFolder) -> Callable[[str], Floats]:
    @lru_cache(maxsize=20_000)
    def vector(word: str) -> Floats:
        mean = model.word_vectors(model.vocabulary.word_ids(word)).mean(0)
        return mean / np.linalg.norm(mean)

    return vector


@lru_cache(maxsize=100_000)
def _shortens(short: str, word: str) -> bool:
    """As "amt" does "amount", and "apps" does "applications"."""
    if not 2 <= len(short) <= min(5, len(word) - 2) or short[0] != word[0]:
        return False
    if len(short) > 3 and short[-1] == "s" and word.startswith(short[:-1]):
        return True
    letters = iter(word)
    return _VOWELS.isdisjoint(short[1:]) and all(letter in letters for letter in short)


class Names:
    """Names that are compared with many questions."""

    def __init__(self, names: Sequence[str], vector: Callable[[str], Floats]) -> None:
        self._vector = vector
        spelled = [identifier_words(name).split()[:_LONGEST_NAME] or ["blank"] for name in names]
        self._words = sorted({word for words in spelled for word in words})
        numbers = {word: number for number, word in enumerate(self._words)}
        self._stems = np.array([stem(word) for word in self._words])
        self._by_letter: dict[str, list[int]] = {}
        for word, number in numbers.items():
            self._by_letter.setdefault(word[0], []).append(number)
        self._vectors = np.array([vector(word) for word in self._words])
        self._lengths = np.array([len(words) for words in spelled])
        self._initials = [
            {"".join(word[0] for word in words[:end]) for end in range(2, len(words) + 1)}
            for words in spelled
        ]
        width = self._lengths.max()
        self._table = np.zeros((len(names), width), np.int32)
        self._telling = np.zeros((len(names), width), np.float32)
        for row, words in enumerate(spelled):
            telling = content_stems(" ".join(words))
            self._table[row, : len(words)] = [numbers[word] for word in words]
            self._telling[row, : len(words)] = [stem(word) in telling for word in words]

    def compare(self, question: Question) -> Resemblance:
        words, table, telling = question.words, self._table, self._telling
        same = np.array(question.stems)[:, None] == self._stems
        same |= np.array([stem(word) for word in words])[:, None] == self._stems
        cells = same[:, table] * telling
        shares_word = cells.max(2)
        covered = cells.max(0).sum(1) / np.maximum(telling.sum(1), 1)

        count, width = len(words), table.shape[1]
        following = np.pad(same, ((0, width), (0, 0)))
        starts = np.ones((count, len(table)), bool)
        for place in range(width):
            starts &= following[place : place + count, table[:, place]] | (place >= self._lengths)
        verbatim = np.zeros((count + width, len(table)), bool)
        for place in range(width):
            verbatim[place : place + count] |= starts & (place < self._lengths)

        near = process.cdist(words, self._words, scorer=OSA.normalized_similarity) >= 0.75
        common = process.cdist(words, self._words, scorer=Prefix.similarity)
        shorter = np.minimum.outer(list(map(len, words)), list(map(len, self._words)))
        near |= (common >= 5) | ((common == shorter) & (shorter >= 3))
        near |= np.array([[len(w) > 3 and w in own for own in self._words] for w in words])
        for row, word in enumerate(words):
            for place in self._by_letter.get(word[0], ()):
                own = self._words[place]
                near[row, place] |= _shortens(own, word) or _shortens(word, own)
        initials = np.array([[word in own for own in self._initials] for word in words])
        cosines = np.array([self._vector(word) for word in words]) @ self._vectors.T
        content = np.array(question.is_content, np.float32)[:, None]
        return Resemblance(
            shares_word,
            shares_word * covered,
            verbatim[:count].astype(np.float32),
            np.maximum((near[:, table] * telling).max(2), initials) * content,
            np.clip((cosines[:, table] * telling).max(2) * 1.6 - 0.25, 0, 1),
        )
