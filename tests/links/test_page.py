"""Guesses in Chromium."""

import shutil
import threading

import pytest
from werkzeug.serving import make_server

from kbqa.server import create_app

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = sync_api.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def site(films, film_model, monkeypatch):
    monkeypatch.delenv("KBQA_TOKEN", raising=False)
    app = create_app(films.kb, links=film_model.path, poll_seconds=0)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()


@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
def test_guesses_look_unlike_facts(site):
    with sync_api.sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=offline).new_page()
        page.goto(f"{site}?q=who directed Silver Harbour")
        expect(page.locator("#guesses li").first).to_contain_text("Mira Voss")
        expect(page.locator(".badge")).to_have_text("Predicted")
        expect(page.get_by_role("note")).to_contain_text("guesses, not facts in the KB")
        expect(page.locator(".result")).to_have_css("border-top-style", "dashed")
        expect(page.locator("#answers, #facts")).to_have_count(0)

        page.goto(f"{site}?q=what are the tags of Silver Harbour")
        expect(page.locator("#guesses")).to_contain_text("<b>cult</b>")

        page.goto(f"{site}?q=who directed Quiet Lantern")
        expect(page.locator("#answers")).to_have_text("Ken Adair")
        expect(page.locator(".result")).to_have_css("border-top-style", "solid")
        expect(page.locator("#guesses")).to_have_count(0)
