"""Reading a question as a head and a commonsense relation."""

import tomllib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from kbqa.commonsense.events import has_verb
from kbqa.commonsense.frames import (
    OTHERS,
    about_oneself,
    has_stranger,
    head_spans,
    is_thing,
    lead_of,
    plain,
)
from kbqa.commonsense.negation import EXCLUSIONS, affirmed
from kbqa.commonsense.relations import ATOMIC, Relation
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
    lead: str  # what goes before the head, to make it an event


class _Wording(NamedTuple):
    relation: Relation | None  # None for a factual one
    pattern: Pattern  # without its "not"
    is_negated: bool


class QuestionReader:
    """Each run of words is tried as the head, and the rest is the pattern.

    A pattern fits a relation by the relation scorer's logit, and by its likeness to the relation's
    nearest wording. Wordings that ask for particular facts compete too, and match nothing.
    A question with a "not" is read without it, and then goes to the relation's negation.
    """

    def __init__(self, relations: Sequence[Relation], matcher: Matcher) -> None:
        self._matcher = matcher
        self._named = {relation.name: relation for relation in relations}
        self._wordings = _wordings_of(relations)
        self._patterns = [wording.pattern for wording in self._wordings]
        self._is_negated = np.array([wording.is_negated for wording in self._wordings])
        self._is_of_others = np.array([OTHERS in pattern for pattern in self._patterns])
        self._known = {word for pattern in self._patterns for word in pattern} | {"person"}
        self._meanings = np.stack([matcher.encode(p).meaning() for p in self._patterns])
        self._paths = {r.name: [(plain_step(name),) for name in r.meanings] for r in relations}

    def read(self, question: Question) -> Match | None:
        # `question.words` are respelled after the KB's headers.
        words, places, negations = affirmed([word.text for word in question.places])
        if len(negations) > 1 or not EXCLUSIONS.isdisjoint(words):
            return None
        if (nearest := self._nearest(words, bool(negations))) is None:
            return None
        (start, end), wording, fit = nearest
        span, relation = (places[start], places[end - 1] + 1), wording.relation
        if relation and negations and not wording.is_negated:
            relation = self._named.get(relation.negation)
        if relation is None or any(span[0] <= place < span[1] for place in negations):
            return None
        if relation.source == ATOMIC:
            pattern = pattern_of(words, (start, end))
            suits = has_verb(question.typed(span)) and not has_stranger(pattern, self._known)
        else:
            suits = relation.of_actions or is_thing(words[start:end])
        confidence = sigmoid(_STEEPNESS * (fit - _EVEN_ODDS))
        return Match(span, relation, confidence, lead_of(words, start)) if suits else None

    def _nearest(
        self, words: Sequence[str], is_negated: bool
    ) -> tuple[Span, _Wording, float] | None:
        """The best head, its wording, and their fit."""
        patterns = {span: plain(pattern_of(words, span)) for span in head_spans(words)}
        shared = {span: self._shared_words(pattern) for span, pattern in patterns.items()}
        tried = sorted(patterns, key=lambda span: -shared[span].max())[:_SPANS_ENCODED]
        if not tried:
            return None
        fits = np.stack([self._fits(patterns[span], shared[span]) for span in tried])
        if not is_negated:
            fits[:, self._is_negated] = 0
        # "What is <e>" fits any question that starts so, but explains little of it.
        lengths = np.array([end - start for start, end in tried])
        best = (fits - _HEAD_WORD_COST * lengths[:, None]).argmax()
        row, column = np.unravel_index(best, fits.shape)
        return tried[row], self._wordings[column], float(fits[row, column])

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
        scored = np.tanh([logits[r.name] / 4 if r else 0.0 for r, *_ in self._wordings])
        likeness = self._meanings @ encoded.meaning()
        fits = (1 - _WORDS_WEIGHT) * likeness + _WORDS_WEIGHT * shared + _SCORER_WEIGHT * scored
        # One word tells whose feelings are asked for, and likeness would weigh it like any other.
        return np.where(self._is_of_others == (OTHERS in pattern), fits, 0)


def _wordings_of(relations: Sequence[Relation]) -> list[_Wording]:
    def read(relation: Relation | None, text: str) -> _Wording:
        words, _, negations = affirmed(written_pattern(text))
        return _Wording(relation, plain(tuple(words)), bool(negations))

    factual = tomllib.loads(resource("commonsense", "factual.toml").read_text(encoding="utf-8"))
    wordings = [read(relation, text) for relation in relations for text in relation.wordings]
    wordings += [read(None, text) for text in factual["wordings"]]
    taken = {wording.pattern for wording in wordings}
    return wordings + [
        wording._replace(pattern=pattern)
        for wording in wordings
        if wording.relation
        and wording.relation.source == ATOMIC
        and (pattern := about_oneself(wording.pattern)) not in taken
    ]
