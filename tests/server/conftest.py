import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from werkzeug.serving import make_server

from kbqa.api import load_matcher
from kbqa.server.addresses import reading_address
from kbqa.server.app import app_for
from kbqa.server.live import LiveKB
from kbqa.server.settings import Settings
from kbqa.store.source import KBSource

STAFF = """\
name,department,manager,salary,office
Ada Okafor,Finance,Ben Ito,72000,Lagos
Ben Ito,Finance,Cleo Marsh,91000,Osaka
Cleo Marsh,Legal,,120000,Leeds
Dev Rao,Legal,Cleo Marsh,68000,Quito
"""
# Its text would act, if it were ever taken for markup, for a link or for a formula.
HOSTILE = """\
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <http://example.org/> .
:mallory rdfs:label "Mallory Quist" ; a :Agent ;
    :homepage <javascript:window.hacked=1> ;
    :motto "<img src=x onerror=window.hacked=1>" ;
    :nickname "=1+1" ;
    :employer :firm .
:firm rdfs:label "Zorblax <script>window.hacked=1</script>" .
:Agent rdfs:label "<i>agent</i>" .
"""


@pytest.fixture(scope="session", autouse=True)
def no_token_from_the_shell():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("KBQA_TOKEN", raising=False)
        yield


@pytest.fixture(scope="session")
def matcher():
    return load_matcher(None)


@pytest.fixture(scope="session")
def write_staff(tmp_path_factory):
    def write():
        path = tmp_path_factory.mktemp("kb") / "staff.csv"
        path.write_text(STAFF, encoding="utf-8")
        return path

    return write


@pytest.fixture
def staff(write_staff):
    return write_staff()


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "hostile.ttl"
    path.write_text(HOSTILE, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def make_app(matcher):
    """Its files are not watched: a test calls `poll` itself."""

    def make(kb, **settings):
        return app_for(LiveKB(KBSource.of(kb), matcher, poll_seconds=0), Settings(**settings))

    return make


@pytest.fixture(scope="session")
def client(make_app, write_staff):
    return make_app(write_staff()).test_client()


@pytest.fixture(scope="session")
def world(make_app):
    return make_app(None).test_client()


@pytest.fixture(scope="session")
def serve():
    """Runs the real command on a free port, and gives its process and address."""

    @contextmanager
    def running(*flags, command=("-m", "kbqa", "serve")):
        arguments = [sys.executable, *command, "--port", "0", *map(str, flags)]
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
            try:
                said = ""
                while not (found := re.search(r"Serving .* at (\S+)", said)):
                    line = process.stderr.readline()
                    assert line, f"the server did not start:\n{said}"
                    said += line
                yield process, found[1]
            finally:
                process.kill()

    return running


@pytest.fixture(scope="session")
def link_to():
    """The address of a reading, so that a test does not depend on how the model reads words."""

    def link(app, query, question="my question", endpoint="pages.home"):
        with app.test_request_context():
            return reading_address(question, query, endpoint)

    return link


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    sync_api.expect.set_options(timeout=30_000)
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=offline,
            ignore_default_args=["--disable-back-forward-cache"],  # people's browsers have it
        )


@pytest.fixture
def page(browser):
    """Fails a test in which a script fails, or the content security policy blocks something."""
    with browser.new_context(ignore_https_errors=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
        assert faults == []


@pytest.fixture(params=[1100, 340], ids=["desktop", "phone"])
def sized(request, page):
    """The page at each width. It fails a test that leaves it wider than its window."""
    page.set_viewport_size({"width": request.param, "height": 700})
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") == request.param


@pytest.fixture(scope="module")
def host():
    """Serves an app from this process on a free port, and gives its address."""
    servers = []

    def start(app):
        servers.append(server := make_server("127.0.0.1", 0, app, threaded=True))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{server.port}"

    yield start
    for server in servers:
        server.shutdown()
