"""A busy server. A test holds the turn itself, so nothing depends on how long a question takes."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbqa import KBQA
from kbqa.server import queueing
from kbqa.server.workers import HAS_LEFT

OFFICE, SALARY = "What is the office of Ada Okafor?", "What is the salary of Ben Ito?"


@pytest.fixture(scope="module")
def app(make_app, write_staff):
    return make_app(write_staff(), queue=8)


@pytest.fixture
def line(app):
    return app.extensions["kbqa-queue"]


@pytest.fixture
def asked(monkeypatch):
    """The questions that were worked on, in order."""
    questions, real = [], KBQA.ask

    def ask(qa, question, *more, **options):
        questions.append(question)
        return real(qa, question, *more, **options)

    monkeypatch.setattr(KBQA, "ask", ask)
    return questions


def held(turns):
    return turns.take(lambda: None)


def until_waiting(turns, count):
    for _ in range(6000):
        if len(turns._waiting) == count:
            return
        time.sleep(0.01)
    pytest.fail(f"{len(turns._waiting)} requests wait, and not {count}")


def single(app, **options):
    return app.test_client().get("/api/ask", query_string={"q": OFFICE}, **options)


def batch(app, **options):
    return app.test_client().post("/api/batch", json={"questions": [SALARY] * 3}, **options)


def test_a_full_queue_refuses_at_once_and_health_still_answers(app, line):
    with ThreadPoolExecutor(8) as pool, held(line.answering):
        waiting = [pool.submit(single, app) for _ in range(8)]
        until_waiting(line.answering, 8)
        refused, page = single(app), app.test_client().get("/", query_string={"q": OFFICE})
        assert app.test_client().get("/healthz").status_code == 200
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert "busy" in refused.json["message"]
    assert page.status_code == 503 and "busy" in page.text and OFFICE in page.text
    assert [reply.result().status_code for reply in waiting] == [200] * 8
    assert single(app).status_code == 200


def test_a_single_question_passes_batches_which_cannot_fill_the_queue(app, line, asked):
    with ThreadPoolExecutor(3) as pool, held(line.answering):
        batches = [pool.submit(batch, app) for _ in range(2)]
        until_waiting(line.batching, 1)
        until_waiting(line.answering, 1)
        assert batch(app).status_code == 503
        pool.submit(single, app)
        until_waiting(line.answering, 2)
    assert asked == [SALARY, OFFICE, *[SALARY] * 5]
    assert [len(reply.result().json["results"]) for reply in batches] == [3, 3]


def test_a_wait_for_a_turn_is_bounded(app, line, monkeypatch):
    monkeypatch.setattr(queueing, "MAX_WAIT_SECONDS", 0)
    with held(line.answering):
        assert single(app).status_code == 503
    assert not line.answering._waiting


def test_nothing_more_is_done_for_a_client_that_has_left(app, line, asked):
    with held(line.answering):
        single(app, environ_overrides={HAS_LEFT: lambda: True})
    assert asked == []
    batch(app, environ_overrides={HAS_LEFT: lambda: bool(asked)})
    assert asked == [SALARY]
    assert single(app).status_code == 200
