"""Reading a question as a head and a commonsense relation."""

import tomllib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from kbqa.commonsense.frames import head_spans, is_thing, plain
from kbqa.commonsense.relations import Relation
from kbqa.decision.checker import sigmoid
from kbqa.folders import resource
from kbqa.linking.patterns import Pattern, Span, pattern_of, written_pattern
from kbqa.linking.question import Question
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.views import plain_step

_SPANS_ENCODED = 6
# Chosen on benchmarks/everyday-questions/validation.tsv.
_WORDS_WEIGHT, _SCORER_WEIGHT, _HEAD_WORD_COST = 0.5, 0.02, 0.03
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
        self._patterns = [plain(written_pattern(wording)) for _, wording in worded]
        self._meanings = np.stack([matcher.encode(p).meaning() for p in self._patterns])
        self._paths = {r.name: [(plain_step(name),) for name in r.meanings] for r in relations}

    def read(self, question: Question) -> Match | None:
        words = [word.text for word in question.places]  # not respelled after the KB's headers
        patterns = {span: plain(pattern_of(words, span)) for span in head_spans(words)}
        shared = {span: self._shared_words(pattern) for span, pattern in patterns.items()}
        tried = sorted(patterns, key=lambda span: -shared[span].max())[:_SPANS_ENCODED]
        if not tried:
            return None
        fits = np.stack([self._fits(patterns[span], shared[span]) for span in tried])
        # "What is <e>" fits any question that starts so, but explains little of it.
        lengths = np.array([end - start for start, end in tried])
        best = (fits - _HEAD_WORD_COST * lengths[:, None]).argmax()
        row, column = np.unravel_index(best, fits.shape)
        relation, span = self._relations[column], tried[row]
        if relation is None or not (relation.of_actions or is_thing(words[slice(*span)])):
            return None
        return Match(span, relation, sigmoid(_STEEPNESS * (fits[row, column] - _EVEN_ODDS)))

    def _shared_words(self, pattern: Pattern) -> np.ndarray:
        return np.array([Indel.normalized_similarity(pattern, own) for own in self._patterns])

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
