"""A KB's tables in DuckDB. They are derived from its index, and kept in the cache."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kbqa.catalog.building import read_contents
from kbqa.catalog.schema import Catalog, Relation, Type
from kbqa.deadline import interruptible, off_the_clock
from kbqa.engines.edges import result_edges
from kbqa.engines.engine import Engine, Fetched, QueryError, Record, Statement
from kbqa.engines.loading import load
from kbqa.engines.lookup import Facts, facts_of
from kbqa.engines.sql import compile_query
from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.formats import FolderFormat
from kbqa.query.columns import columns_of
from kbqa.query.tree import Query
from kbqa.result import MAX_ROWS
from kbqa.store import cache
from kbqa.store.index import Index
from kbqa.store.memory import MANY_FACTS, release_memory
from kbqa.store.source import digest

if TYPE_CHECKING:
    from kbqa.engines.sparql.file_triples import FileTriples

# Part of the folder's name. Raise it whenever some index would give other tables.
_TABLES_VERSION = 2
_FORMAT = FolderFormat("tables", 1, "kbqa ask")
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_FEW_FACTS = 500_000  # for these, a second thread costs more than it saves
_LONG_COLUMN = 50_000
_FEW_COLUMNS = 20
_NUMBERED = "(SELECT *, row_number() OVER () AS _place FROM found)"


class _WriteError(Exception):
    """DuckDB could not write its file."""


class Tables(Engine):
    """Without `keep`, the tables last only as long as this object."""

    def __init__(self, index: Index, keep: bool = True) -> None:
        self._index, self._keep, self._opening = index, keep, threading.Lock()
        self._local = threading.local()

    @cached_property
    def catalog(self) -> Catalog:  # type: ignore[override]
        manifest = _FORMAT.read_manifest(self._folder)
        stored: list[dict[str, Any]] = [
            {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
            for fields in manifest["relations"]
        ]
        relations = [Relation(**fields) for fields in stored]
        types = [Type(**fields) for fields in manifest["types"]]
        return Catalog(types, relations, np.asarray(np.load(self._folder / "types.npy", "r")))

    def run(self, query: Query, limit: int = MAX_ROWS) -> Fetched:
        columns = columns_of(query, self.catalog)
        statement = compile_query(query, columns, self.catalog, self._index)
        with self._cursor() as cursor:
            records = cursor.execute(statement.sql, statement.parameters).fetchmany(limit + 1)
        return Fetched(columns, statement, records[:limit], len(records) > limit)

    def count_rows(self, fetched: Fetched) -> int:
        return self.over(fetched.statement, "SELECT count(*) FROM found")[0][0]

    def count_distinct(self, fetched: Fetched, place: int) -> int:
        sql = f"SELECT count(*) FROM (SELECT DISTINCT {_outputs(fetched, place)} FROM found)"
        return self.over(fetched.statement, sql)[0][0]

    def first_distinct(self, fetched: Fetched, place: int, limit: int) -> list[Record]:
        sql = f"SELECT {_outputs(fetched, place)} FROM {_NUMBERED} GROUP BY ALL"
        return self.over(fetched.statement, f"{sql} ORDER BY min(_place) LIMIT {limit:d}")

    def sorted_by(self, fetched: Fetched, place: int, descending: bool) -> list[Record]:
        key = f"#{fetched.statement.outputs[place].value + 1}"
        key = f"lower({key}::TEXT)" if fetched.columns[place].kind in ("text", "link") else key
        order = f"{key}{' DESC' * descending} NULLS LAST, _place"
        sql = f"SELECT * FROM {_NUMBERED} ORDER BY {order} LIMIT {MAX_ROWS}"
        return [record[:-1] for record in self.over(fetched.statement, sql)]

    def facts(self, query: Query, fetched: Fetched) -> Facts:
        return facts_of(self._index, result_edges(query, fetched, self, self._index))

    def sparql(self, query: Query, fetched: Fetched) -> str | None:
        is_rdf = self._index.manifest.get("rdf")
        return self._triples.sparql(query, fetched.columns) if is_rdf else None

    @cached_property
    def _triples(self) -> "FileTriples":
        from kbqa.engines.sparql.file_triples import FileTriples

        return FileTriples(self._index, self.catalog)

    def over(self, statement: Statement, sql: str) -> list[Record]:
        """Run SQL over a statement's whole result, which it names as `found`."""
        with self._cursor() as cursor:
            whole = f"WITH found AS ({statement.sql}) {sql}"
            return cursor.execute(whole, statement.parameters).fetchall()

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        import duckdb

        if not hasattr(self._local, "cursor"):
            self._local.cursor = self._connection.cursor()
        try:
            with interruptible(self._local.cursor.interrupt):
                yield self._local.cursor
        except duckdb.OutOfMemoryException as error:
            raise QueryError("The query needs more memory than it may use.") from error
        except duckdb.Error as error:
            refusals = duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError
            if not (isinstance(error, refusals) or type(error) is duckdb.Error):
                raise
            raise QueryError(f"The query cannot be run: {str(error).splitlines()[0]}") from error

    @cached_property
    def _connection(self) -> Any:
        import duckdb

        config: dict[str, Any] = _OFFLINE | {"enable_external_access": False, "temp_directory": ""}
        if self._index.manifest["facts"] < _FEW_FACTS:
            config |= {"threads": 1, "memory_limit": "1GB"}
        return duckdb.connect(self._folder / "tables.duckdb", read_only=True, config=config)

    @cached_property
    @off_the_clock()
    def _folder(self) -> Path:
        index = self._index
        state = index.folder.joinpath("index.json").stat()
        name = f"tables-{digest(_TABLES_VERSION, state.st_size, state.st_mtime_ns)}"
        place = index.folder.resolve()
        # An index in the cache keeps them, so that both go together. Any other is left as it is.
        is_cached = place.is_relative_to(cache.indexes_folder().resolve())
        home = place if is_cached else cache.indexes_folder() / f"{digest(str(place))}-tables"
        with self._opening:
            try:
                if self._keep:
                    return self._kept(home / name, is_cached)
            except (OSError, _WriteError) as error:
                if cache.is_full_disk(error):  # one that is read-only only costs time
                    raise cache.write_error(home.parent, error) from error
            scratch = Path(tempfile.mkdtemp(prefix="kbqa-"))
            remove = weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            try:
                self._build(scratch)
            except (OSError, _WriteError) as error:
                remove()
                raise cache.write_error(scratch.parent, error) from error
            return scratch

    def _kept(self, folder: Path, is_cached: bool) -> Path:
        home = folder.parent
        if not self._is_whole(folder):
            from filelock import FileLock

            home.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(cache.lock_path(home)):
                if not self._is_whole(folder):
                    home.mkdir(exist_ok=True)
                    if not is_cached:
                        cache.Origin([str(self._index.folder.resolve())], {}).save(home)
                    for stale in (*home.glob("tables-*"), *cache.drafts(home)):
                        shutil.rmtree(stale, ignore_errors=True)
                    with replacing(folder) as draft:
                        draft.mkdir()
                        self._build(draft)
        cache.mark_used(home)
        return folder

    @staticmethod
    def _is_whole(folder: Path) -> bool:
        try:
            _FORMAT.read_manifest(folder)
        except KBQAError:
            return False
        return True

    def _build(self, folder: Path) -> None:
        import duckdb

        facts = self._index.manifest["facts"]
        release_memory(facts)
        # A second mapping of the index, whose pages go once it is read.
        contents = read_contents(Index(self._index.folder) if facts > MANY_FACTS else self._index)
        release_memory(facts)
        config: dict[str, Any] = _OFFLINE | {"threads": 1}
        if facts < _LONG_COLUMN * len(contents.catalog.relations):
            config["default_block_size"] = 16384  # every column takes at least a block
        elif len(contents.catalog.relations) <= _FEW_COLUMNS:
            config["memory_limit"] = "400MB"  # or it keeps all that it has written
        try:
            with duckdb.connect(folder / "tables.duckdb", config=config) as connection:
                connection.begin()
                load(connection, contents, self._index)
                connection.commit()
                connection.execute("CHECKPOINT")  # closing would hide its failure
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise _WriteError(str(error)) from error
        catalog = contents.catalog
        np.save(folder / "types.npy", catalog.node_types)
        described = {
            "types": list(map(asdict, catalog.types.values())),
            "relations": list(map(asdict, catalog.relations)),
        }
        _FORMAT.write_manifest(folder, described)


def _outputs(fetched: Fetched, place: int) -> str:
    return ", ".join(f"#{own + 1}" for own in fetched.statement.outputs[place].places)
