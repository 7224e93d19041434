import shutil
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from werkzeug.serving import make_server

from kbqa import KBQA, ReadOptions
from kbqa.cli import main
from kbqa.store.source import KBSource

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the tests out of the user's cache and data folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBQA_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("KBQA_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def staff_qa(data, private_folders):
    return KBQA.open(data / "staff.csv")


@pytest.fixture
def run(capsys):
    """Runs the command line in this process, and gives its status and output."""

    def run_command(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=out, err=err)

    return run_command


@pytest.fixture
def browse():
    """Serves an app on a free port, and gives a Chromium page whose addresses start there."""
    sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")

    @contextmanager
    def browsing(app):
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        offline = ["--disable-background-networking", "--disable-component-update"]
        try:
            with sync_api.sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium, args=offline)
                yield browser.new_page(base_url=f"http://127.0.0.1:{server.port}")
        finally:
            server.shutdown()

    return browsing


@pytest.fixture(scope="session")
def freebase(tmp_path_factory):
    """An invented KB in Freebase's formats, where each title is both a book and a film."""
    folder = tmp_path_factory.mktemp("freebase")
    site = "www.freebase.com/"
    titles = [
        f"{a} {b}"
        for a in ("Silver", "Quiet", "Broken")
        for b in ("Harbour", "Lantern", "Orchard", "Meadow")
    ]
    asked = {
        "b": {
            "book/written_work/author": "who wrote the book",
            "book/book/genre": "what genre is the book",
        },
        "f": {
            "film/film/directed_by": "who directed the film",
            "film/film/language": "what language is the film",
        },
    }
    facts, names, questions = [], [], []
    for number, title in enumerate(titles):
        for kind, relations in asked.items():
            names.append((f"{kind}{number}", title))
            for relation, wording in relations.items():
                answer = f"{relation.rpartition('/')[2].replace('_', '')}{number}"
                names.append((answer, answer.title()))
                facts.append(f"{site}m/{kind}{number}\t{site}{relation}\t{site}m/{answer}")
                questions.append(f"{facts[-1]}\t{wording} {title}?")
    files = {
        "facts": facts,
        "names": [f'<fb:m.{key}>\t<fb:type.object.name>\t"{name}"\t.' for key, name in names],
        "train": questions[:36],
        "valid": questions[36:],
    }
    for name, lines in files.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    paths = SimpleNamespace(
        **{name: folder / f"{name}.txt" for name in files}, index=folder / "index"
    )
    KBSource.of(paths.facts, ReadOptions(names=[paths.names])).build(paths.index)
    return paths
