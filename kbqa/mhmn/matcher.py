"""Scoring patterns against paths with an exported model."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.views import MAX_STEPS, PathViews, StepViews
from kbqa.mhmn.vocabulary import MAX_VIEW_TOKENS, padded, path_table
from kbqa.store.arrays import Floats

_KEPT_VIEWS = 4000
_KEPT_STEPS = 20_000
_PATHS_AT_ONCE = 512


class PathScore(NamedTuple):
    relation: float  # a logit, on which zero is as likely as "none of these"
    type_match: float


class Matcher:
    """A view's encoding does not depend on the question, so each is made once and kept."""

    def __init__(self, model: ModelFolder) -> None:
        self.model = model
        self.vocabulary = model.vocabulary
        self.logit_scale, self.logit_shift = model.manifest.get("logits", (1.0, 0.0))
        self._view: Callable[[str], Floats] = lru_cache(_KEPT_VIEWS)(self._encode_view)
        self.meaning: Callable[[str], Floats] = lru_cache(_KEPT_STEPS)(self._meaning)
        self.step: Callable[[StepViews], list[Floats]] = lru_cache(_KEPT_STEPS)(self._read_step)

    def tags(self, words: Sequence[str]) -> list[float]:
        """For each word, the logit that it is part of a name."""
        pieces = [self.vocabulary.word_ids(word) for word in words]
        ids = self.vocabulary.pattern_ids(words, limit=10_000)
        logits = self.model.run("tagger", self.model.word_vectors(ids)[None])[0][0].tolist()
        tags, start = [], len(self.vocabulary.opening)
        for word in pieces:
            tags.append(sum(logits[start : start + len(word)]) / len(word))
            start += len(word)
        return tags

    def encode(self, pattern: Sequence[str]) -> "EncodedPattern":
        ids = self.vocabulary.pattern_ids(pattern)
        (states,) = self.model.run("patterns", self.model.word_vectors(ids)[None])
        return EncodedPattern(self, ids, states)

    def _meaning(self, text: str) -> Floats:
        """A unit vector, near those of texts that mean much the same."""
        pooled = self._view(text).mean(0)
        return pooled / np.linalg.norm(pooled)

    def _encode_view(self, view: str) -> Floats:
        vectors = self.model.word_vectors(self.vocabulary.view_ids(view))
        return self.model.run("views", vectors[None])[0][0]

    def _read_step(self, step: StepViews) -> list[Floats]:
        views, table = self.vocabulary.step_table([step])
        encoded = [self._view(view) for view in views]
        _, present = padded([[0] * len(states) for states in encoded], MAX_VIEW_TOKENS)
        states = np.zeros((*present.shape, encoded[0].shape[1]), np.float32)
        states[present > 0] = np.concatenate(encoded)
        return [part[0] for part in self.model.run("steps", states, present, table)]


class EncodedPattern:
    """A pattern's encoding, and the scores that it has given so far."""

    def __init__(self, matcher: Matcher, ids: list[int], states: Floats) -> None:
        self._matcher, self.ids, self.states = matcher, ids, states
        self.scores: dict[PathViews, PathScore] = {}
        self.length_chances: Floats = np.eye(MAX_STEPS)[0]  # known once a path has been scored

    def score(self, paths: Iterable[PathViews]) -> None:
        new = [path for path in dict.fromkeys(paths) if path not in self.scores]
        for start in range(0, len(new), _PATHS_AT_ONCE):
            part = new[start : start + _PATHS_AT_ONCE]
            scores, type_matches, lengths, *_ = self._run(part)
            logits = scores * self._matcher.logit_scale + self._matcher.logit_shift
            self.scores.update(
                zip(part, map(PathScore, logits.tolist(), type_matches.tolist()), strict=True)
            )
            chances = np.exp(lengths - lengths.max())
            self.length_chances = chances / chances.sum()

    def meaning(self) -> Floats:
        """A unit vector, near those of patterns that ask much the same."""
        pooled = self.states[0].mean(0)
        return pooled / np.linalg.norm(pooled)

    def attention(self, path: PathViews) -> tuple[Floats, Floats]:
        """The name view's affinity [step, view token, pattern token], and the views' weights."""
        *_, affinity, weights = self._run([path])
        return affinity[0].reshape(len(path), -1, affinity.shape[-1]), weights[0]

    def _run(self, paths: Sequence[PathViews]) -> list[Floats]:
        steps, table = path_table([paths])
        parts = map(np.array, zip(*map(self._matcher.step, steps), strict=True))
        return [out[0] for out in self._matcher.model.run("head", self.states, table, *parts)]
