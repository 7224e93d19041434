"""What `DATA` names: a folder in OLPBench's layout, or a KB."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from kbqa.errors import KBQAError
from kbqa.links.files import Row, read_clusters, read_rows
from kbqa.progress import Progress
from kbqa.sources import ReadOptions
from kbqa.sources.files import plain_path
from kbqa.store.arrays import Ints
from kbqa.store.index import Index
from kbqa.store.schema import INDEX_FORMAT, Relation
from kbqa.store.source import KBSource, PathLike

LEVELS = ("simple", "basic", "thorough")
GRADES = ("all", "mention", "linked")
TEST, CLUSTERS = "test_data", "gold_clusters"
_TRAINING = ("train_data", *(f"train_data_{level}" for level in reversed(LEVELS)))
_VALIDATION = (*(f"validation_data_{grade}" for grade in reversed(GRADES)), "validation_data")
_FACTS_AT_ONCE = 100_000


def relation_phrase(relation: Relation) -> str:
    """How a link model knows a KB's relation."""
    return relation.key if relation.freebase else relation.label


def facts_at(index: Index, positions: Ints) -> tuple[Ints, Ints, Ints]:
    """The subject, the relation and the object of each of these facts."""
    edges = index.sides[False]
    groups = edges.offsets.searchsorted(positions, "right") - 1
    subjects = edges.groups.searchsorted(groups, "right") - 1
    return subjects, edges.relations[groups], edges.nodes[positions]


class Dataset:
    """A training file in place of its folder chooses among the folder's leakage levels."""

    def __init__(
        self,
        data: PathLike | Iterable[PathLike],
        options: ReadOptions | None = None,
        progress: Progress | None = None,
    ) -> None:
        given = [data] if isinstance(data, str | os.PathLike) else list(data)
        if not given:
            raise KBQAError("There is no data. Name a KB, or a folder in OLPBench's layout.")
        self._source = KBSource.of(given, options)
        self.options, self.name = self._source.options, self._source.name
        self._progress = progress or Progress()
        self._files: dict[str, Path] = {}
        self.training_file: Path | None = None
        first, *others = self._source.paths
        if others or INDEX_FORMAT.manifest_path(first).is_file():
            return
        if first.is_dir():
            self._files = _text_files(first)
            self.training_file = self.file(*_TRAINING)
            if self.training_file is None:
                raise KBQAError(
                    f"{first} has no train_data.txt or train_data_thorough.txt, and is no index. "
                    "Name a folder in OLPBench's layout, or a KB's files."
                )
        elif first.is_file() and _stem(first) in _TRAINING:
            self._files, self.training_file = _text_files(first.parent), first

    @property
    def is_kb(self) -> bool:
        return self.training_file is None

    @property
    def validation_file(self) -> Path | None:
        return self.file(*_VALIDATION)

    def file(self, *stems: str) -> Path | None:
        """The first of these that the folder has."""
        return next((self._files[stem] for stem in stems if stem in self._files), None)

    def evaluation_files(self) -> list[Path]:
        stems = sorted(stem for stem in self._files if stem.startswith(("validation_data", TEST)))
        return [self._files[stem] for stem in stems]

    def clusters(self) -> list[list[str]]:
        path = self.file(CLUSTERS)
        return read_clusters(path, self.options) if path else []

    def fingerprint(self) -> str:
        """Changes with what training reads."""
        if self.training_file is None:
            return self._source.fingerprint() + repr(self.options)
        files = filter(None, (self.training_file, self.validation_file))
        return KBSource(tuple(files)).fingerprint()

    def rows(self) -> Iterator[Row]:
        """The training triples, or a KB's facts, one at a time."""
        if self.training_file is None:
            return _facts(self._source.open(self._progress))
        return read_rows(self.training_file, self.options)


def _stem(path: Path) -> str:
    plain = plain_path(path)
    return plain.stem.lower() if plain.suffix.lower() in (".txt", ".tsv") else ""


def _text_files(folder: Path) -> dict[str, Path]:
    return {_stem(path): path for path in sorted(folder.iterdir()) if path.is_file()}


def _facts(index: Index) -> Iterator[Row]:
    count = len(index.sides[False].nodes)
    phrases = [relation_phrase(relation) for relation in index.relations]
    for start in range(0, count, _FACTS_AT_ONCE):
        positions = np.arange(start, min(start + _FACTS_AT_ONCE, count))
        subjects, relations, objects = facts_at(index, positions)
        worded = [phrases[relation] for relation in relations.tolist()]
        rows = map(Row, index.labels(subjects), worded, index.labels(objects))
        yield from (row for row in rows if row.subject.strip() and row.object.strip())
