"""Words to token ids, and paths to the arrays that the network takes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from tokenizers import Tokenizer

from kbqa.english.words import PLACEHOLDER
from kbqa.mhmn.views import PathViews, StepViews
from kbqa.store.arrays import Floats, Ints

MAX_PATTERN_TOKENS = 64
MAX_VIEW_TOKENS = 12
_MAX_WORD_TOKENS = 4  # the start of a long code says as much as all of it
NOT_FREEBASE, RARE_FREEBASE, FIRST_REMEMBERED = 0, 1, 2

Item = TypeVar("Item", bound=Hashable)


class Vocabulary:
    """A model's tokens, and the Freebase relations of which it keeps a memory."""

    def __init__(self, tokenizer: Tokenizer, remembered: Sequence[str]) -> None:
        self.tokenizer = tokenizer
        self.remembered = list(remembered)
        self._memory = {key: row for row, key in enumerate(remembered, FIRST_REMEMBERED)}
        tokenizer.padding = tokenizer.truncation = None
        self._compiled: Any = tokenizer.compile()
        self.size: int = self._compiled.get_vocab_size()
        frame = list(self._compiled.encode("").ids)
        self.opening, self._closing = frame[:1], frame[1:]
        self.word_ids: Callable[[str], list[int]] = lru_cache(maxsize=100_000)(self._word_ids)

    def pattern_ids(self, words: Iterable[str], limit: int = MAX_PATTERN_TOKENS) -> list[int]:
        ids = self.opening + [token for word in words for token in self.word_ids(word)]
        return ids[: limit - len(self._closing)] + self._closing

    def knows(self, word: str) -> bool:
        """Whether it is common enough to be a token of its own."""
        return self._compiled.token_to_id(word) is not None

    def view_ids(self, view: str) -> list[int]:
        return self.pattern_ids(view.split(), MAX_VIEW_TOKENS)

    def step_table(self, steps: Iterable[StepViews]) -> tuple[list[str], Ints]:
        """The distinct views, and per step: its three views' rows, its direction and memory."""
        views: dict[str, int] = {}
        rows = [
            (*(number(views, view) for view in step[:3]), step.inverse, self._memory_row(step))
            for step in steps
        ]
        return list(views), np.array(rows, np.int32)

    def _memory_row(self, step: StepViews) -> int:
        if not step.freebase_key:
            return NOT_FREEBASE
        return self._memory.get(step.freebase_key, RARE_FREEBASE)

    def _word_ids(self, word: str) -> list[int]:
        if word == PLACEHOLDER:
            return [self._compiled.token_to_id("[MASK]")]
        ids = list(self._compiled.encode(word, add_special_tokens=False).ids)
        return ids[:_MAX_WORD_TOKENS] or [self._compiled.token_to_id("[UNK]")]


def number(numbering: dict[Item, int], item: Item) -> int:
    return numbering.setdefault(item, len(numbering))


def padded(rows: Sequence[Sequence[int]], width: int | None = None) -> tuple[Ints, Floats]:
    """The rows as one array, and the mask of what is not padding."""
    sizes = np.array([len(row) for row in rows])
    mask = np.arange(width or sizes.max()) < sizes[:, None]
    array = np.zeros(mask.shape, np.int32)
    array[mask] = [item for row in rows for item in row]
    return array, mask.astype(np.float32)


def path_table(pools: Sequence[Sequence[PathViews]]) -> tuple[list[StepViews], Ints]:
    """The distinct steps, and their rows as [pool, candidate, step], padded with -1."""
    steps: dict[StepViews, int] = {}
    length = max(len(path) for pool in pools for path in pool)
    table = np.full((len(pools), max(map(len, pools)), length), -1, np.int32)
    for row, pool in zip(table, pools, strict=True):
        row[: len(pool)] = [
            [number(steps, step) for step in path] + [-1] * (length - len(path)) for path in pool
        ]
    return list(steps), table
