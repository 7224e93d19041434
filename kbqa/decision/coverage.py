"""Which words of a question a program accounts for, and which of its parts the question says."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kbqa.parser.program import CONSTANTS, OPERATORS, Category, Program, Rows, Words
from kbqa.parser.scene import Scene, Tie
from kbqa.query.tree import Step
from kbqa.store.arrays import Floats

# Keywords that do the same job. Which words call for each is learnt, by `word_habits`.
JOBS = {
    "count": ("count",),
    "total": ("sum",),
    "mean": ("mean",),
    "spread": ("median", "deviation"),
    "extreme": ("highest", "lowest", "max", "min", "ascending", "descending"),
    "negation": ("!=", "except", "without", "blank", "no"),
    "choice": ("or", "else"),
    "calculation": ("share", *OPERATORS),
    "comparison": (">", ">=", "<", "<=", "between"),
    "verdict": ("whether",),
}
_EXPLAINED = 0.6
_LEAST_SEEN = 8
UNSEEN_IDLENESS = 0.08


class Coverage(NamedTuple):
    likeness: Floats  # [word, item]
    used: np.ndarray  # marks the items that the program uses or implies
    quoted: np.ndarray  # marks the words that it points at
    explained: Floats  # for each word, from 0 to 1
    jobs: np.ndarray  # marks those of `JOBS` that it does

    @property
    def is_left(self) -> np.ndarray:
        return self.explained < _EXPLAINED


def coverage_of(scene: Scene, tokens: Program) -> Coverage:
    count = len(scene.firsts)
    ties = scene.ties[:count, count:, : Tie.HOLDS_VALUE] * np.float32(1 / 255)
    likeness = np.maximum.reduce([ties[..., 0], 0.85 * ties[..., 3], ties[..., 4]])
    keys = {token.relation for token in tokens if isinstance(token, Step)}
    own = {token for token in tokens if isinstance(token, Rows | Category)}
    is_flagged = any(token in CONSTANTS for token in tokens)
    used = np.array(
        [
            item.relation in keys
            if isinstance(item, Step)
            else item in own
            or (is_flagged and isinstance(item, Category) and item.relation.relation in keys)
            for item in scene.items
        ]
    )
    used |= scene.ties[count:, count:, Tie.OWNER][[item in tokens for item in scene.items]].any(0)
    quoted = np.zeros(count, bool)
    for token in tokens:
        if isinstance(token, Words):
            quoted[token.start : token.end] = True
    explained = np.maximum((likeness * used).max(1), quoted)
    said = {token for token in tokens if isinstance(token, str)}
    jobs = np.array([not said.isdisjoint(keywords) for keywords in JOBS.values()])
    return Coverage(likeness, used, quoted, explained, jobs)


def word_habits(examples: Iterable[tuple[Scene, Program]], vocabulary_size: int) -> Floats:
    """From right programs, for each word's first token: how often it is left unexplained, and
    how often each job is then done."""
    seen, left = np.zeros(vocabulary_size), np.zeros((vocabulary_size, 1 + len(JOBS)))
    for scene, program in examples:
        coverage, words = coverage_of(scene, program), scene.tokens[scene.firsts]
        seen[words] += 1
        left[words[coverage.is_left]] += [1, *coverage.jobs]
    idleness = (left[:, 0] + 2 * UNSEEN_IDLENESS) / (seen + 2)
    calls = left[:, 1:] / (left[:, :1] + 2) * (left[:, :1] >= _LEAST_SEEN)
    return np.column_stack([idleness, calls]).astype(np.float32)
