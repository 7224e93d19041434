"""Servers that cut, refuse, stall and redirect."""

import base64
import json
import logging
import threading
import time
from email.utils import formatdate

import pytest
from pyoxigraph import QueryResultsFormat

from kbqa import KBQA, KBQAError, SourceError, TimeLimitError
from kbqa.query.tree import SELF, Aggregate, Query
from kbqa.sources.address import Address
from kbqa.sources.endpoints.paging import Endpoint

from ..ports import free_port
from .asking import STAFF, engine_of, labels, path, rows_of
from .servers import RESULTS, Fickle, answering, capped

QUESTION = "who is the manager of Ada Okafor?"
EVERYTHING = "SELECT * WHERE { ?s ?p ?o } ORDER BY ?s ?p ?o"
TRIPLES = 19
PASSWORD = "s3cr3t/pa55"
LOGIN = base64.b64encode(f"reader:{PASSWORD}".encode()).decode()


@pytest.fixture
def server():
    with Fickle(STAFF) as own:
        yield own


@pytest.fixture(scope="module")
def opened():
    with Fickle(STAFF) as own:
        yield own, KBQA.open(own.url)


def everything(url):
    return Endpoint(Address.of(url)).rows(EVERYTHING, 100)


def first_then(behaviour, times=1):
    turns = iter([behaviour] * times)
    return lambda handler: next(turns, answering)(handler)


def test_a_long_query_is_posted_and_each_says_who_asks(server):
    endpoint = Endpoint(Address.of(server.url))
    short = endpoint.first_page(EVERYTHING, 100)
    assert endpoint.first_page(f"# {'long ' * 1000}\n{EVERYTHING}", 100) == short
    assert [request.method for request in server.requests] == ["GET", "POST"]
    assert all(request.headers["User-Agent"].startswith("kbqa/") for request in server.requests)


def test_results_in_xml_are_read(server):
    wanted = everything(server.url)
    server.behaviour = lambda handler: handler.reply(handler.result(QueryResultsFormat.XML))
    assert everything(server.url) == wanted


@pytest.mark.parametrize("headers", [{}, {"X-SPARQL-MaxRows": 3}], ids=["silently", "openly"])
def test_a_server_that_caps_rows_still_gives_whole_answers(server, headers):
    server.behaviour = capped(3, headers)
    engine = engine_of(server.url)
    assert engine.index.manifest["facts"] == TRIPLES - 4  # labels are no facts
    salary = path("Employee", "salary")
    assert rows_of(engine, Query("Employee", (salary,))) == [[72000], [91000], [120000], [68000]]
    assert rows_of(engine, Query("Employee", (Aggregate("median", salary),))) == [[81500]]


def test_a_server_that_caps_rows_and_ignores_offset_is_refused(server):
    def stuck(handler):
        query = handler.seen.query.partition(" OFFSET")[0]
        handler.seen.fields["query"] = [query]
        capped(3)(handler)

    server.behaviour = stuck
    with pytest.raises(SourceError, match="has no pages"):
        everything(server.url)


def partial(handler):
    handler.reply(handler.result(), headers=RESULTS | {"X-SQL-State": "S1TAT"})


def broken_off(handler):
    body = handler.result()
    handler.reply(body[:-10], length=len(body))
    handler.close_connection = True


def dropped(handler):
    handler.close_connection = True


def xml_cut_after_a_row(handler):
    body = handler.result(QueryResultsFormat.XML)
    handler.reply(body.removesuffix(b"</results></sparql>"))


FAILURES = {
    "part of a result": partial,
    "dropped the connection. Ask": broken_off,
    "dropped the connection": dropped,
    "broke off in the middle": lambda handler: handler.reply(handler.result()[:-3]),
    "broke off": xml_cut_after_a_row,
    "refused the login": lambda handler: handler.reply(status=401),
    "Ask again in 3600 seconds": lambda h: h.reply(status=429, headers={"Retry-After": 3600}),
    "is busy": lambda handler: handler.reply(status=503, headers={"Retry-After": 0}),
    "HTTP 500.: Out of memory": lambda handler: handler.reply(b"Out of memory\nat line 1", 500),
    "answers no queries": lambda handler: handler.reply(status=404),
    "gave no SPARQL result": lambda handler: handler.reply(b"<html>Sign in</html>", headers={}),
    "redirects without end": lambda h: h.reply(status=302, headers={"Location": "/sparql"}),
}


