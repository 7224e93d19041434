"""What the paper's models read: each phrase as a row of word numbers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kbqa.links.phrases import Phrases, store, stored, words_of
from kbqa.links.queries import Queries
from kbqa.store.arrays import Ints

MAX_TOKENS = 10
FIRST_WORD = 2  # 0 pads, and 1 stands for any unknown word
_PHRASES_AT_ONCE = 50_000


def write_tokens(folder: Path, mentions: Phrases, relations: Phrases, most_words: int) -> None:
    keys = mentions.keys()
    words = _write_words(folder, "mention_words", keys, most_words)
    parts = (keys[i : i + _PHRASES_AT_ONCE] for i in range(0, len(keys), _PHRASES_AT_ONCE))
    store(folder, mention_tokens=np.concatenate([_tokens(part, words) for part in parts]))
    _write_words(folder, "relation_words", relations.keys(), most_words)


def _write_words(folder: Path, name: str, keys: Sequence[str], most: int) -> Phrases:
    counts = Counter(word for key in keys for word in words_of(key)[:MAX_TOKENS])
    return Phrases.write(folder, name, {word: "" for word, _ in counts.most_common(most)})


class TokenInputs:
    """`priors` give each mention back what it lost by being a negative as often as an answer."""

    def __init__(self, folder: Path) -> None:
        self.mention_words = Phrases(folder, "mention_words")
        self.relation_words = Phrases(folder, "relation_words")
        self._mentions = stored(folder, "mention_tokens")
        has_priors = (folder / "mention_priors.npy").exists()  # they came with format 2
        self.priors = stored(folder, "mention_priors") if has_priors else 0.0

    def mentions(self, numbers: Ints) -> list[np.ndarray]:
        return _trimmed(self._mentions[numbers])

    def unseen_mentions(self, keys: Sequence[str]) -> list[np.ndarray]:
        return _trimmed(_tokens(keys, self.mention_words))

    def relations(self, queries: Queries) -> list[np.ndarray]:
        return _trimmed(_tokens([query.relation for query in queries.texts], self.relation_words))


def _tokens(keys: Sequence[str], words: Phrases) -> Ints:
    phrases = [words_of(key)[:MAX_TOKENS] for key in keys]
    present = np.arange(MAX_TOKENS) < np.array(list(map(len, phrases)))[:, None]
    rows = np.zeros(present.shape, np.int32)
    rows[present] = words.find(word for phrase in phrases for word in phrase) + FIRST_WORD
    return rows


def _trimmed(rows: Ints) -> list[np.ndarray]:
    return [np.ascontiguousarray(rows[:, : np.count_nonzero(rows.any(0))])]
