"""Generated answers over HTTP, and in Chromium."""

import pytest
import schemathesis

from kbqa.server import create_app


@pytest.fixture
def app(data, samples, monkeypatch):
    monkeypatch.delenv("KBQA_TOKEN", raising=False)
    return create_app(data / "staff.csv", commonsense=samples / "whole", poll_seconds=0)


def test_generated_answers_look_unlike_facts(app, browse):
    from playwright.sync_api import expect

    with browse(app) as page:
        page.goto("/")
        expect(page.locator(".hero .lead")).to_contain_text("marked as such")
        page.goto("/?q=how would I feel if I won?")
        expect(page.locator("#reading")).to_have_text("Someone wins, and then feels ...")
        expect(page.locator("#guesses li").first).to_contain_text("<b>proud</b>")
        expect(page.locator(".badge")).to_have_text("Generated")
        expect(page.get_by_role("note")).to_contain_text("not facts in the KB")
        expect(page.locator(".result")).to_have_css("border-top-style", "dotted")
        expect(page.locator("#answers, #facts")).to_have_count(0)

        page.get_by_role("link", name="All relations").click()
        expect(page.locator("#relations dt")).to_have_count(2)
        expect(page.get_by_label("A phrase or an event")).to_have_value("someone wins")
        page.get_by_label("A phrase or an event").fill("Spoon")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#relations dt").first).to_have_text("is used for")
        expect(page.locator("#relations li").first).to_have_text("eat soup")


def test_the_api_keeps_to_its_description(app):
    operation = schemathesis.openapi.from_wsgi("/openapi.json", app)["/api/commonsense"]["GET"]
    for head, status in (("spoon", 200), (" ", 400), ("x" * 201, 400)):
        reply = operation.Case(query={"head": head}).call()
        operation.validate_response(reply)
        assert reply.status_code == status


def test_a_download_is_marked(app):
    reply = app.test_client().get("/answers.csv?q=what is a pillow used for")
    assert '"sleep"' in reply.text
    assert '"generated"' in reply.text


def test_a_relation_of_your_own_can_be_asked(app):
    result = app.test_client().get("/api/ask?q=what does a pillow smell of?").json
    assert (result["source"], result["answers"][0]["label"]) == ("generated", "=soap")


def test_it_is_off_unless_asked_for(data, monkeypatch):
    monkeypatch.delenv("KBQA_TOKEN", raising=False)
    client = create_app(data / "staff.csv", poll_seconds=0).test_client()
    assert "Commonsense" not in client.get("/").text
    for path in ("/commonsense", "/api/commonsense?head=spoon"):
        reply = client.get(path)
        assert (reply.status_code, "--commonsense" in reply.text) == (404, True)