@pytest.mark.parametrize("message", FAILURES)
def test_a_failure_is_said_and_the_next_question_works(opened, message):
    server, qa = opened
    server.behaviour = FAILURES[message]
    try:
        with pytest.raises(SourceError, match=message):
            qa.ask(QUESTION)
    finally:
        server.behaviour = answering
    assert labels(qa.ask(QUESTION)) == ["Ben Ito"]


@pytest.mark.parametrize("drips", [False, True])
def test_a_slow_server_is_given_up_at_the_time_limit(opened, drips, monkeypatch):
    server, qa = opened
    released = threading.Event()

    def slow(handler):
        if drips:
            handler.reply(length=10_000)
        for _ in range(600):
            if released.wait(0.05):
                break
            handler.wfile.write(b" " * drips)
        handler.close_connection = True

    with monkeypatch.context() as patch:
        patch.setattr(server, "behaviour", slow)
        patch.setattr(qa, "time_limit", 0.5)
        with pytest.raises(TimeLimitError):
            qa.ask(QUESTION)
        with Endpoint.within(0.2), pytest.raises(SourceError, match=r"no answer in 0\.2 seconds"):
            everything(server.url)
    released.set()
    assert labels(qa.ask(QUESTION)) == ["Ben Ito"]


def test_a_server_that_is_down_is_named_and_works_once_it_is_up():
    endpoint = Endpoint(Address.of(f"sparql+http://127.0.0.1:{(port := free_port())}/sparql"))
    with pytest.raises(SourceError, match=f"127.0.0.1:{port}/sparql cannot be reached"):
        endpoint.rows(EVERYTHING, 100)
    with Fickle(STAFF, port):
        assert len(endpoint.rows(EVERYTHING, 100)) == TRIPLES


def test_a_proxy_setting_that_cannot_be_used_is_named(server, monkeypatch):
    monkeypatch.setenv("all_proxy", "nonsense://127.0.0.1")
    with pytest.raises(SourceError, match="ALL_PROXY"):
        everything(server.url)


def test_one_dropped_connection_is_tried_again(server):
    server.behaviour = first_then(dropped)
    assert len(everything(server.url)) == TRIPLES


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_is_waited_for(server, status, as_date):
    start = time.time()
    until = int(start) + 1 if as_date else start + 1
    header = formatdate(until, usegmt=True) if as_date else "1"
    server.behaviour = first_then(lambda h: h.reply(status=status, headers={"Retry-After": header}))
    assert len(everything(server.url)) == TRIPLES
    assert time.time() >= until


def guarded(handler):
    if handler.headers["Authorization"] == f"Basic {LOGIN}":
        answering(handler)
    else:
        handler.reply(status=401)


def test_the_password_comes_from_the_address_or_the_environment(server, monkeypatch):
    server.behaviour = guarded
    assert everything(f"sparql+http://reader:{PASSWORD}@{server.place}")
    monkeypatch.setenv("KBQA_ENDPOINT_PASSWORD", PASSWORD)
    assert everything(f"sparql+http://reader@{server.place}")


def test_a_digest_login_is_answered(server):
    def digest(handler):
        if handler.headers.get("Authorization", "").startswith('Digest username="reader"'):
            return answering(handler)
        challenge = 'Digest realm="SPARQL", nonce="abc", qop="auth"'
        return handler.reply(status=401, headers={"WWW-Authenticate": challenge})

    server.behaviour = digest
    assert len(everything(f"sparql+http://reader:{PASSWORD}@{server.place}")) == TRIPLES


