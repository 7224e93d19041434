"""The chooser's readers as a task for the training loop."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any

import keras
import numpy as np

from kbqa.evaluation.locating import Located
from kbqa.linking.patterns import Pattern, pattern_of
from kbqa.mhmn.chooser.habits import UNASKED
from kbqa.mhmn.chooser.inputs import description_of, encoding_of
from kbqa.mhmn.chooser.network import ReaderTrainer
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.vocabulary import padded
from kbqa.progress import Progress
from kbqa.training.checkpoints import RunState
from kbqa.training.optimizer import WarmUpThenLinear

_BATCH = 256
_FEWEST_BATCHES = 16  # so that a small file, too, gives steps enough
_RATE, _DECAY = 0.003, 0.05
_DAMPING = 0.2  # n questions in one wording weigh n ** 0.8


class ReaderTask:
    """An epoch shows each distinct pattern once, with all the relations asked with it."""

    def __init__(
        self,
        matcher: Matcher,
        train: Sequence[Located],
        valid: Sequence[Located],
        keys: Sequence[str],
        rows: Mapping[str, int],
        epochs: int,
        progress: Progress,
    ) -> None:
        self._matcher, self._valid = matcher, valid
        self._classes = {key: number for number, key in enumerate(keys)}
        self._by_pattern: dict[Pattern, Counter[str]] = defaultdict(Counter)
        for question in train:
            self._by_pattern[pattern_of(question.words, question.span)][question.relation] += 1
        patterns = dict.fromkeys(pattern_of(q.words, q.span) for q in (*train, *valid))
        self._encodings = {
            pattern: encoding_of(matcher.encode(pattern), matcher)
            for pattern in progress.track(patterns, "Encoding patterns", len(patterns))
        }
        self._steps = max(-(-len(self._by_pattern) // _BATCH), _FEWEST_BATCHES)
        self.model = ReaderTrainer(
            np.array([description_of(key, matcher) for key in keys]),
            np.array([rows.get(key, UNASKED) for key in keys]),
        )
        self.model(self._inputs(list(patterns)[:1]))
        rate = WarmUpThenLinear(_RATE, epochs * self._steps)
        self.model.compile(keras.optimizers.AdamW(rate, _DECAY), jit_compile=False)

    def batches(self, state: RunState) -> Sequence[Callable[[], Any]]:
        rng, ids = Random(state.epoch), self._matcher.vocabulary.pattern_ids
        # Patterns of like length share a batch, so that little of it is padding.
        patterns = sorted(self._by_pattern, key=lambda p: len(ids(p)) + 3 * rng.random())
        starts = [step * len(patterns) // self._steps for step in range(self._steps + 1)]
        parts = [patterns[start : max(end, start + 1)] for start, end in pairwise(starts)]
        return [partial(self._batch, part) for part in rng.sample(parts, len(parts))]

    def validate(self, state: RunState) -> dict[str, Any]:
        """`accuracy` is that of both readers together, among all relations."""
        right = 0
        for start in range(0, len(self._valid), _BATCH):
            part = self._valid[start : start + _BATCH]
            patterns = [pattern_of(question.words, question.span) for question in part]
            encoding, wording = self.model.predict_on_batch(self._inputs(patterns))
            gold = [self._classes.get(question.relation, -1) for question in part]
            right += int(np.sum((encoding + wording).argmax(1) == gold))
        return {"accuracy": round(right / len(self._valid), 4)}

    def _batch(self, patterns: list[Pattern]) -> dict[str, np.ndarray]:
        targets = np.zeros((len(patterns), len(self._classes)), "f")
        for row, pattern in zip(targets, patterns, strict=True):
            counts = self._by_pattern[pattern]
            for key, count in counts.items():
                row[self._classes[key]] = count / counts.total() ** _DAMPING
        return self._inputs(patterns) | {"targets": targets}

    def _inputs(self, patterns: list[Pattern]) -> dict[str, np.ndarray]:
        ids, mask = padded([self._matcher.vocabulary.pattern_ids(p) for p in patterns])
        return {
            "encodings": np.array([self._encodings[pattern] for pattern in patterns]),
            "words": self._matcher.model.word_vectors(ids.ravel()).reshape(*ids.shape, -1),
            "mask": mask,
        }
