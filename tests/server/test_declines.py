"""What the page says and offers in place of an answer, in Chromium."""

from dataclasses import replace

import pytest

from kbqa.decision.doubts import Doubt
from kbqa.query.tree import SELF, Aggregate, And, Compare, Number, Path, Query, Step, Text, Things

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

SALARY, TEAM = (Path((Step("staff", name),)) for name in ("salary", "team"))
SURNAMES = ["Abara", "Bright", "Castro", "Dunn", "Eze", "Falk", "Gupta"]
HIGHEST, LOWEST = (Query("staff", (Aggregate(f, SALARY),)) for f in ("max", "min"))


@pytest.fixture(scope="module")
def kb(make_app, host, tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "staff.csv"
    rows = [f"Sam {name},Legal,{n}00,Room {name[0]}" for n, name in enumerate(SURNAMES, 1)]
    rows += ["Dev Rao,Legal,,Quito", "Dev Rao,Finance,550,Perth"]
    path.write_text("\n".join(["name,team,salary,office", *rows]))
    app = make_app(path)
    return app, host(app)


@pytest.fixture
def ask(kb, sized, monkeypatch):
    """Asks with the readings and their confidences given, since a better model would not waver."""
    pipeline = kb[0].extensions["kbqa"].snapshot.pipeline

    def asking(question, confidences, worry=None):
        readings = (replace(pipeline.reading_for(q), confidence=c) for q, c in confidences.items())
        own = type(pipeline).analyse(pipeline, question)
        analysis = replace(own, readings=tuple(readings), worry=worry)
        monkeypatch.setattr(pipeline, "analyse", lambda *_: analysis)
        sized.goto(f"{kb[1]}/?q={question}")

    return asking


def test_words_without_a_place_are_named_and_the_best_reading_can_be_accepted(sized, ask):
    ask("top salary of vegans", {HIGHEST: 0.3, LOWEST: 0.01}, Doubt("unexplained", (3, 4)))
    expect(sized.locator("#decline")).to_contain_text('"vegans"')
    expect(sized.locator("#reading")).to_have_text("the highest salary")
    expect(sized.locator("#rivals")).to_have_count(0)
    sized.get_by_role("link", name="Use this reading anyway").click()
    expect(sized.locator("#answers")).to_have_text("700")


def test_two_close_readings_are_both_offered(sized, ask):
    ask("the extreme salary", {HIGHEST: 0.45, LOWEST: 0.4})
    expect(sized.locator("#rivals .preview")).to_have_text(["700", "100"])
    sized.locator("#rivals a").last.click()
    expect(sized.locator("#answers")).to_have_text("100")


def test_an_answer_offers_its_other_readings(sized, ask):
    ask("the extreme salary", {HIGHEST: 0.9, LOWEST: 0.1})
    sized.locator("#alternatives").get_by_role("link", name="the lowest salary").click()
    expect(sized.locator("#answers")).to_have_text("100")


def test_no_match_is_told_apart_from_not_understood(sized, ask):
    ask("who earns over 900", {Query("staff", (SELF,), Compare(SALARY, ">", Number(900))): 0.9})
    expect(sized.locator(".badge")).to_have_text("No match")
    expect(sized.locator("#assumptions")).to_contain_text("1 blank cell was left out")
    sized.get_by_role("button", name="Drop: salary").click()
    expect(sized.locator("#answers")).to_contain_text("Sam Gupta")


def test_a_suggestion_keeps_the_other_conditions(sized, ask):
    named = Compare(SELF, "=", Things(("staff:9", "staff:10"), "Dev Rao", span=(10, 17)))
    where = And((named, Compare(TEAM, "=", Text(("Legal",), span=(21, 26)))))
    ask("salary of Dev Rao in Legal", {Query("staff", (SALARY,), where): 0.9})
    expect(sized.locator(".badge")).to_have_text("Not recorded")
    sized.locator(".chips").get_by_role("link", name="office").click()
    expect(sized.locator("#answers")).to_contain_text("Quito")
    expect(sized.locator("#answers")).not_to_contain_text("Perth")


def test_everyone_that_a_part_of_a_name_fits_is_listed(sized, kb):
    sized.goto(f"{kb[1]}/?q=What is the salary of Sam?")
    expect(sized.locator("#namesakes .title")).to_have_count(len(SURNAMES))
    sized.locator("#namesakes").get_by_role("link", name="office: Room G").click()
    expect(sized.locator("#answers")).to_have_text("700")