def test_no_secret_shows_anywhere(server, run, caplog, tmp_path, monkeypatch):
    monkeypatch.setenv("KBQA_CACHE", str(tmp_path))
    monkeypatch.setenv("KBQA_DATA", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    url = f"sparql+http://reader:{PASSWORD}@{server.place}?apikey=k3y-k3y"
    server.behaviour = guarded
    said = [run("ask", QUESTION, "--kb", url, "--json"), run("info", "--kb", url, "--json")]
    said.append(run("teach", "who is above Ada Okafor?", "--answer", "Ben Ito", "--kb", url))
    assert json.loads(said[0].out)["answers"][0]["label"] == "Ben Ito"
    assert [own.status for own in said] == [0, 0, 0]
    assert server.requests[-1].fields["apikey"] == ["k3y-k3y"]
    echo = f"Bad: {PASSWORD} {LOGIN} k3y-k3y".encode()
    server.behaviour = lambda handler: handler.reply(echo, 400)
    said.append(run("ask", QUESTION, "--kb", url))
    assert "Bad: *** *** ***" in said[-1].err
    stored = [f"{p} {p.is_file() and p.read_bytes()}" for p in tmp_path.rglob("*")]
    shown = "".join([caplog.text, *stored, *(own.out + own.err for own in said)])
    assert not any(secret in shown for secret in ("s3cr3t", LOGIN, "k3y-k3y"))


def test_credentials_follow_a_redirect_only_on_the_same_server(server):
    def moved(handler):
        target = {"/old": "/sparql", "/away": f"http://{other.place}?apikey=k3y"}
        if handler.seen.path not in target:
            return guarded(handler)
        return handler.reply(status=302, headers={"Location": target[handler.seen.path]})

    server.behaviour, long = moved, f"# {'long ' * 1000}\n{EVERYTHING}"
    start = f"sparql+http://reader:{PASSWORD}@127.0.0.1:{server.server_port}"
    with Fickle(STAFF) as other:
        for place in ("old", "away"):
            endpoint = Endpoint(Address.of(f"{start}/{place}?apikey=k3y&default-graph-uri=urn:g"))
            assert len(endpoint.first_page(long, 100)) == TRIPLES
        (request,) = other.requests
    assert "Authorization" not in request.headers
    assert set(request.fields) == {"query", "default-graph-uri"}


@pytest.mark.parametrize(
    "url",
    [
        "sparql+ftp://127.0.0.1/q",
        "sparql+http://",
        "sparql+http://127.0.0.1:x/q",
        "{}?update=CLEAR",
    ],
)
def test_a_bad_address_is_refused_before_any_request(server, url):
    with pytest.raises(KBQAError, match=r"Write sparql\+https://host/path"):
        KBQA.open(url.format(server.url))
    assert not server.requests


def test_an_empty_graph_is_said_to_be_so():
    with Fickle() as empty, pytest.raises(SourceError, match="holds no facts"):
        KBQA.open(empty.url)


def test_virtuosos_blank_nodes_and_a_bad_iri_do_not_spoil_a_result(server):
    cells = [{"type": "bnode", "value": "nodeID://b1"}, {"type": "uri", "value": "http://a b"}]
    body = json.dumps({"results": {"bindings": [{"x": cell} for cell in cells]}}).encode()
    server.behaviour = lambda handler: handler.reply(body)
    rows = Endpoint(Address.of(server.url)).first_page(EVERYTHING, 5)
    assert [type(row["?x"]).__name__ for row in rows] == ["BlankNode", "Literal"]


def test_a_server_that_departs_from_the_standard_gets_only_plain_queries(server):
    server.behaviour = lambda handler: handler.reply(handler.result().replace(b'"3.5"', b'"3"'))
    engine = engine_of(server.url)
    assert rows_of(engine, Query("Employee", (Aggregate("count", SELF),))) == [[4]]
    with pytest.raises(SourceError, match="departs from SPARQL"):
        engine.run(Query("Employee", (Aggregate("median", path("Employee", "salary")),)))
