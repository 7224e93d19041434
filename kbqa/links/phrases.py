"""Numbered phrases: a model's mentions, its relations or its words."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

import marisa_trie
import numpy as np

from kbqa.english.words import identifier_words, name_key
from kbqa.sources.quoting import encodable
from kbqa.store.arrays import Ints, pack_texts
from kbqa.store.mapping import open_array, open_trie

UNSEEN = -1


def mention_key(text: str) -> str:
    """Spellings that differ only in case and spacing are one mention."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", encodable(text))
    return " ".join(text.casefold().split())


@lru_cache(maxsize=200_000)
def relation_key(text: str) -> str:
    """`directed_by`, `directedBy` and "Directed by" are one relation."""
    return identifier_words(text) or mention_key(text)


def words_of(key: str) -> list[str]:
    return name_key(key).split() or [key]


def stored(folder: Path, name: str) -> np.ndarray:
    return open_array(folder / f"{name}.npy")


def store(folder: Path, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


class Phrases:
    """A phrase's number depends on which phrases there are, and not on their order in a file."""

    def __init__(self, folder: Path, name: str) -> None:
        self._keys = open_trie(folder / f"{name}.marisa")
        self._text = stored(folder, f"{name}_text")
        self._offsets = stored(folder, f"{name}_offsets")

    @classmethod
    def write(cls, folder: Path, name: str, labels: Mapping[str, str]) -> "Phrases":
        """`labels` gives the spelling to show for each key."""
        keys = marisa_trie.Trie(labels)
        keys.save(str(folder / f"{name}.marisa"))
        text, offsets = pack_texts([labels[keys.restore_key(i)] for i in range(len(keys))])
        store(folder, **{f"{name}_text": text, f"{name}_offsets": offsets})
        return cls(folder, name)

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, keys: Iterable[str]) -> Ints:
        return np.fromiter((self._keys.get(key, UNSEEN) for key in keys), np.int64)

    def keys(self, numbers: Ints | None = None) -> list[str]:
        wanted = range(len(self)) if numbers is None else numbers.tolist()
        return list(map(self._keys.restore_key, wanted))

    def label(self, number: int) -> str:
        return self._text[self._offsets[number] : self._offsets[number + 1]].tobytes().decode()
