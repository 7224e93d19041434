"""Which tuples of a data set train, which validate and which test."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from kbqa.commonsense.files import TEST, TRAIN, VALIDATION, Fact, read_facts
from kbqa.commonsense.relations import ATOMIC, CONCEPTNET, relation_named
from kbqa.errors import KBQAError
from kbqa.fetching.store import fetched_folder
from kbqa.sources import ReadOptions
from kbqa.store.source import PathLike, digest

HELD_OUT_SHARE = 20  # one head in this many
MOST_HELD_OUT = 1000
LEAST_HEADS = 100  # of fewer, none can be spared

_STEMS = {
    TRAIN: ("train100k", "v4_atomic_trn", "train"),
    VALIDATION: ("dev1", "dev2", "v4_atomic_dev", "dev", "valid", "validation"),
    TEST: ("v4_atomic_tst", "test"),
}


class Dataset:
    """`data` is a file, a folder, or the name of a fetched data set."""

    def __init__(self, data: PathLike, options: ReadOptions | None = None) -> None:
        self.path, self.options = Path(data).expanduser(), options or ReadOptions()
        if not self.path.exists() and str(data) in (CONCEPTNET, ATOMIC):
            self.path = fetched_folder(str(data))
        self.name = self.path.resolve().name

    @cached_property
    def splits(self) -> tuple[list[Fact], list[Fact]]:
        """Training and validation. Without training tuples, the validation ones serve for both."""
        training, validation = self._given(TRAIN), self._given(VALIDATION)
        if training and validation:
            return training, validation
        if not training and not validation:
            raise KBQAError(
                f"{self.path} has nothing to train on. Give a file of tuples that is no test "
                "split, or a folder with train100k.txt, v4_atomic_trn.csv or train.tsv."
            )
        return _with_heads_held_out(training or validation)

    @cached_property
    def test(self) -> list[Fact]:
        return self._given(TEST)

    @cached_property
    def whole_file(self) -> list[Fact]:
        return read_facts(self.path, self.options)

    @property
    def can_train(self) -> bool:
        return (
            bool(self._files(TRAIN) or self._files(VALIDATION))
            if self.path.is_dir()
            else any(fact.split != TEST for fact in self.whole_file)
        )

    def fingerprint(self) -> str:
        return digest(*self.splits)

    def _given(self, split: str) -> list[Fact]:
        if not self.path.is_dir():
            return [fact for fact in self.whole_file if (fact.split or TRAIN) == split]
        return [fact for file in self._files(split) for fact in read_facts(file, self.options)]

    def _files(self, split: str) -> list[Path]:
        """An archive may unpack into a folder of its own, and leave packed copies beside it."""
        found = sorted([*self.path.glob("*"), *self.path.glob("*/*")], key=lambda p: len(p.parts))
        by_stem: dict[str, Path] = {}
        for path in filter(Path.is_file, found):
            by_stem.setdefault(path.name.lower().partition(".")[0], path)
        return [by_stem[stem] for stem in _STEMS[split] if stem in by_stem]


def source_of(facts: Sequence[Fact]) -> str:
    """ConceptNet or ATOMIC, if all the relations are that one's."""
    sources = {relation_named(name).source for name in {fact.relation for fact in facts}}
    return sources.pop() if len(sources) == 1 else ""


def _with_heads_held_out(facts: list[Fact]) -> tuple[list[Fact], list[Fact]]:
    """The choice depends on the heads alone, so that `evaluate` finds the same ones."""
    heads = sorted({fact.head for fact in facts}, key=lambda h: (zlib.crc32(h.encode()), h))
    count = min(len(heads) // HELD_OUT_SHARE, MOST_HELD_OUT) if len(heads) >= LEAST_HEADS else 0
    held = set(heads[:count])
    return [f for f in facts if f.head not in held], [f for f in facts if f.head in held]
