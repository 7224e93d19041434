import gzip
import hashlib
import io
import json
import stat
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import typer
from filelock import FileLock
from typer.testing import CliRunner

from kbqa.cli.fetch import fetch as fetch_command
from kbqa.errors import KBQAError
from kbqa.fetching import fetch, fetched_file, transfer, unpacking
from kbqa.fetching.catalogue import DATA_SETS

PUBLISHED = dict(DATA_SETS)


def tar_of(files, kind=tarfile.REGTYPE):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.type = len(content), kind
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zip_of(files, kind=stat.S_IFREG):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = kind << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


QUESTIONS = tar_of(
    {
        f"SimpleQuestions_v2/{name}": name.encode()
        for name in (*DATA_SETS["simplequestions"].files, "freebase-subsets/freebase-FB5M.txt")
    }
)
NAMES = b"hello\n"
CHECKS = {
    "simplequestions": (len(QUESTIONS), ("sha256", hashlib.sha256(QUESTIONS).hexdigest())),
    "fb2m-names": (None, ("git-blob", "ce013625030ba8dba906f756967f9e9ca394464a")),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        if self.path not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: self.server.cut_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Every address in the catalogue is replaced by /main/FILE and /mirror/FILE on this server."""
    monkeypatch.setenv("KBQA_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requested, server.cut_at = {}, [], None
        root = f"http://127.0.0.1:{server.server_port}"
        for name, data_set in DATA_SETS.items():
            size, checksum = CHECKS.get(name, (None, None))
            downloads = tuple(
                replace(
                    download,
                    urls=tuple(
                        f"{root}/{host}/{download.file_name}"
                        for host in ("main", "mirror")
                        if download.urls
                    ),
                    size=size,
                    checksum=checksum,
                )
                for download in data_set.downloads
            )
            monkeypatch.setitem(DATA_SETS, name, replace(data_set, downloads=downloads))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def stored_files(tmp_path):
    return [p.name for p in tmp_path.rglob("*") if p.is_file() and p.suffix != ".lock"]


def test_fb2m_is_fetched_once(server):
    with pytest.raises(KBQAError, match="kbqa fetch fb2m"):
        fetched_file("fb2m")
    server.files = {"/main/SimpleQuestions_v2.tgz": QUESTIONS, "/main/FB5M.name.txt.bz2": NAMES}
    steps = []
    folder = fetch("fb2m", progress=lambda *step: steps.append(step))
    assert fetched_file("fb2m").read_text() == "freebase-subsets/freebase-FB2M.txt"
    assert fetched_file("fb2m-names").read_bytes() == NAMES
    assert fetched_file("test") == folder / "annotated_fb_data_test.txt"
    assert not list(folder.rglob("*FB5M*"))
    assert ("Downloading SimpleQuestions_v2.tgz", len(QUESTIONS), len(QUESTIONS)) in steps
    assert fetch("fb2m") == folder
    assert len(server.requested) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n<!DOCTYPE html><p>Sign in", "web page"),
        (QUESTIONS[:-9], "bytes instead of"),
        (QUESTIONS + b"0", "larger than"),
        (QUESTIONS[:-1] + b"x", "sha256 checksum"),
    ],
    ids=["page", "short", "long", "changed"],
)
def test_bad_copy_is_refused_and_the_mirror_is_tried(server, tmp_path, content, cause):
    server.files["/main/SimpleQuestions_v2.tgz"] = content
    with pytest.raises(KBQAError, match=f"(?s){cause}.*mirror.*404.*--archive"):
        fetch("simplequestions")
    assert stored_files(tmp_path) == []
    server.files["/mirror/SimpleQuestions_v2.tgz"] = QUESTIONS
    assert fetch("simplequestions") == fetched_file("train").parent


def test_dropped_connection(server):
    server.files["/main/atomic_data.tgz"], server.cut_at = QUESTIONS, 50
    with pytest.raises(KBQAError, match="cut short at 50 of"):
        fetch("atomic")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (QUESTIONS[:-4], "cut short"),
        (b"Not found", "not a whole tar.gz"),
        (tar_of({}), "empty"),
        (tar_of({"a": b"1", "../outside": b"1"}), "leaves its folder"),
        (tar_of({"link": b""}, tarfile.SYMTYPE), "link"),
        (tar_of({"zeros": bytes(2**20)}), "expands"),
    ],
    ids=["cut", "text", "empty", "parent", "link", "bomb"],
)
def test_bad_archive_without_a_checksum(server, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_BYTES", 0)
    server.files["/main/atomic_data.tgz"] = content
    with pytest.raises(KBQAError, match=cause):
        fetch("atomic")
    assert stored_files(tmp_path) == []


def test_own_archive_is_used_and_a_bad_one_changes_nothing(server, tmp_path):
    archive = tmp_path / "renamed.tgz"
    archive.write_bytes(QUESTIONS)
    fetch("simplequestions", archive)
    archive.write_bytes(QUESTIONS[:99])
    with pytest.raises(KBQAError, match="99 bytes"):
        fetch("simplequestions", archive)
    assert fetched_file("valid").is_file()
    assert archive.exists()
    assert server.requested == []


def test_own_folder_spares_the_files_that_it_holds(server, tmp_path):
    for name in ("train100k", "dev1", "dev2"):
        (tmp_path / f"{name}.txt.gz").write_bytes(gzip.compress(b"mine"))
    server.files["/main/test.txt.gz"] = gzip.compress(b"served")
    folder = fetch("conceptnet", tmp_path)
    assert (folder / "dev1.txt").read_text() == "mine"
    assert (folder / "test.txt").read_text() == "served"


def test_wrong_arguments(tmp_path):
    with pytest.raises(KBQAError, match=r"not a data set\. Use fb2m, simplequestions"):
        fetch("freebase")
    with pytest.raises(KBQAError, match="no such file"):
        fetch("glove", tmp_path / "absent")
    with pytest.raises(KBQAError, match="published name"):
        fetch("fb2m", tmp_path)


def test_one_fetch_at_a_time(tmp_path):
    lock = FileLock(tmp_path / "data" / "datasets" / ".atomic.lock")
    with lock, pytest.raises(KBQAError, match="Another kbqa"):
        fetch("atomic")


def test_command_prints_only_the_folder(server, tmp_path):
    server.files["/main/atomic_data.tgz"] = tar_of({"v4_atomic_dev.csv": b"event"})
    app = typer.Typer()
    app.command()(fetch_command)
    result = CliRunner().invoke(app, ["atomic"])
    assert result.stdout == f"{tmp_path / 'data' / 'datasets' / 'atomic'}\n"
    assert "Downloading" in result.stderr


def test_the_pools_are_kept_beside_their_list(server):
    server.files = {f"/main/{file}": file.encode() for file in DATA_SETS["pools"].files}
    assert fetch("pools") == fetched_file("relations").parent
    for split in ("train", "valid", "test"):
        assert fetched_file(f"{split}-pools").read_text() == f"{split}.replace_ne.withpool"


def test_the_pools_checksums_fit_the_real_files(shared_data):
    _, *downloads = PUBLISHED["pools"].downloads  # there is no copy of the training pools
    valid, test, relations = (shared_data / "simplequestions" / d.file_name for d in downloads)
    for path, download in zip((valid, test, relations), downloads, strict=True):
        transfer.verify(path, download, lambda *_: None)
    with pytest.raises(transfer.BadCopyError, match="git-blob checksum"):
        transfer.verify(valid, downloads[1], lambda *_: None)


def test_spider_is_taken_from_the_users_own_download(server, tmp_path):
    with pytest.raises(KBQAError, match=r"Download it from https://yale.*--archive"):
        fetch("spider")
    files = ("spider_data/dev.json", "spider_data/database/a/a.sqlite", "__MACOSX/._spider_data")
    (tmp_path / "spider.zip").write_bytes(zip_of(dict.fromkeys(files, b"[]")))
    folder = fetch("spider", tmp_path / "spider.zip")
    assert sorted(path.name for path in folder.iterdir()) == ["database", "dev.json"]
    assert (folder / "database" / "a" / "a.sqlite").read_bytes() == b"[]"
    assert (fetch("spider"), server.requested) == (folder, [])


TABLES = zip_of({"WikiTableQuestions/data/training.tsv": b"id\tutterance" * 9})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLES[:-30], "not a whole zip"),
        (TABLES[:70] + b"\xff\xff" + TABLES[72:], "not a whole zip"),
        (zip_of({}), "empty"),
        (zip_of({"a": b"1", "../outside": b"1"}), "leaves its folder"),
        (zip_of({"link": b"a"}, stat.S_IFLNK), "link"),
        (zip_of({"zeros": bytes(2**20)}), "expands"),
    ],
    ids=["cut", "changed", "empty", "parent", "link", "bomb"],
)
def test_bad_zip_is_refused_and_the_mirror_is_tried(server, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_BYTES", 0)
    (download,) = DATA_SETS["wikitablequestions"].downloads
    server.files[f"/main/{download.file_name}"] = content
    with pytest.raises(KBQAError, match=cause):
        fetch("wikitablequestions")
    assert stored_files(tmp_path) == []
    server.files[f"/mirror/{download.file_name}"] = TABLES
    assert (fetch("wikitablequestions") / "data" / "training.tsv").read_text().startswith("id")


def test_the_links_commands_know_the_fetched_olpbench(server, run, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = data.parent / "samples" / "links-1" / "default"
    evaluate = ("links", "evaluate", "olpbench", "--model", model, "--json")
    for command in (
        evaluate,
        *(("links", c, "olpbench", "--out", "x") for c in ("train", "build")),
    ):
        assert "Run `kbqa fetch olpbench`" in run(*command).err
    files = {
        "olpbench/train_data_thorough.txt": b"rome\tis in\titaly\trome\titaly\n",
        "olpbench/test_data.txt": b"dante\twas born in\tflorence\tdante\tflorence\n",
    }
    server.files["/main/olpbench.tar.gz"] = tar_of(files)
    fetch("olpbench")
    assert json.loads(run(*evaluate).out)["triples"] == 1
    (tmp_path / "olpbench").mkdir()
    assert "olpbench has no train_data.txt" in run(*evaluate).err
