"""The cached indexes: what each was built from, and which can go."""

import errno
import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.folders import cache_folder

DEFAULT_LIMIT_GB = 20
_SOURCES = "sources.json"
_DAY_SECONDS = 86_400
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
_MANY_INDEXES = 100
_next_tidy: dict[Path, float] = {}


def indexes_folder() -> Path:
    return cache_folder() / "indexes"


def file_states(files: Sequence[Path]) -> dict[str, list[int]]:
    states = {str(path.resolve()): path.stat() for path in files}
    return {path: [state.st_size, state.st_mtime_ns] for path, state in states.items()}


@dataclass(frozen=True)
class Origin:
    """What an index was built from. It is not in the manifest, which a server shows."""

    paths: list[str]
    states: dict[str, list[int]]

    def save(self, folder: Path) -> None:
        (folder / _SOURCES).write_text(json.dumps(vars(self)), encoding="utf-8")

    @classmethod
    def of(cls, folder: Path) -> "Origin | None":
        try:
            saved = json.loads((folder / _SOURCES).read_text(encoding="utf-8"))
            return cls(list(map(str, saved["paths"])), dict(saved["states"]))
        except (OSError, ValueError, TypeError, KeyError):  # an older index has none
            return None


@dataclass(frozen=True)
class CachedIndex:
    folder: Path
    sources: list[str]
    size: int
    used: float

    @property
    def is_orphan(self) -> bool:
        if not self.sources:
            return self.used < time.time() - _DAY_SECONDS
        return not all(map(os.path.exists, self.sources))


def cached_indexes() -> list[CachedIndex]:
    """The most recently used first."""
    found = []
    for folder in indexes_folder().glob("[!.]*-*"):
        with suppress(OSError):  # another process may be removing it
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            origin = Origin.of(folder)
            found.append(
                CachedIndex(folder, origin.paths if origin else [], size, folder.stat().st_mtime)
            )
    return sorted(found, key=lambda entry: -entry.used)


def mark_used(folder: Path) -> None:
    with suppress(OSError):  # a cache that is read-only still serves
        os.utime(folder)


def size_limit() -> int:
    given = os.environ.get("KBQA_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    try:
        return int(float(given) * 2**30)
    except (ValueError, OverflowError) as error:
        raise KBQAError(f"KBQA_CACHE_GB is {given!r}. Give a number of gigabytes.") from error


def tidy() -> int:
    """Remove what killed runs left, indexes of deleted files, and the oldest beyond the limit.
    It returns how many indexes it looked at."""
    _remove_drafts()
    total, entries = 0, cached_indexes()
    for entry in entries:
        # The latest stays whatever its size, since it is about to be used.
        if entry.is_orphan or (total and total + entry.size > size_limit()):
            _remove(entry.folder)
        else:
            total += entry.size
    return len(entries)


def tidy_unless_just_done() -> None:
    """It reads every index, so tidying for each of many new files would take quadratic time."""
    folder, started = indexes_folder(), time.monotonic()
    if started >= _next_tidy.get(folder, 0) and tidy() > _MANY_INDEXES:
        _next_tidy[folder] = started + 20 * (time.monotonic() - started)


def clear() -> list[CachedIndex]:
    """Remove every index that is not being built, and return those."""
    _remove_drafts()
    return [entry for entry in cached_indexes() if _remove(entry.folder)]


def drafts(folder: Path, name: str = "*") -> list[Path]:
    """What `kbqa.folders.replacing` leaves in a folder when its process is killed."""
    pattern = f".{name}.{'[0-9a-f]' * 8}"
    return [*folder.glob(f"{pattern}.part"), *folder.glob(f"{pattern}.old")]


def lock_path(folder: Path) -> Path:
    """One lock covers every index of the same files and options, and their drafts."""
    return folder.with_name(f"{folder.name.lstrip('.').partition('-')[0]}.lock")


def is_full_disk(error: Exception) -> bool:
    """For an OSError, or for DuckDB's, which only quotes the system's words."""
    number = getattr(error, "errno", None)
    is_short_write = isinstance(error, OSError) and number is None  # as numpy reports one
    return is_short_write or any(n == number or os.strerror(n) in str(error) for n in _FULL_DISK)


def write_error(folder: Path, error: Exception) -> KBQAError:
    if is_full_disk(error):
        return KBQAError(
            f"The disk that holds {folder} is full, so the index cannot be written. Free some "
            "space, as `kbqa cache clear` does, or choose another disk with KBQA_CACHE or --out."
        )
    cause = str(getattr(error, "strerror", error)).splitlines()[0].rstrip(".")
    return KBQAError(f"The index cannot be written in {folder}: {cause}.")


def _remove_drafts() -> None:
    for draft in drafts(indexes_folder()):
        _remove(draft)


def _remove(folder: Path) -> bool:
    with _unless_building(folder) as is_free:
        if is_free:
            shutil.rmtree(folder, ignore_errors=True)
    return not folder.exists()


@contextmanager
def _unless_building(folder: Path) -> Iterator[bool]:
    from filelock import FileLock

    try:
        lock = FileLock(lock_path(folder)).acquire(blocking=False)
    except OSError:  # which includes filelock's Timeout
        yield False
    else:
        with lock:
            yield True
