import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from kbqa.errors import KBQAError
from kbqa.server.running import listen

RUN_SERVER = Path(__file__).parents[2] / "run_server.py"
QUESTIONS = [
    f"What is the {relation} of {name}?"
    for relation in ("office", "salary")
    for name in ("Ada Okafor", "Ben Ito", "Zed Quux")
]


def send(address, path, body):
    connection = HTTPConnection(urlsplit(address).netloc)
    connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
    return connection


def receive(connection):
    try:
        return json.load(connection.getresponse())
    finally:
        connection.close()


def test_a_taken_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(KBQAError, match=f"Port {port} .* already in use.*--port"):
            listen("127.0.0.1", port)


def test_many_clients_get_the_answers_of_one_and_edits_are_noticed(serve, staff):
    with serve("--kb", staff, command=[RUN_SERVER]) as (process, address):

        def ask_all(_=None):
            return [receive(send(address, "/api/ask", {"question": q})) for q in QUESTIONS]

        alone = ask_all()
        assert alone[0]["answers"][0]["label"] == "Lagos"
        with ThreadPoolExecutor(32) as pool:
            assert list(pool.map(ask_all, range(32))) == [alone] * 32

        staff.write_text(staff.read_text().replace("Lagos", "Nairobi"))
        assert "Switched to the new data" in process.stderr.readline()
        assert ask_all()[0]["answers"][0]["label"] == "Nairobi"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_lets_waiting_requests_finish(serve, staff):
    with serve("--kb", staff) as (process, address):
        waiting = [send(address, "/api/batch", {"questions": QUESTIONS}) for _ in range(4)]
        process.terminate()
        assert [len(receive(c)["results"]) for c in waiting] == [len(QUESTIONS)] * 4
        assert process.wait() == 0
        assert process.stderr.read() == "Stopped.\n"
