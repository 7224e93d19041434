"""Millions of strings, in a fifth of the memory that a list of them takes."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Item = TypeVar("Item")
BATCH_SIZE = 20_000
_FEW = 100
_BYTES_COMPARED = 50_000


class Texts:
    """Text `i` is the UTF-8 in `data` from `offsets[i]` up to `offsets[i + 1]`."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.data = bytearray()
        self.offsets = array("q", [0])
        self.extend(texts)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, position: int) -> str:
        return self.data[self.offsets[position] : self.offsets[position + 1]].decode()

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self.take, slices(np.arange(len(self)))))

    def encoded(self) -> Iterator[bytes]:
        offsets = np.frombuffer(self.offsets, np.int64)
        if 0 in self.data:
            return map(str.encode, self)
        return chain.from_iterable(
            _parted(memoryview(self.data), offsets[part], offsets[part[-1] + 1]).split(b"\0")
            for part in slices(np.arange(len(self)))
        )

    def append(self, text: str) -> None:
        self.data += text.encode(errors="replace")
        self.offsets.append(len(self.data))

    def extend(self, texts: Iterable[str]) -> None:
        for batch in batches(texts):
            whole = "".join(batch)
            sized = batch if whole.isascii() else [t.encode(errors="replace") for t in batch]
            ends = np.fromiter(map(len, sized), np.int64, len(batch)).cumsum() + len(self.data)
            self.offsets.frombytes(ends.tobytes())
            self.data += whole.encode(errors="replace")

    def take(self, positions: Ints) -> list[str]:
        return unpack(memoryview(self.data), np.frombuffer(self.offsets, np.int64), positions)

    def differ(self, ones: Ints, others: Ints) -> NDArray[np.bool_]:
        """Marks the pairs of positions whose texts are not the same."""
        offsets, data = np.frombuffer(self.offsets, np.int64), np.frombuffer(self.data, np.uint8)
        starts, other_starts = offsets[ones], offsets[others]
        sizes = offsets[ones + 1] - starts
        marks = sizes != offsets[others + 1] - other_starts
        sizes[marks] = 0
        ends = sizes.cumsum()
        steps = np.arange(sizes.sum())
        own, other = (
            data[np.repeat(first - (ends - sizes), sizes) + steps]
            for first in (starts, other_starts)
        )
        marks[ends.searchsorted(np.flatnonzero(own != other), "right")] = True
        return marks


def unpack(data: memoryview, offsets: Ints, positions: Ints) -> list[str]:
    """The texts at these positions, of those that are packed as `Texts` packs them."""
    if len(positions) > BATCH_SIZE:
        return list(chain.from_iterable(unpack(data, offsets, p) for p in slices(positions)))
    starts, ends = offsets[positions], offsets[positions + 1]
    if len(positions) > _FEW and (starts[1:] == ends[:-1]).all():
        # Neighbours are decoded at once and cut apart, which is several times faster.
        texts = _parted(data, starts, ends[-1]).decode().split("\0")
        if len(texts) == len(positions):  # or one holds a NUL
            return texts
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    return [str(data[start:end], "utf-8") for start, end in spans]


def _parted(data: memoryview, starts: Ints, end: int) -> bytes:
    """Neighbouring texts, with a NUL between each two."""
    span = np.frombuffer(data[starts[0] : end], np.uint8)
    return np.insert(span, starts[1:] - starts[0], 0).tobytes()


def batches(items: Iterable[Item], size: int = BATCH_SIZE) -> Iterator[list[Item]]:
    if isinstance(items, list):
        return slices(items, size)
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def slices(items: Any, size: int = BATCH_SIZE) -> Iterator[Any]:
    return (items[start : start + size] for start in range(0, len(items), size))


def hashes_of(texts: Iterable[str]) -> Ints:
    """They differ from one process to the next, so they are never stored."""
    return np.fromiter(map(hash, texts), np.int64)


def first_places(texts: Texts, hashes: Ints) -> Ints:
    """For each text, where it first stands. Sorting hashes beats a dict of millions."""
    places, bits = np.arange(len(texts), dtype=np.int32), len(texts).bit_length()
    # With the place in its low bits, a hash sorts without an index, which is much faster.
    packed = hashes >> bits << bits | places
    packed.sort()
    is_first = np.ones(len(texts), bool)
    is_first[1:] = (packed[1:] ^ packed[:-1]) >> bits != 0
    if is_first.all():
        return places
    order = (packed & (1 << bits) - 1).astype(np.int32)
    del packed
    firsts = places.copy()
    firsts[order] = order[is_first][is_first.cumsum(dtype=np.int32) - 1]
    others: dict[str, int] = {}  # those that only share a hash with an earlier text
    at_once = 1 + _BYTES_COMPARED * len(texts) // (len(texts.data) + len(texts))
    for repeats in slices(np.flatnonzero(firsts != places), at_once):
        for at in repeats[texts.differ(repeats, firsts[repeats])].tolist():
            firsts[at] = others.setdefault(texts[at], at)
    return firsts
