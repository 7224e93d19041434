import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbqa.api import corrections_of
from kbqa.server import live
from kbqa.store.source import KBSource


def office(client):
    return client.get("/api/ask?q=What is the office of Ada Okafor?").json["answers"][0]["label"]


def move_ada(staff):
    staff.write_text(staff.read_text().replace("Lagos", "Nairobi"))


def settle(app):
    for _ in range(2):
        app.extensions["kbqa"].poll()


def test_an_edit_is_served_with_no_failed_request(make_app, staff):
    app, switched = make_app(staff), threading.Event()

    def keep_asking():
        client, seen = app.test_client(), set()
        while not switched.is_set():
            seen.add(office(client))
        return seen | {office(client)}

    with ThreadPoolExecutor(2) as pool:
        askers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            move_ada(staff)
            settle(app)
        finally:
            switched.set()
    assert all(asker.result() - {"Lagos"} == {"Nairobi"} for asker in askers)


def test_a_file_that_is_still_changing_is_not_read(make_app, staff):
    app = make_app(staff)
    move_ada(staff)
    app.extensions["kbqa"].poll()
    assert office(app.test_client()) == "Lagos"


def test_a_rebuilt_index_is_served(make_app, staff, tmp_path):
    KBSource.of(staff).build(tmp_path / "index")
    app = make_app(tmp_path / "index")
    move_ada(staff)
    KBSource.of(staff).build(tmp_path / "index")
    settle(app)
    assert office(app.test_client()) == "Nairobi"


@pytest.mark.parametrize("broken", ["name,office\nAda,a\nBen,b\nCleo,c,d,e\n", "", None])
def test_a_broken_edit_keeps_the_last_good_data_and_says_so(make_app, staff, broken):
    app, good = make_app(staff), staff.read_text()
    client = app.test_client()
    staff.unlink()
    if broken is not None:
        staff.write_text(broken)
    settle(app)
    assert office(client) == "Lagos"
    assert client.get("/healthz").json["stale"]
    assert "staff.csv" in client.get("/api/overview").json["reload_error"]
    assert "last good data" in client.get("/").text

    staff.write_text(good.replace("Lagos", "Nairobi"))
    settle(app)
    assert office(client) == "Nairobi"
    assert not client.get("/healthz").json["stale"]


def test_a_failed_reload_is_tried_again_once_its_cause_is_mended(
    make_app, staff, tmp_path, monkeypatch, caplog
):
    app = make_app(staff)
    client, cache = app.test_client(), tmp_path / "cache"
    monkeypatch.setattr(live, "_RETRY_PAUSE", 0)
    monkeypatch.setenv("KBQA_CACHE", str(cache))
    cache.write_text("in the way")
    move_ada(staff)
    settle(app)
    settle(app)
    assert (office(client), client.get("/healthz").json["stale"]) == ("Lagos", True)
    assert caplog.text.count("Still serving") == 1
    cache.unlink()
    app.extensions["kbqa"].poll()
    assert (office(client), client.get("/healthz").json["stale"]) == ("Nairobi", False)


def test_a_notice_that_an_edit_brings_is_shown_until_it_is_mended(make_app, staff):
    staff.write_text(clean := f"Our staff\n\n{staff.read_text()}")
    app = make_app(staff)
    staff.write_text(clean.replace("72000", "<b>ask</b>"))
    settle(app)
    page = app.test_client().get("/").text
    assert "salary: 1 of 4 cells cannot be read as a number" in page
    assert "<b>ask" not in page and "above the header" not in page
    staff.write_text(clean)
    settle(app)
    assert 'id="news"' not in app.test_client().get("/").text


def test_a_served_index_says_that_it_is_older_than_its_source(make_app, staff, tmp_path):
    KBSource.of(staff).build(tmp_path / "index")
    app = make_app(tmp_path / "index")
    move_ada(staff)
    settle(app)
    assert "is older than staff.csv" in app.test_client().get("/").text


def test_only_the_owner_learns_where_damaged_corrections_lie(make_app, staff, run):
    client, path = make_app(staff).test_client(), corrections_of(KBSource.of(staff)).path
    path.parent.mkdir(parents=True, exist_ok=True)
    entry = {"pattern": "where is <e>", "path": [], "question": "q", "answer": "a"}
    odd_step = {"path": [{"relation": "office", "inverse": "no"}]}
    edits = [
        {"version": 2, "corrections": [entry | edit]} for edit in ({}, odd_step, {"tree": {"a": 1}})
    ]
    for text in ("{", "[" * 10_000, '{"version": 99}', '{"version": 2}', *map(json.dumps, edits)):
        path.write_text(text)
        for address in ("/api/ask?q=Where is Ada Okafor?", "/api/corrections", "/?q=Who is Ada?"):
            reply = client.get(address).text
            assert "corrections" in reply and "The file of" in reply and path.stem not in reply
    assert str(path) in run("teach", "--list", "--kb", staff).err
