"""Guesses in Chromium."""

from kbqa.server import create_app


def test_guesses_look_unlike_facts(films, film_model, browse, monkeypatch):
    from playwright.sync_api import expect

    monkeypatch.delenv("KBQA_TOKEN", raising=False)
    with browse(create_app(films.kb, links=film_model.path, poll_seconds=0)) as page:
        page.goto("/?q=who directed Silver Harbour")
        expect(page.locator("#guesses li").first).to_contain_text("Mira Voss")
        expect(page.locator(".badge")).to_have_text("Predicted")
        expect(page.get_by_role("note")).to_contain_text("guesses, not facts in the KB")
        expect(page.locator(".result")).to_have_css("border-top-style", "dashed")
        expect(page.locator("#answers, #facts")).to_have_count(0)

        page.goto("/?q=what are the tags of Silver Harbour")
        expect(page.locator("#guesses")).to_contain_text("<b>cult</b>")

        page.goto("/?q=who directed Quiet Lantern")
        expect(page.locator("#answers")).to_have_text("Ken Adair")
        expect(page.locator(".result")).to_have_css("border-top-style", "solid")
        expect(page.locator("#guesses")).to_have_count(0)
