"""What a visitor sees when the source fails, time runs out, or a request is far too wrong."""

import logging

import pytest

from kbqa import SourceError
from kbqa.engines.tables import Tables
from kbqa.query.tree import SELF, Query
from kbqa.server.logs import _WithoutPasswords

OFFICE = "What is the office of Ada Okafor?"
DOWN = "The database at db.example.org closed the connection."


def test_a_failed_source_is_never_an_empty_answer(client, link_to, monkeypatch):
    def fail(*_):
        raise SourceError(DOWN)

    pages = [f"{path}?q={OFFICE}" for path in ("/", "/answers.csv", "/table.csv", "/chart.svg")]
    pages.append(link_to(client.application, Query("staff", (SELF,)), endpoint="pages.rows"))
    with monkeypatch.context() as patch:
        patch.setattr(Tables, "run", fail)
        for address in (*pages, f"/api/ask?q={OFFICE}", f"/api/explain?q={OFFICE}"):
            reply = client.get(address)
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
            assert DOWN in reply.text
        results = client.post("/api/batch", json={"questions": [OFFICE, "???"]}).json["results"]
        assert client.get("/healthz").status_code == 200
    failed = [results[0][field] for field in ("status", "reason", "message")]
    assert failed == ["unsure", "source_failed", DOWN]
    assert results[1]["reason"] != "source_failed"
    assert client.get(f"/api/ask?q={OFFICE}").json["answers"][0]["label"] == "Lagos"


def test_a_question_past_the_time_limit_says_so(make_app, staff):
    client = make_app(staff, time_limit=1e-9).test_client()
    for path in ("/", "/api/ask"):
        reply = client.get(path, query_string={"q": OFFICE})
        assert (reply.status_code, "the time limit" in reply.text) == (400, True)
    results = client.post("/api/batch", json={"questions": [OFFICE] * 2}).json["results"]
    assert [result["reason"] for result in results] == ["out_of_time"] * 2


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("/api/batch", {"questions": [""] * 200_000}, "questions["),
        ("/api/batch", {"questions": ["a"] * 150_000}, "at most 100"),
        ("/api/ask", dict.fromkeys(map(str, range(20_000))), "more mistakes"),
        ("/api/ask", {"question": OFFICE, "x" * 900_000: 1}, "Unknown field"),
        ("/api/run", {"tree": {"node": "x" * 900_000}}, "xxx"),
    ],
)
def test_an_error_reply_stays_small(client, path, body, words):
    reply = client.post(path, json=body)
    assert reply.status_code == 400 and words in reply.json["message"]
    assert len(reply.data) < 2000


def test_an_error_page_stays_small(client):
    for path in ("/", "/table.csv", "/nothing"):
        reply = client.get(path, query_string={"q": "<" * 50_000})
        assert reply.status_code in (400, 404) and len(reply.data) < 10_000


def test_the_log_shows_no_password(caplog):
    caplog.handler.setFormatter(_WithoutPasswords())
    cause = OSError("postgresql://ada:s3@c/ret@db/hr or postgresql://db/hr?password=s3cret&a=1")
    logging.getLogger("kbqa.server").error("Reading failed.", exc_info=cause)
    assert "postgresql://ada:***@db/hr or postgresql://db/hr?password=***&a=1" in caplog.text
