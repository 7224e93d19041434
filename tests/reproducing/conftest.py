import gzip
import re
import shlex
import shutil
from functools import partialmethod
from pathlib import Path

import pytest

from kbqa.fetching.catalogue import ROLES

PAGE = Path(__file__).parents[2] / "docs" / "reproduce.md"


@pytest.fixture
def fetched(freebase, tmp_path, monkeypatch):
    """A tiny data set where `kbqa fetch` would put the real ones, and an empty working folder."""
    monkeypatch.setenv("KBQA_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    places = {
        role: tmp_path / "data" / "datasets" / data_set / file
        for role, (_, data_set, file) in ROLES.items()
    }
    for place in places.values():
        place.parent.mkdir(parents=True, exist_ok=True)
    files = {"fb2m": freebase.facts, "fb2m-names": freebase.names, "valid": freebase.valid}
    for role, file in files.items():
        shutil.copy(file, places[role])
    shutil.copy(freebase.valid, places["test"])
    asked = freebase.train.read_text().splitlines(keepends=True)
    places["train"].write_text("".join(line for line in asked if "language" not in line))
    places["glove"].write_bytes(gzip.compress(b"who 1 0 0 0\nbook 0 1 0 0\nfilm 0 0 1 0\n"))
    return places


@pytest.fixture
def fetch_pools(fetched):
    """Puts pools of two relations where `kbqa fetch pools` would."""

    def put():
        fetched["relations"].write_text("/book/written_work/author\n/film/film/directed_by\n")
        pair = "1\t2 1\twho wrote #head_entity#\n2\t1 2\twho directed #head_entity# ?\n"
        for split, pairs in {"train": 3, "valid": 1, "test": 2}.items():
            fetched[f"{split}-pools"].write_text(pair * pairs)

    return put


@pytest.fixture(scope="session")
def documented():
    """The arguments of the one command on the page that holds this text."""
    commands = re.findall(r"^kbqa (.*)", PAGE.read_text("utf-8"), re.MULTILINE)

    def find(text):
        (command,) = (command for command in commands if text in command)
        return shlex.split(command, comments=True)

    return find


@pytest.fixture
def untraced(monkeypatch):
    """A few steps take less time than tracing their graph, which tests/training does."""
    from kbqa.mhmn.network.mhmn import MHMN

    monkeypatch.setattr(MHMN, "compile", partialmethod(MHMN.compile, run_eagerly=True))
