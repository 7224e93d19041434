"""Millions of strings, in a fifth of the memory that a list of them takes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Item = TypeVar("Item")
BATCH_SIZE = 20_000
_FEW = 100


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
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def slices(items: Any, size: int = BATCH_SIZE) -> Iterator[Any]:
    return (items[start : start + size] for start in range(0, len(items), size))


def hashes_of(texts: Iterable[str]) -> Ints:
    """They differ from one process to the next, so they are never stored."""
    return np.fromiter(map(hash, texts), np.int64)


def first_places(texts: Sequence[str]) -> Ints:
    """For each text, where it first stands. Sorting hashes beats a dict of millions."""
    hashes = hashes_of(texts)
    order = np.argsort(hashes)
    hashes = hashes[order]
    is_first = np.ones(len(texts), bool)
    is_first[1:] = hashes[1:] != hashes[:-1]
    del hashes
    if is_first.all():
        return np.arange(len(texts))
    places = np.empty(len(texts), np.int32)
    places[order] = np.minimum.reduceat(order, np.flatnonzero(is_first))[is_first.cumsum() - 1]
    repeats = np.flatnonzero(places != np.arange(len(texts)))
    objects = np.array(texts, object)
    if (objects[repeats] == objects[places[repeats]]).all():
        return places
    seen: dict[str, int] = {}  # two texts share a hash
    return np.array([seen.setdefault(text, at) for at, text in enumerate(texts)])
