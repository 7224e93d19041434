"""Finding phrases spelled much like a phrase, such as "dante alighieri" for "dante"."""

import zlib
from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from kbqa.links.phrases import store, stored, words_of
from kbqa.links.ragged import distinct_pairs, spans, sums
from kbqa.store.arrays import Floats, Ints

MENTION_NAMES, RELATION_NAMES = "name", "relation_name"
_STEM = 4  # letters: "tajik" meets "tajikistan"
_MOST_WORDS = 8
_MOST_BEARERS = 24


def write_name_index(folder: Path, name: str, keys: Sequence[str], degrees: Ints) -> None:
    hashes, bearers = _hashed(_marks(words_of(key)) for key in keys)
    order = np.lexsort((-degrees[bearers], hashes))  # a long list is cut to its best connected
    store(folder, **{f"{name}_hashes": hashes[order], f"{name}_bearers": bearers[order]})


class NameIndex:
    def __init__(self, folder: Path, name: str) -> None:
        self._hashes = stored(folder, f"{name}_hashes")
        self._bearers = stored(folder, f"{name}_bearers")

    def similar(self, keys: Iterable[str]) -> tuple[Ints, Ints, Floats]:
        """Pairs of a phrase's position and a mention, and how much that is rare they share."""
        hashes, owners = _hashed(_sought(words_of(key)) for key in keys)
        starts = self._hashes.searchsorted(hashes)
        sizes = self._hashes.searchsorted(hashes, "right") - starts
        positions, marks = spans(starts, starts + np.minimum(sizes, _MOST_BEARERS))
        owners, mentions, pairs = distinct_pairs(owners[marks], self._bearers[positions])
        return owners, mentions, sums(pairs, sizes[marks] ** -0.5, len(owners))


def _shared(words: list[str]) -> set[str]:
    return {mark for word in words[:_MOST_WORDS] for mark in (f"word {word}", word[:_STEM])}


def _initials(words: list[str]) -> list[str]:
    return ["".join(word[0] for word in words)] if len(words) > 1 else []


def _marks(words: list[str]) -> set[str]:
    """What a mention is found by."""
    initials = (f"initials {letters}" for letters in _initials(words))
    return _shared(words) | {f"whole {' '.join(words)}", *initials}


def _sought(words: list[str]) -> set[str]:
    """A part of the phrase, or its initials, may be the whole of another mention."""
    first = words[:_MOST_WORDS]
    parts = (*first, *map(" ".join, pairwise(first)), " ".join(words), *_initials(words))
    return _shared(words) | {f"initials {''.join(words)}", *(f"whole {part}" for part in parts)}


def _hashed(marks: Iterable[set[str]]) -> tuple[Ints, Ints]:
    hashes, owners = array("I"), array("i")
    for owner, own in enumerate(marks):
        hashes.extend(sorted(zlib.crc32(mark.encode()) for mark in own))
        owners.extend([owner] * len(own))
    return np.array(hashes), np.array(owners)
