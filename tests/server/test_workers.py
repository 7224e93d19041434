"""The real command with `--workers`, and work that would never end by itself."""

import io
import json
import socket
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

from kbqa.query.json_form import to_json
from kbqa.query.tree import Aggregate, Path, Query, Step

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
OFFICE = "What is the office of Ada Okafor?"
BOX = Step("items", "box")
ENDLESS = to_json(Query("items", (Aggregate("max", Path((BOX, BOX.reversed()) * 3)),)))
EACH = range(4)  # the workers take turns, so this many requests reach both


def start(serve, staff, *flags):
    items = staff.with_name("items.csv")
    items.write_text("name,box\n" + "".join(f"i{n},A\n" for n in range(1500)))
    return serve("--kb", staff, items, "--time-limit", 0, "--token", TOKEN, *flags)


@pytest.fixture(scope="module")
def served(serve, write_staff):
    staff = write_staff()
    flags = "--workers", 2, "--allow-teaching", "--allow-uploads", "--url-prefix", "/kb"
    with start(serve, staff, *flags) as (process, address):
        yield process, address, staff
        children = psutil.Process(process.pid).children()
        process.kill()
        until(lambda: all(map(has_ended, children)))  # no worker outlives a killed server


def browser_at(address):
    """A client that keeps cookies, and speaks to the real server."""

    @Request.application
    def relay(request):
        with closing(HTTPConnection(urlsplit(address).netloc, timeout=120)) as connection:
            body, headers = request.get_data(), dict(request.headers)
            connection.request(request.method, request.full_path, body, headers)
            reply = connection.getresponse()
            return Response(reply.read(), reply.status, reply.getheaders())

    return Client(relay)


def until(holds):
    end = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.1)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def workers_of(process):
    children = (c for c in psutil.Process(process.pid).children() if not has_ended(c))
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def cpu_seconds(*processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def endless_query(address, *processes):
    """Its connection, once one of the processes is at work on it."""
    before, connection = cpu_seconds(*processes), HTTPConnection(urlsplit(address).netloc)
    headers = BEARER | {"Content-Type": "application/json"}
    path = f"{urlsplit(address).path}api/run"
    connection.request("POST", path, json.dumps({"tree": ENDLESS}), headers)
    until(lambda: cpu_seconds(*processes) > before + 0.2)
    return connection


def label(browser, question=OFFICE, headers=BEARER):
    result = browser.get("/kb/api/ask", query_string={"q": question}, headers=headers).json
    return result["answers"][0]["label"] if result["answers"] else None


def are_idle(workers):
    before = cpu_seconds(*workers)
    time.sleep(0.5)
    return cpu_seconds(*workers) < before + 0.03


def until_both_answer(process, browser):
    """After an edit or a restart, the server answers by itself until a worker has the data."""

    def share_a_batch():
        before = {worker: cpu_seconds(worker) for worker in workers_of(process)}
        reply = browser.post("/kb/api/batch", json={"questions": [OFFICE] * 10}, headers=BEARER)
        assert reply.status_code == 200
        return [cpu_seconds(worker) > then + 0.025 for worker, then in before.items()] == [True] * 2

    until(share_a_batch)
    until(lambda: are_idle(workers_of(process)))


def test_the_workers_give_the_answers_of_one_process(served, make_app):
    process, address, staff = served
    alone, browser = make_app([staff, staff.with_name("items.csv")]), browser_at(address)
    body = {"questions": [OFFICE, "Who is in Legal?", "Where is Zed Quux?"] * 2}
    until_both_answer(process, browser)
    results = browser.post("/kb/api/batch", json=body, headers=BEARER).json["results"]
    expected = alone.test_client().post("/api/batch", json=body).json["results"]
    assert [(r["question"], r["rows"]) for r in results] == [
        (r["question"], r["rows"]) for r in expected
    ]
    refused = browser.post("/kb/api/ask", json={"question": OFFICE, "reading": 99}, headers=BEARER)
    assert (refused.status_code, "no reading 99" in refused.json["message"]) == (400, True)


def test_signing_in_and_an_opened_file_hold_for_every_request(served):
    browser, pets = browser_at(served[1]), b"name,species\nRex,dog\nTom,cat\n"
    browser.post("/kb/sign-in", data={"token": TOKEN})
    for _ in EACH:
        page = browser.get("/kb/", query_string={"q": OFFICE}).text
        assert "Sign out" in page and 'href="/kb/overview"' in page and "Ada Okafor" in page
    browser.post("/kb/open", data={"files": (io.BytesIO(pets), "pets.csv")})
    assert {label(browser, "What is the species of Tom?", {}) for _ in EACH} == {"cat"}
    assert label(browser_at(served[1]), "What is the species of Tom?") != "cat"
    browser.post("/kb/sign-out")
    assert {browser.get("/kb/api/ask", query_string={"q": OFFICE}).status_code for _ in EACH} == {
        401
    }


def test_a_correction_and_an_edit_hold_at_once_for_every_request(served):
    _, address, staff = served
    browser = browser_at(address)
    tree = browser.get("/kb/api/ask", query_string={"q": OFFICE}, headers=BEARER).json["tree"]
    lesson = {"question": "Zork of Ada Okafor?", "tree": tree}
    assert browser.post("/kb/api/corrections", json=lesson, headers=BEARER).status_code == 200
    assert {label(browser, "Zork of Ben Ito?") for _ in EACH} == {"Osaka"}
    staff.write_text(staff.read_text().replace("Lagos", "Nairobi"))
    until(lambda: label(browser) == "Nairobi")
    assert {label(browser) for _ in EACH} == {"Nairobi"}


def test_a_worker_stops_for_a_client_that_has_left_and_a_lost_one_is_replaced(served):
    process, address, _ = served
    workers, browser = workers_of(process), browser_at(address)
    until_both_answer(process, browser)
    endless_query(address, *workers).close()
    until(lambda: are_idle(workers))
    with closing(endless_query(address, *workers)) as connection:
        for worker in workers:
            worker.kill()
        reply = connection.getresponse()
        assert (reply.status, reply.getheader("Retry-After")) == (503, "5")
    until(lambda: all(map(has_ended, workers)))
    assert {label(browser, "What is the office of Ben Ito?") for _ in EACH} == {"Osaka"}
    until_both_answer(process, browser)


def test_endless_work_holds_up_neither_the_next_client_nor_the_end(serve, staff):
    with start(serve, staff, "--url-prefix", "/kb") as (process, address):
        server, browser = psutil.Process(process.pid), browser_at(address)
        with closing(endless_query(address, server)):
            assert browser.get("/kb/healthz").status_code == 200
        assert label(browser) == "Lagos"

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", urlsplit(address).port)) != 0

        with closing(endless_query(address, server)) as connection:
            process.terminate()
            until(is_closed)
            process.terminate()  # a second signal cuts the wait short
            reply = connection.getresponse()
            assert (reply.status, b"stopping" in reply.read()) == (503, True)
        assert process.wait(60) == 0
