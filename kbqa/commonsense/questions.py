"""Reading a question as a head and a commonsense relation."""

import math
import tomllib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from kbqa.commonsense.relations import Relation
from kbqa.folders import resource
from kbqa.linking.lexicon import FUNCTION_WORDS, word_set
from kbqa.linking.patterns import Pattern, Span, pattern_of, written_pattern
from kbqa.linking.question import Question
from kbqa.matching.matcher import Matcher
from kbqa.matching.views import plain_step

MAX_HEAD_WORDS, MAX_FRAME_WORDS = 10, 12
_SPANS_ENCODED = 6
_ARTICLES = word_set("a an the some")
_NOT_FIRST = word_set(
    "a an the some to of for is are does do did can would you they we i someone somebody people "
    "who what when where why how if after before and or s t"
)
_NOT_LAST = _NOT_FIRST - word_set("you someone somebody people")
# Chosen on resources/commonsense/validation.tsv.
_WORDS_WEIGHT, _SCORER_WEIGHT = 0.5, 0.02
_EVEN_ODDS, _STEEPNESS = 0.75, 20.0


class Match(NamedTuple):
    span: Span
    relation: Relation
    confidence: float


class QuestionReader:
    """Each run of words is tried as the head, and the rest is the pattern.

    A pattern fits a relation by the relation scorer's logit, and by its likeness to the relation's
    nearest wording. Wordings that ask for particular facts compete too, and match nothing.
    """

    def __init__(self, relations: Sequence[Relation], matcher: Matcher) -> None:
        self._matcher = matcher
        factual = resource("commonsense", "factual.toml").read_text(encoding="utf-8")
        worded: list[tuple[Relation | None, str]] = [
            *((relation, wording) for relation in relations for wording in relation.wordings),
            *((None, wording) for wording in tomllib.loads(factual)["wordings"]),
        ]
        self._relations = [relation for relation, _ in worded]
        self._patterns = [written_pattern(wording) for _, wording in worded]
        self._meanings = np.stack([matcher.encode(p).meaning() for p in self._patterns])
        self._paths = {r.name: [(plain_step(name),) for name in r.meanings] for r in relations}

    def read(self, question: Question) -> Match | None:
        patterns = {span: pattern_of(question.words, span) for span in _spans(question.words)}
        shared = {span: self._shared_words(pattern) for span, pattern in patterns.items()}
        tried = sorted(patterns, key=lambda span: -shared[span].max())[:_SPANS_ENCODED]
        if not tried:
            return None
        fits = np.stack([self._fits(patterns[span], shared[span]) for span in tried])
        row, column = np.unravel_index(fits.argmax(), fits.shape)
        if (relation := self._relations[column]) is None:
            return None
        return Match(
            tried[row], relation, 1 / (1 + math.exp(_STEEPNESS * (_EVEN_ODDS - fits.max())))
        )

    def _shared_words(self, pattern: Pattern) -> np.ndarray:
        own = _plain(pattern)
        return np.array([Indel.normalized_similarity(own, _plain(p)) for p in self._patterns])

    def _fits(self, pattern: Pattern, shared: np.ndarray) -> np.ndarray:
        """With each wording."""
        encoded = self._matcher.encode(pattern)
        encoded.score(path for paths in self._paths.values() for path in paths)
        logits = {
            name: max(encoded.scores[path].relation for path in paths)
            for name, paths in self._paths.items()
            if paths
        }
        scored = np.tanh([logits[r.name] / 4 if r else 0.0 for r in self._relations])
        likeness = self._meanings @ encoded.meaning()
        return (1 - _WORDS_WEIGHT) * likeness + _WORDS_WEIGHT * shared + _SCORER_WEIGHT * scored


def _spans(words: Sequence[str]) -> Iterator[Span]:
    for start, first in enumerate(words):
        for end in range(start + 1, min(start + MAX_HEAD_WORDS, len(words)) + 1):
            if (
                0 < len(words) - (end - start) <= MAX_FRAME_WORDS
                and first not in _NOT_FIRST
                and words[end - 1] not in _NOT_LAST
                and not FUNCTION_WORDS.issuperset(words[start:end])
            ):
                yield start, end


def _plain(pattern: Pattern) -> list[str]:
    """Without the words in which one wording of a question differs from another."""
    return [word for word in pattern if word not in _ARTICLES]
