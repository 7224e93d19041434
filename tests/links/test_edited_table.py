"""Guesses in Chromium, while the table that the model was trained on is edited."""

import pytest

from kbqa import KBQAError, links
from kbqa.server import create_app

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

HEADER = "name,manager,department,city,salary"
ROWS = [
    "Ada Okafor,Grace Liu,Finance,Leeds,52000",
    "Grace Liu,,Finance,London,91000",
    "Tomas Novak,Grace Liu,Finance,London,48000",
    "Priya Raman,Omar Haddad,Legal,Leeds,67000",
    "Omar Haddad,,Legal,London,88000",
    "Jon Marsh,Omar Haddad,Legal,Madrid,",
    "Sam Porter,Grace Liu,,Leeds,39000",
    "Lena Frost,Ada Okafor,Marketing,London,44000",
]
OLDER = "older than the data"


def write_table(path, rows):
    path.write_text("\n".join([HEADER, *rows]) + "\n", "utf-8")
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("keras", reason="the train extra is not installed")
    table = write_table(tmp_path_factory.mktemp("staff") / "staff.csv", ROWS)
    settings = {"size": 16, "epochs": 1, "members": 1}
    return links.train(table, table.with_name("model"), settings=settings).path


@pytest.fixture
def serving(model, browse, tmp_path, monkeypatch):
    """Gives a page, and a function that saves other rows and lets the server notice."""
    monkeypatch.delenv("KBQA_TOKEN", raising=False)
    table = write_table(tmp_path / "staff.csv", ROWS)
    app = create_app(table, links=model, poll_seconds=0)

    def save(rows):
        write_table(table, rows)
        for _ in range(2):
            app.extensions["kbqa"].poll()

    with browse(app) as page:
        yield page, save


def guesses(page, question):
    page.goto(f"/?q={question}")
    expect(page.locator(".badge")).to_have_text("Predicted")
    meters = page.locator("#guesses meter").all()
    assert sum(float(meter.get_attribute("value")) for meter in meters) <= 1.001
    return set(page.locator("#guesses li > :first-child").all_inner_texts())


def test_guesses_follow_the_edits(serving):
    page, save = serving
    save(ROWS[::-1])
    assert "Priya Raman" in guesses(page, "who is the manager of Grace Liu")
    assert {"52000", "67000"} < guesses(page, "what is the salary of Jon Marsh")
    expect(page.get_by_role("note")).not_to_contain_text(OLDER)

    # Priya and Jon leave, and Madrid with them. Ada loses her salary and her manager.
    save(["Ada Okafor,,Finance,Leeds,", *ROWS[1:3], ROWS[4], *ROWS[6:]])
    staying = {"Tomas Novak", "Omar Haddad", "Sam Porter", "Lena Frost"}
    assert guesses(page, "who is the manager of Ada Okafor") == staying
    expect(page.get_by_role("note")).to_contain_text(OLDER)
    salaries = {"91000", "48000", "88000", "39000", "44000"}
    assert guesses(page, "what is the salary of Ada Okafor") == salaries
    departments = {"Finance", "Legal", "Marketing"}
    assert guesses(page, "what is the department of Sam Porter") == departments

    save([row.replace(",,Leeds", ",Sales,Leeds") for row in ROWS])
    page.goto("/?q=what is the department of Sam Porter")
    expect(page.locator("#answers")).to_have_text("Sales")
    expect(page.locator("#guesses")).to_have_count(0)


def test_a_table_that_becomes_another_is_served_without_guesses(serving, model, tmp_path):
    page, save = serving
    save(["Ivo Petrov,Rosa Imre,Legal,Oslo,", "Rosa Imre,,Sales,Bern,70000"])
    page.goto("/?q=what is the city of Ivo Petrov")
    expect(page.locator("#answers")).to_have_text("Oslo")
    page.goto("/?q=what is the salary of Ivo Petrov")
    expect(page.locator(".result")).to_contain_text("changed too much for the link model")
    expect(page.locator("#guesses")).to_have_count(0)
    with pytest.raises(KBQAError, match="trained on another KB"):
        create_app(tmp_path / "staff.csv", links=model, poll_seconds=0)
