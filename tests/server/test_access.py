import pytest

from kbqa.errors import KBQAError
from kbqa.server import create_app
from kbqa.server.settings import Settings

LESSON = {"question": "Where is Ada Okafor?", "answer": "Finance"}


@pytest.mark.parametrize(
    ("host", "code"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.test", 400), ("localhost.other.test", 400)],
)
def test_the_host_is_checked(client, host, code):
    reply = client.get("/", headers={"Host": host})
    assert reply.status_code == code
    assert ("staff.csv" in reply.text) == (code == 200)
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


def test_a_host_can_be_allowed(make_app, staff):
    client = make_app(staff, allowed_hosts=("KB.example.test",)).test_client()
    assert client.get("/healthz", headers={"Host": "kb.example.test:8443"}).status_code == 200


def test_the_token_guards_every_route_but_health(staff, monkeypatch):
    monkeypatch.setenv("KBQA_TOKEN", "sesame")
    app = create_app(staff, allow_teaching=True, poll_seconds=0)
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in ("static", "api.health"):
            method = "GET" if "GET" in rule.methods else "POST"
            reply = client.open(rule.rule, method=method, headers={"Authorization": "Bearer é"})
            assert reply.status_code == 401, rule
            assert "staff.csv" not in reply.text
    assert client.get("/healthz").json["status"] == "ok"
    described = client.get("/openapi.json", headers={"Authorization": "Bearer sesame"}).json
    assert described["security"] == [{"token": []}]


def test_an_empty_token_is_refused():
    with pytest.raises(KBQAError, match="token is empty"):
        Settings(token="")


def test_signing_in_leads_back_to_this_server_only(make_app, staff):
    client = make_app(staff, token="sesame").test_client()
    leads_to = {"/?q=a": "/?q=a", "//other.test": "/", "/\\other.test": "/", "/\t/other.test": "/"}
    for back, location in leads_to.items():
        reply = client.post("/sign-in", data={"token": "sesame", "back": back})
        assert reply.location == location
        assert "sesame" not in reply.headers["Set-Cookie"]
    assert client.get("/").status_code == 200
    client.post("/sign-out")
    assert client.get("/").status_code == 401


def test_writing_is_off_by_default(client):
    assert client.post("/api/corrections", json=LESSON).status_code == 403
    assert client.post("/teach", data=LESSON).status_code == 403
    assert client.post("/forget", data={"pattern": "where is <e>"}).status_code == 403
    assert "is the right one" not in client.get("/?q=What is the office of Ben Ito?").text


def test_another_site_cannot_write(make_app, staff):
    client = make_app(staff, allow_teaching=True).test_client()
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
    ):
        assert client.post("/teach", data=LESSON, headers=headers).status_code == 403
        assert client.post("/api/corrections", json=LESSON, headers=headers).status_code == 403
    assert client.get("/api/corrections").json == {"corrections": []}

    own = {"Origin": "http://localhost"}
    assert client.post("/api/corrections", json=LESSON, headers=own).status_code == 200
    assert client.get("/api/ask?q=Where is Dev Rao?").json["answers"][0]["label"] == "Legal"


def test_a_reading_that_has_changed_is_not_taught(make_app, staff):
    client = make_app(staff, allow_teaching=True).test_client()
    lesson = {"question": "Where is Ada Okafor?", "reading": 0, "query": "what the page showed"}
    assert client.post("/api/corrections", json=lesson).status_code == 409
