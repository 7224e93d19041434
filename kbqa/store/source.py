"""What `--kb` names, and the cached index of files that have none."""

import glob
import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.folders import resource
from kbqa.progress import Progress
from kbqa.sources import READERS_VERSION, ReadOptions, read_files
from kbqa.sources.address import Address, is_address
from kbqa.sources.folders import source_files
from kbqa.store import cache
from kbqa.store.index import Index
from kbqa.store.memory import MANY_FACTS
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
    address: Address | None = None  # of a database or an endpoint, which has no files

    @classmethod
    def of(
        cls, kb: PathLike | Iterable[PathLike] | None, options: ReadOptions | None = None
    ) -> "KBSource":
        options = options or ReadOptions()
        given = [kb] if isinstance(kb, str | os.PathLike) else list(kb or ())
        if addresses := [Address.of(str(url)) for url in given if is_address(url)]:
            if len(given) > 1:
                raise KBQAError(f"{addresses[0]} cannot be asked beside other sources.")
            return cls((), options, str(addresses[0]), address=addresses[0])
        paths = tuple(map(Path, given))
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
        """A damaged index is one too, but not a folder with some other `index.json` in it."""
        if len(self.paths) != 1 or not self.paths[0].is_dir():
            return False
        with suppress(OSError), INDEX_FORMAT.manifest_path(self.paths[0]).open("rb") as manifest:
            if b'"kbqa-index"' in manifest.read(100):
                return True
        return any(self.paths[0].glob("out_*.npy"))

    @property
    def identity(self) -> str:
        """The same for the same files, whatever they hold and however they are read."""
        if self.address:
            return digest(self.name, self.address.settings)
        return "world" if self.bundled else digest(sorted({str(p.resolve()) for p in self.paths}))

    def files(self) -> list[Path]:
        """Those whose change makes the KB another."""
        if self.is_index:
            return [INDEX_FORMAT.manifest_path(self.paths[0])]
        files = source_files(self.paths)
        # SQLite keeps its latest changes beside the database.
        logs = [log for file in files if _has_content(log := Path(f"{file}-wal"))]
        return [*files, *logs, *map(Path, self.options.names)]

    def fingerprint(self) -> str:
        states = []
        for path in self.files():
            try:
                state = path.stat()
            except OSError as error:
                raise KBQAError(f"{path}: {error.strerror}. Check the path.") from error
            states.append((path.name, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
        return digest(states, READERS_VERSION, INDEX_FORMAT.version)

    def open(self, progress: Progress | None = None) -> Index:
        self._check_is_local()
        if self.is_index:
            if self.options != ReadOptions():
                raise KBQAError(
                    f"{self.paths[0]} is an index, so reading options have no effect on it. "
                    "Give them to `kbqa index`."
                )
            index = Index(self.paths[0])
            if progress and (notice := self.staleness()):
                progress.note(notice)
            return index
        family = digest(self._given(), self.options)
        folder = cache.indexes_folder() / f"{family}-{self.fingerprint()}"
        try:
            index = Index(folder)
        except KBQAError:  # not built yet, or partly cleared from the cache
            return self._build_cached(folder, family, progress or Progress())
        cache.mark_used(folder)
        return index

    def staleness(self) -> str | None:
        """A notice, if this is an index folder and a file that it was built from has changed."""
        origin = cache.Origin.of(self.paths[0]) if self.is_index else None
        if origin is None:
            return None
        # The index may have been copied to where its sources are not.
        present = tuple(filter(Path.exists, map(Path, origin.paths)))
        try:
            states = cache.file_states(KBSource(present).files())
        except (KBQAError, OSError):
            return None
        changed = [Path(p).name for p, state in states.items() if origin.states.get(p) != state]
        if not changed:
            return None
        return (
            f"The index {self.name} is older than {', '.join(changed[:5])}. "
            "Build it again with `kbqa index`."
        )

    def build(self, folder: Path, progress: Progress | None = None) -> Index:
        from kbqa.store.building import write_index

        self._check_is_local()
        if self.is_index:
            raise KBQAError(f"{self.paths[0]} is an index already. Name the files to index.")
        INDEX_FORMAT.check_replaceable(folder)
        target = folder.resolve()
        leftovers = cache.drafts(target.parent, glob.escape(target.name))
        self.fingerprint()  # names a file that is missing
        origin = cache.Origin(self._given(), cache.file_states(self.files()))
        graph = read_files(self.paths, self.options)
        if progress and (facts := len(graph.facts) // 3) >= MANY_FACTS:
            progress.note(f"Read {facts:,} facts. Writing their index.")
        try:
            write_index(graph, folder, self.options.date_order)
            origin.save(folder)
        except OSError as error:
            raise cache.write_error(target.parent, error) from error
        for leftover in leftovers:
            shutil.rmtree(leftover, ignore_errors=True)
        return Index(folder)

    def _check_is_local(self) -> None:
        if self.address:
            raise KBQAError(
                f"{self.name} is asked where it is, and this command needs a KB's files. "
                "Export the data, and name those files."
            )

    def _given(self) -> list[str]:
        return [str(path.resolve()) for path in (*self.paths, *map(Path, self.options.names))]

    def _build_cached(self, folder: Path, family: str, progress: Progress) -> Index:
        from filelock import FileLock

        cache.tidy_unless_just_done()  # before the lock, which this family's drafts need too
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(cache.lock_path(folder)).acquire()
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
            index = self.build(folder, progress)
            for stale in set(folder.parent.glob(f"{family}-*")) - {folder}:
                shutil.rmtree(stale, ignore_errors=True)
            cache.tidy_unless_just_done()
        for notice in () if self.bundled else index.notices():
            progress.note(notice)
        return index


def _has_content(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except OSError:
        return False
