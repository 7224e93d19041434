"""Examples to the arrays that the network takes."""

from collections.abc import Sequence
from random import Random

import numpy as np
from keras import ops

from kbqa.mhmn.network.mhmn import MHMN
from kbqa.mhmn.network.steps import MATCHED_TOKENS
from kbqa.mhmn.training.examples import Example
from kbqa.mhmn.vocabulary import (
    MAX_PATTERN_TOKENS,
    MAX_VIEW_TOKENS,
    Vocabulary,
    padded,
    path_table,
)

_VIEWS_AT_ONCE = 512
_SHORT_VIEW = 3  # tokens
_PAIRS_AT_ONCE = 6000  # of pattern and candidate, when scoring


class Batcher:
    def __init__(self, network: MHMN, vocabulary: Vocabulary) -> None:
        self._network, self._vocabulary = network, vocabulary
        self._view_states: dict[str, np.ndarray] = {}  # a pretrained view encoder never changes

    def groups(self, examples: Sequence[Example], size: int, rng: Random) -> list[list[Example]]:
        """Batches of like length, so that little of each is padding, in random order."""
        self.encode_views(examples)
        ordered = sorted(examples, key=lambda example: (*self._extent(example), rng.random()))
        groups = [ordered[start : start + size] for start in range(0, len(ordered), size)]
        rng.shuffle(groups)
        return groups

    def scores(self, examples: Sequence[Example]) -> list[np.ndarray]:
        """For each example, its gold paths' scores and then its wrong ones'."""
        self.encode_views(examples)
        sizes = [len(example.gold) + len(example.wrong) for example in examples]
        order = sorted(
            range(len(examples)), key=lambda i: (sizes[i] // 8, self._extent(examples[i]))
        )
        scores: dict[int, np.ndarray] = {}
        while order:
            count = max(1, min(256, _PAIRS_AT_ONCE // sizes[order[-1]]))
            order, taken = order[:-count], order[-count:]
            rows = self._network.predict_on_batch(self.arrays([examples[i] for i in taken]))
            scores.update(
                {i: row[: sizes[i]] for i, row in zip(taken, rows["scores"], strict=True)}
            )
        return [scores[i] for i in range(len(examples))]

    def arrays(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        vocabulary = self._vocabulary
        steps, paths = path_table([(*example.gold, *example.wrong) for example in examples])
        views, table = vocabulary.step_table(steps)
        patterns, pattern_mask = padded([vocabulary.pattern_ids(e.pattern) for e in examples])
        questions, question_mask = padded(
            [vocabulary.pattern_ids(e.words or ["a"]) for e in examples]
        )
        question_mask *= np.array([[bool(example.words)] for example in examples])
        gold_counts = np.array([[len(example.gold)] for example in examples])
        return {
            **self._view_arrays(views, table, patterns.shape[1]),
            "paths": paths,
            "patterns": patterns,
            "pattern_mask": pattern_mask,
            "questions": questions,
            "question_mask": question_mask,
            "tags": padded([self._tags(e) for e in examples], questions.shape[1])[0].astype("f"),
            "gold": (np.arange(paths.shape[1]) < gold_counts).astype("f"),
            "weights": np.array([example.weight for example in examples], "f"),
            "none_weights": np.array([example.none_weight for example in examples], "f"),
        }

    def _view_arrays(
        self, views: list[str], table: np.ndarray, pattern_width: int
    ) -> dict[str, np.ndarray]:
        rows = [self._vocabulary.view_ids(view) for view in views]
        if self._network.settings.pretrained:
            states = np.stack([self._view_states[view] for view in views])
            return {"views": states, "view_mask": padded(rows, MAX_VIEW_TOKENS)[1], "steps": table}
        rows += [[0], [0] * MATCHED_TOKENS]  # unused, so that neither group is ever empty
        order = np.argsort([len(row) for row in rows], kind="stable")
        short = [rows[i] for i in order if len(rows[i]) <= _SHORT_VIEW]
        long = [rows[i] for i in order[len(short) :]]
        table[:, :3] = np.argsort(order)[table[:, :3]]
        arrays = (*padded(short, _SHORT_VIEW), *padded(long, max(pattern_width, len(long[-1]))))
        names = ("views", "view_mask", "long_views", "long_view_mask")
        return {"steps": table, **dict(zip(names, arrays, strict=True))}

    def _tags(self, example: Example) -> list[int]:
        tags = [0] * len(self._vocabulary.opening)
        for position, word in enumerate(example.words):
            inside = any(start <= position < end for start, end in example.mentions)
            tags += [inside] * len(self._vocabulary.word_ids(word))
        return tags[:MAX_PATTERN_TOKENS]

    def _extent(self, example: Example) -> tuple[bool, int, int]:
        has_chains = any(len(path) > 1 for path in (*example.gold, *example.wrong))
        return (
            has_chains,
            len(self._vocabulary.pattern_ids(example.pattern)),
            len(example.wrong) // 8,
        )

    def encode_views(self, examples: Sequence[Example]) -> None:
        if not self._network.settings.pretrained:
            return
        paths = {path for example in examples for path in (*example.gold, *example.wrong)}
        views = {view for path in paths for step in path for view in step[:3]}
        ids = {view: self._vocabulary.view_ids(view) for view in views - self._view_states.keys()}
        new = sorted(ids, key=lambda view: (len(ids[view]), view))
        for start in range(0, len(new), _VIEWS_AT_ONCE):
            part = new[start : start + _VIEWS_AT_ONCE]
            states = ops.convert_to_numpy(
                self._network.encode_views(*padded([ids[v] for v in part]))
            )
            states = np.pad(states, [(0, 0), (0, MAX_VIEW_TOKENS - states.shape[1]), (0, 0)])
            self._view_states.update(zip(part, states, strict=True))
