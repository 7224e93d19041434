"""The base model's download, from a hub on this machine."""

import os
import subprocess
import sys
import threading
from hashlib import sha256

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from kbqa.commonsense.base import REVISIONS, WEIGHTS

BASE = "distilbert/distilgpt2"
# The hub's client reads its variables once, so each download gets a process of its own.
SCRIPT = f"""
import sys
from kbqa import KBQAError
from kbqa.commonsense.base import base_opener
from kbqa.progress import Progress
try:
    print(len(base_opener(Progress())({BASE!r}).weights), "arrays")
except KBQAError as error:
    print(error)
"""


class Hub:
    """Serves a folder at the pinned revision alone."""

    def __init__(self, folder):
        self.folder, self.fault, self.requests = folder, None, 0

    @Request.application
    def __call__(self, request):
        self.requests += 1
        place, _, name = request.path.rpartition("/")
        if place != f"/{BASE}/resolve/{REVISIONS[BASE]}":
            return Response(status=404)
        content = (self.folder / name).read_bytes()
        headers = {"X-Repo-Commit": REVISIONS[BASE], "ETag": sha256(content).hexdigest()}
        if name == WEIGHTS and request.method == "GET" and self.fault:
            return Response(content[:100], self.fault, headers)
        return Response(content, 200, headers)


@pytest.fixture
def hub(tiny_base):
    hub = Hub(tiny_base)
    server = make_server("127.0.0.1", 0, hub, threaded=True)
    hub.address = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield hub
    server.shutdown()


def test_a_failed_download_is_told_and_can_be_repeated(hub, tmp_path):
    def download():
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        own = {"HF_ENDPOINT": hub.address, "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.check_output(command, env=others | own, text=True, timeout=300)

    for hub.fault in (403, 200):  # refused, and cut short
        assert "cannot be downloaded" in download()
    hub.fault = None
    assert download() == "28 arrays\n"
    hub.requests = 0
    assert (download(), hub.requests) == ("28 arrays\n", 0)
