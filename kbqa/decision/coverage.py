"""Which words of a question a program accounts for, and which of its parts the question says."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kbqa.parser.program import CONSTANTS, OPERATORS, Category, Program, Token, Words
from kbqa.parser.scene import Scene, Tie
from kbqa.query.tree import Step
from kbqa.store.arrays import Floats, Ints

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
    "top": ("highest", "max", "descending"),
    "bottom": ("lowest", "min", "ascending"),
    "several": (",", "by", "per"),
    **{part: (part,) for part in ("year", "quarter", "month")},
}
MAIN_JOBS = list(JOBS).index("top")  # the later ones are details of these
_EXPLAINED = 0.6
_LEAST_SEEN = 8
UNSEEN_IDLENESS = 0.08


class Coverage(NamedTuple):
    used: np.ndarray  # marks the items that the program uses or implies
    quoted: np.ndarray  # marks the words that it points at
    explained: Floats  # for each word, from 0 to 1
    jobs: np.ndarray  # marks those of `JOBS` that it does

    @property
    def is_left(self) -> np.ndarray:
        return self.explained < _EXPLAINED


class Wordings:
    """How a scene's words say its items. `likeness` and `covered` are [word, item]."""

    def __init__(self, scene: Scene) -> None:
        count = len(scene.firsts)
        ties = scene.ties[:count, count:, : Tie.HOLDS_VALUE] * np.float32(1 / 255)
        self.likeness = np.maximum(np.maximum(ties[..., 0], 0.85 * ties[..., 3]), ties[..., 4])
        self.covered, self._owners = ties[..., 1], scene.ties[count:, count:, Tie.OWNER] > 0
        self.places: dict[Token, int] = {item: place for place, item in enumerate(scene.items)}
        self.columns: dict[str, list[int]] = {}  # by a relation's key, whatever its owner
        self._categories: dict[str, list[int]] = {}
        self.is_column, self.is_category = np.zeros((2, len(scene.items)), bool)
        for place, item in enumerate(scene.items):
            if isinstance(item, Step):
                self.columns.setdefault(item.relation, []).append(place)
                self.is_column[place] = True
            elif isinstance(item, Category):
                self._categories.setdefault(item.relation.relation, []).append(place)
                self.is_category[place] = True

    def coverage(self, tokens: Program) -> Coverage:
        said = {token for token in tokens if isinstance(token, str)}
        own = [self.places[token] for token in tokens if token in self.places]
        used, quoted = np.asarray(self._owners[own].any(0)), np.zeros(len(self.likeness), bool)
        for token in tokens:
            if isinstance(token, Words):
                quoted[token.start : token.end] = True
            elif isinstance(token, Step):
                own += self.columns.get(token.relation, ())
                own += self._categories.get(token.relation, ()) if said & CONSTANTS.keys() else ()
        used[own] = True
        explained = np.maximum((self.likeness * used).max(1), quoted)
        jobs = np.array([not said.isdisjoint(keywords) for keywords in JOBS.values()])
        return Coverage(used, quoted, explained, jobs)


def habits_of(habits: Floats, first_tokens: Ints) -> Floats:
    """A row for each word. The question's first word has habits of its own, as "does" has."""
    return habits[_rows(first_tokens, len(habits) // 2)]


def _rows(first_tokens: Ints, vocabulary_size: int) -> Ints:
    return first_tokens + vocabulary_size * (np.arange(len(first_tokens)) == 0)


def word_habits(examples: Iterable[tuple[Scene, Program]], vocabulary_size: int) -> Floats:
    """From right programs, for each word's first token: how often it is left unexplained, and
    how often each job is then done."""
    seen, left = np.zeros(2 * vocabulary_size), np.zeros((2 * vocabulary_size, 1 + len(JOBS)))
    for scene, program in examples:
        coverage = Wordings(scene).coverage(program)
        words = _rows(scene.tokens[scene.firsts], vocabulary_size)
        seen[words] += 1
        left[words[coverage.is_left]] += [1, *coverage.jobs]
    idleness = (left[:, 0] + 2 * UNSEEN_IDLENESS) / (seen + 2)
    calls = left[:, 1:] / (left[:, :1] + 2) * (left[:, :1] >= _LEAST_SEEN)
    return np.column_stack([idleness, calls]).astype(np.float32)
