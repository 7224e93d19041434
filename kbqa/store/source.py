"""What `--kb` names, and the cached index of files that have none."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.folders import cache_folder, resource
from kbqa.progress import Progress
from kbqa.sources import READERS_VERSION, ReadOptions, read_files
from kbqa.store.index import Index
from kbqa.store.schema import INDEX_FORMAT

PathLike = str | os.PathLike[str]
_QUIET_BYTES = 2_000_000  # smaller files are indexed before a note could be read


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class KBSource:
    paths: tuple[Path, ...]
    options: ReadOptions = field(default_factory=ReadOptions)
    name: str = ""
    bundled: bool = False

    @classmethod
    def of(
        cls, kb: PathLike | Iterable[PathLike] | None, options: ReadOptions | None = None
    ) -> "KBSource":
        options = options or ReadOptions()
        paths = tuple(map(Path, [kb] if isinstance(kb, str | os.PathLike) else kb or ()))
        if not paths:
            return cls((resource("world", "world.ttl.gz"),), ReadOptions(), "world", bundled=True)
        if paths == (Path("fb2m"),) and not paths[0].exists():
            from kbqa.fetching import fetched_file

            facts = fetched_file("fb2m")
            options = replace(options, names=options.names or (str(fetched_file("fb2m-names")),))
            return cls((facts,), options, "fb2m")
        paths = tuple(path.expanduser() for path in paths)
        return cls(paths, options, ", ".join(path.resolve().name for path in paths))

    @property
    def is_index(self) -> bool:
        return len(self.paths) == 1 and self.paths[0].is_dir()

    @property
    def identity(self) -> str:
        """The same for the same files, whatever they hold and however they are read."""
        return "world" if self.bundled else digest(sorted({str(p.resolve()) for p in self.paths}))

    def files(self) -> list[Path]:
        """Those whose change makes the KB another."""
        if self.is_index:
            return [INDEX_FORMAT.manifest_path(self.paths[0])]
        return [*self.paths, *map(Path, self.options.names)]

    def fingerprint(self) -> str:
        states = []
        for path in self.files():
            try:
                state = path.stat()
            except OSError as error:
                raise KBQAError(f"{path}: {error.strerror}. Check the path.") from error
            states.append((state.st_size, state.st_mtime_ns, state.st_ctime_ns))
        return digest(states, READERS_VERSION, INDEX_FORMAT.version)

    def open(self, progress: Progress | None = None) -> Index:
        if self.is_index:
            if self.options != ReadOptions():
                raise KBQAError(
                    f"{self.paths[0]} is an index, so reading options have no effect on it. "
                    "Give them to `kbqa index`."
                )
            return Index(self.paths[0])
        family = digest([str(path.resolve()) for path in self.files()], self.options)
        folder = cache_folder() / "indexes" / f"{family}-{self.fingerprint()}"
        try:
            return Index(folder)
        except KBQAError:  # not built yet, or partly cleared from the cache
            return self._build_cached(folder, family, progress or Progress())

    def build(self, folder: Path) -> Index:
        from kbqa.store.building import write_index

        INDEX_FORMAT.check_replaceable(folder)
        write_index(read_files(self.paths, self.options), folder, self.options.date_order)
        return Index(folder)

    def _build_cached(self, folder: Path, family: str, progress: Progress) -> Index:
        from filelock import FileLock

        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder.with_name(f"{family}.lock")).acquire()
        except OSError as error:
            raise KBQAError(
                f"The cache {folder.parent} cannot be written: {error.strerror}. "
                "Set KBQA_CACHE to a folder that can."
            ) from error
        with lock:
            try:
                return Index(folder)  # another process was building it
            except KBQAError:
                shutil.rmtree(folder, ignore_errors=True)
            if sum(path.stat().st_size for path in self.files()) > _QUIET_BYTES:
                progress.note(f"Indexing {self.name}. This is done once.")
            index = self.build(folder)
            for stale in set(folder.parent.glob(f"{family}-*")) - {folder}:
                shutil.rmtree(stale, ignore_errors=True)
        for notice in index.notices():
            progress.note(notice)
        return index
