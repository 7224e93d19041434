import errno
import json
import os
import shutil

import duckdb
import pytest
from filelock import FileLock

from kbqa.engines import tables
from kbqa.engines.tables import Tables
from kbqa.errors import KBQAError
from kbqa.store import building, cache
from kbqa.store.source import KBSource


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setenv("KBQA_CACHE", str(tmp_path / "cache"))
    (tmp_path / "data").mkdir()

    def table(name):
        (path := tmp_path / "data" / name).write_text("name,age\nRex,3\n")
        return path

    return table


def cached():
    return [entry.sources for entry in cache.cached_indexes()]


def test_list_and_clear(table, run):
    KBSource.of(path := table("a.csv")).open()
    assert str(path) in run("cache").out
    assert "Removed 1 index" in run("cache", "clear").out
    assert json.loads(run("cache", "--json").out)["indexes"] == []


def test_leftovers_and_indexes_of_deleted_files_go(table):
    KBSource.of(gone := table("a.csv")).open()
    gone.unlink()
    killed, running = (cache.indexes_folder() / f".{n}-f.0123abcd.part" for n in ("k", "r"))
    killed.mkdir()
    running.mkdir()
    with FileLock(cache.lock_path(running)):
        KBSource.of(kept := table("b.csv")).open()
    assert cached() == [[str(kept)]]
    assert cache.drafts(cache.indexes_folder()) == [running]


def test_the_least_recently_used_goes_beyond_the_limit(table, monkeypatch):
    first, second, third = (KBSource.of(table(name)) for name in ("a.csv", "b.csv", "c.csv"))
    for source in (first, second, first):
        source.open()
    monkeypatch.setenv("KBQA_CACHE_GB", str(2.5 * cache.cached_indexes()[0].size / 2**30))
    third.open()
    assert cached() == [[str(third.paths[0])], [str(first.paths[0])]]


def test_a_full_disk_is_named(table, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(building, "write_names", fill)
    with pytest.raises(KBQAError, match=r"disk that holds .*indexes is full"):
        KBSource.of(table("a.csv")).open()


def test_an_index_says_when_it_is_older_than_its_sources(table, tmp_path, run):
    (leftover := tmp_path / ".out.0123abcd.part").mkdir()
    KBSource.of(path := table("a.csv")).build(out := tmp_path / "out")
    assert not leftover.exists()
    assert run("info", "--kb", out).err == ""
    path.write_text("name,age\nRex,14\n")
    assert "older than a.csv" in run("info", "--kb", out).err
    path.unlink()
    assert run("info", "--kb", out).err == ""


def test_a_folder_is_read_again_when_a_file_is_added(table):
    source = KBSource.of(table("a.csv").parent)
    assert source.open().summary()["entities"] == 1
    table("b.csv")
    assert source.open().summary()["entities"] == 2
    assert len(cached()) == 1


def test_files_as_a_shell_expands_them(table, run):
    files = [table(name) for name in ("a.csv", "b.csv", "c.csv")]
    assert json.loads(run("info", "--kb", *files, "--json").out)["entities"] == 3
    assert run("info", "--kb", files[0], "stray").status == 2


def test_tables_count_as_their_indexes_do(table, tmp_path):
    index = KBSource.of(table("a.csv")).open()
    before = cache.cached_indexes()[0].size
    (leftover := index.folder / ".tables-x.0123abcd.part").mkdir()
    assert "a" in Tables(index).catalog.types
    assert cache.cached_indexes()[0].size > before
    assert not leftover.exists()

    own = KBSource.of(table("b.csv")).build(tmp_path / "out")
    assert "b" in Tables(own).catalog.types
    assert [str(own.folder)] in cached()
    shutil.rmtree(own.folder)
    cache.tidy()
    assert len(cached()) == 1


def test_a_disk_that_fills_up_under_the_tables_is_named(table, monkeypatch):
    def fill(*_):
        raise duckdb.IOException(f'Could not write file "x": {os.strerror(errno.ENOSPC)}')

    monkeypatch.setattr(tables, "load", fill)
    with pytest.raises(KBQAError, match=r"disk that holds .*indexes is full"):
        Tables(KBSource.of(table("a.csv")).open()).catalog  # noqa: B018
