"""Array helpers for ragged rows, which are stored as one flat array and its offsets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
_SAMPLE_SIZE = 1000


def row_offsets(rows: Ints, count: int) -> Ints:
    """Where each of `count` rows starts, once the items are sorted by row."""
    offsets = np.zeros(count + 1, np.int64)
    np.add.at(offsets[1:], rows, 1)  # `bincount` would copy the rows to 64 bits
    return offsets.cumsum(out=offsets)


def narrowed(offsets: Ints) -> Ints:
    """In half the bytes, where they fit."""
    return offsets.astype(np.int32, copy=False) if offsets[-1] < 2**31 else offsets


def row_positions(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The flat positions of these rows' items, and the row of each."""
    starts = offsets[rows]
    sizes = offsets[rows + 1] - starts
    shift = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return shift + np.arange(len(shift)), np.repeat(rows, sizes)


def first_of_runs(*columns: Ints) -> NDArray[np.bool_]:
    """Marks the rows of sorted columns that differ from the row before."""
    first = np.zeros(len(columns[0]), bool)
    first[:1] = True
    for column in columns:
        first[1:] |= column[1:] != column[:-1]
    return first


def distinct(items: Ints) -> Ints:
    """Sorted and without repeats; several times faster than `np.unique` on short arrays."""
    if len(items) < 2:
        return items
    items = np.sort(items)
    return items[first_of_runs(items)]


def pack_texts(texts: Sequence[str]) -> tuple[NDArray[np.uint8], Ints]:
    encoded = [text.encode(errors="replace") for text in texts]
    sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return np.frombuffer(b"".join(encoded), np.uint8), np.concatenate([[0], np.cumsum(sizes)])


def sample(nodes: Ints) -> Ints:
    """Enough of a set to tell which relations leave it."""
    return nodes[:: 1 + len(nodes) // _SAMPLE_SIZE]


def among(nodes: Ints, ordered: Ints) -> NDArray[np.bool_]:
    """Marks the nodes that are in the sorted array."""
    if not len(ordered):
        return np.zeros(len(nodes), bool)
    return ordered[np.minimum(ordered.searchsorted(nodes), len(ordered) - 1)] == nodes
