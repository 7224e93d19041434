"""Building a benchmark folder in OLPBench's layout. The triples are streamed, twice."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.formats import FolderFormat
from kbqa.links.dataset import CLUSTERS, LEVELS, TEST, Dataset
from kbqa.links.files import Row, join_mentions, read_clusters, read_rows, split_mentions
from kbqa.links.leakage import Leaks
from kbqa.links.phrases import mention_key, relation_key
from kbqa.sources import ReadOptions

BENCHMARK_FORMAT = FolderFormat("benchmark", 1, "kbqa links build")
MIN_RELATION_TOKENS = 3
MAX_DEFAULT_SIZE = 10_000
_DEFAULT_SHARE = 0.05


def build(
    raw: Path, out: Path, clusters: Path | None, size: int | None, seed: int, options: ReadOptions
) -> dict[str, Any]:
    BENCHMARK_FORMAT.check_replaceable(out)
    if size is not None and size < 1:
        raise KBQAError(f"The size is {size}. Give at least 1.")
    groups = read_clusters(clusters, options) if clusters else []
    rows: Callable[[], Iterator[Row]]
    if raw.is_dir():
        data = Dataset(raw, options)
        rows, groups = data.rows, groups or data.clusters()
        splits = {
            path.name.partition(".")[0].lower(): list(read_rows(path, options))
            for path in data.evaluation_files()
        }
        if not splits or size is not None:
            raise KBQAError(
                f"A folder keeps its own test and validation files, and {raw} has "
                f"{'them' if splits else 'none'}. To draw new ones, name a file of triples."
            )
    else:
        rows = partial(read_rows, raw, options)
        splits = _drawn(rows(), groups, size, seed, raw.name)

    leaks = Leaks(row for split in splits.values() for row in split)
    counts = Counter({name: len(split) for name, split in splits.items()})
    with replacing(out) as draft:
        draft.mkdir()
        with ExitStack() as stack:

            def opened(stem: str) -> Any:
                path = draft / f"{stem}.txt"
                return stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))

            for name, split in splits.items():
                opened(name).writelines(map(_line, split))
            if groups:
                opened(CLUSTERS).writelines(f"{join_mentions(group)}\n" for group in groups)
            training = {level: opened(f"train_data_{level}") for level in LEVELS}
            counts.update({f"train_data_{level}": 0 for level in LEVELS})
            for row in rows():
                for level in leaks.levels_keeping(row):
                    training[level].write(_line(row))
                    counts[f"train_data_{level}"] += 1
        record = {"source": raw.resolve().name, "seed": seed, "triples": dict(counts)}
        BENCHMARK_FORMAT.write_manifest(draft, record)
    return record


def _line(row: Row) -> str:
    return "\t".join(row) + "\n"


class _Sample:
    """The distinct triples with the lowest seeded hashes, whatever the order of lines."""

    def __init__(self, size: int, seed: str) -> None:
        self._size, self._seed = size, seed
        self._rows: dict[bytes, Row] = {}
        self.offered = 0

    def offer(self, identity: str, row: Row) -> None:
        self.offered += 1
        self._rows.setdefault(hashlib.sha256(f"{self._seed}\t{identity}".encode()).digest(), row)
        if len(self._rows) > 2 * self._size:
            self._rows = dict(sorted(self._rows.items())[: self._size])

    def rows(self) -> list[Row]:
        return [row for _, row in sorted(self._rows.items())[: self._size]]


def _drawn(
    rows: Iterable[Row], groups: list[list[str]], size: int | None, seed: int, name: str
) -> dict[str, list[Row]]:
    mentions = {key: group for group in groups for key in group}
    most = size or MAX_DEFAULT_SIZE
    anything, linked = _Sample(3 * most, f"all {seed}"), _Sample(2 * most, f"linked {seed}")
    for row in rows:
        if len(row.relation.split()) < MIN_RELATION_TOKENS:
            continue
        anything.offer(identity := _identity(row), Row(*row[:3]))
        subjects = split_mentions(row.subjects) or mentions.get(mention_key(row.subject))
        objects = split_mentions(row.objects) or mentions.get(mention_key(row.object))
        if subjects and objects:
            linked.offer(identity, Row(*row[:3], join_mentions(subjects), join_mentions(objects)))
    if anything.offered and not linked.offered:
        raise KBQAError(
            f"No triple of {name} has entity mentions on both sides. List each side's mentions in "
            "a fourth and a fifth column, or give --clusters a file with an entity's on each line."
        )
    size = size or max(1, min(most, int(linked.offered * _DEFAULT_SHARE)))
    chosen = linked.rows()[: 2 * size]
    taken = set(map(_identity, chosen))
    raw = [row for row in anything.rows() if _identity(row) not in taken][:size]
    if len(chosen) < 2 * size or len(raw) < size:
        raise KBQAError(
            f"{name} has too few triples whose relation has {MIN_RELATION_TOKENS} words or more: "
            f"sets of {size:,} need {3 * size:,}, of which {2 * size:,} between entity mentions. "
            "Give more triples, or a smaller --size."
        )
    return {
        TEST: chosen[:size],
        "validation_data_linked": chosen[size:],
        "validation_data_mention": [Row(*row[:3]) for row in chosen[size:]],
        "validation_data_all": raw,
    }


def _identity(row: Row) -> str:
    return f"{mention_key(row.subject)}\t{relation_key(row.relation)}\t{mention_key(row.object)}"
