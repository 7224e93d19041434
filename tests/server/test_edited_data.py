"""Links, namesakes, corrections and listings, in Chromium, while the file is edited."""

import time
from types import SimpleNamespace

import pytest
from flask import request

from kbqa.query.tree import SELF, Aggregate, Compare, Path, Query, Step, Things

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

HEADER = "name,department,manager,salary,office"
ROWS = [
    "Ada Okafor,Finance,Ben Ito,72000,Lagos",
    "Ben Ito,Finance,Cleo Marsh,91000,Osaka",
    "Cleo Marsh,Legal,Nobody Known,,Leeds",
    "Dev Rao,Legal,Cleo Marsh,68000,Quito",
    "Dev Rao,Legal,Cleo Marsh,55000,Perth",
]
SALARY, OFFICE = (Path((Step("staff", name),)) for name in ("salary", "office"))


def about(shown, label, *ids):
    return Query("staff", (shown,), Compare(SELF, "=", Things(ids, label)))


@pytest.fixture(scope="module")
def start(make_app, host, link_to, tmp_path_factory):
    def started():
        path = tmp_path_factory.mktemp("kb") / "staff.csv"
        path.write_text("\n".join([HEADER, *ROWS]))
        app, posts = make_app(path, allow_teaching=True), []

        @app.after_request
        def delay(response):
            if request.method == "POST":
                posts.append(response.status_code)
                time.sleep(0.5)
            return response

        def rewrite(rows, header=HEADER):
            path.write_text("\n".join([header, *rows]))
            for _ in range(2):
                app.extensions["kbqa"].poll()

        site = host(app)
        return SimpleNamespace(
            site=site, posts=posts, rewrite=rewrite, link=lambda *to: site + link_to(app, *to)
        )

    return started


@pytest.fixture(scope="module")
def unedited(start):
    return start()


def test_links_keep_their_meaning_when_the_file_is_sorted(sized, start):
    kb = start()
    reading = kb.link(about(OFFICE, "Dev Rao", "staff:6"))
    sized.goto(f"{kb.site}/entities?type=employee")
    ada, *_, dev = [kb.site + a.get_attribute("href") for a in sized.locator(".rows a").all()]

    kb.rewrite(ROWS[::-1])
    old = f"{kb.site}/entity?id=staff:3"
    for address, text in ((ada, "Lagos"), (dev, "Perth"), (old, "Quito"), (reading, "Perth")):
        sized.goto(address)
        expect(sized.locator(".groups, #answers")).to_contain_text(text)

    kb.rewrite([*ROWS[:4], "Ada Okafor,Legal,Ben Ito,1,Bern"])
    for address, text in ((ada, "More than one row"), (dev, "is gone"), (reading, "is gone")):
        assert sized.goto(address).status == 404
        expect(sized.locator("main")).to_contain_text(text)
    expect(sized.get_by_role("combobox")).to_have_value("my question")


def click_twice(page, name):
    """The second click comes while the reply to the first is on its way."""
    button = page.get_by_role("button", name=name)
    button.evaluate("button => { button.click(); setTimeout(() => button.click(), 250); }")


def test_a_double_click_teaches_and_forgets_and_a_lapsed_correction_is_listed(sized, start):
    kb, question = start(), "What is the office of Ada Okafor?"
    sized.goto(f"{kb.site}/?q={question}&taught=1")
    expect(sized.locator("#answers")).to_have_text("Lagos")
    expect(sized.get_by_text("Correction saved")).to_have_count(0)
    sized.locator(".part summary").first.click()
    sized.get_by_role("button", name="salary", exact=True).click()
    expect(sized.locator("#answers")).to_have_text("72000")
    click_twice(sized, "This reading is the right one")
    expect(sized.get_by_role("status")).to_contain_text("Correction saved")
    saved = sized.url
    sized.goto(f"{kb.site}/?q=What is the office of Ben Ito?")
    expect(sized.locator("#answers")).to_have_text("91000")

    kb.rewrite(ROWS, HEADER.replace("salary", "Salary"))
    sized.goto(saved)
    expect(sized.get_by_text("Correction saved")).to_have_count(0)
    sized.get_by_role("link", name="Browse").click()
    expect(sized.locator("#corrections")).to_contain_text(
        "No longer applies: the data has no “salary”"
    )
    click_twice(sized, "Forget")
    expect(sized).to_have_url(f"{kb.site}/overview#corrections")
    expect(sized.locator("#corrections")).to_have_count(0)
    assert kb.posts == [303] * 4


def test_completion_offers_each_namesake_and_mends_no_more_than_the_name(sized, unedited):
    sized.goto(unedited.site)
    box = sized.get_by_role("combobox")
    for typed, back in (("is Okfor in Lagos", 12), ("is Ada Okfor in Lagos", 12)):
        box.fill(typed)
        box.evaluate(f"box => box.setSelectionRange({len(typed) - back}, {len(typed) - back})")
        sized.keyboard.type("a")
        sized.get_by_role("option", name="Ada Okafor").click()
        expect(box).to_have_value("is Ada Okafor in Lagos")
    box.fill("is Aa Okafor in Lagos")
    box.evaluate("box => box.setSelectionRange(4, 4)")
    sized.keyboard.type("d")
    sized.get_by_role("option", name="Ada Okafor").click()
    expect(box).to_have_value("is Ada Okafor in Lagos")

    box.fill("What is the salary of rao")
    expect(sized.get_by_role("option")).to_contain_text(["office: Quito", "office: Perth"])
    sized.get_by_role("option", name="Perth").click()
    box.press("Enter")
    expect(sized.locator("#answers")).to_have_text("55000")


def test_an_answer_lists_its_namesakes_and_its_assumptions(sized, unedited):
    sized.goto(unedited.link(about(SALARY, "Dev Rao", "staff:5", "staff:6")))
    expect(sized.locator("#assumptions")).to_contain_text("2 rows are called Dev Rao")
    sized.locator("#namesakes").get_by_role("link", name="office: Quito").click()
    expect(sized.locator("#answers")).to_have_text("68000")
    sized.goto(unedited.link(Query("staff", (Aggregate("mean", SALARY),))))
    expect(sized.locator("#assumptions")).to_contain_text("1 blank cell was left out")


def test_joins_incoming_facts_and_listings(sized, unedited):
    sized.goto(f"{unedited.site}/overview")
    expect(sized.locator("#joins")).to_contain_text("2 of 3 Not matched: Nobody Known")
    sized.locator("#types a").click()
    sized.get_by_role("searchbox").fill("O M")
    sized.get_by_role("button", name="Show").click()
    expect(sized.locator(".rows .title")).to_have_text(["Cleo Marsh"])
    sized.get_by_role("searchbox").fill("e")
    sized.get_by_label("Order").select_option("Z to A")
    sized.get_by_role("button", name="Show").click()
    expect(sized.locator(".rows .title")).to_have_text(["Dev Rao"] * 2 + ["Cleo Marsh", "Ben Ito"])
    sized.get_by_role("link", name="Ben Ito employee").click()
    expect(sized.locator("#incoming td")).to_have_text(["Ada Okafor", "manager", "Ben Ito"])


def test_an_error_page_is_in_plain_words_and_keeps_the_question(sized, unedited):
    for address in ("?reading=99&", "?reading=x&", "?tree=abc&", "edit?", "table.csv?sort=-1&"):
        assert sized.goto(f"{unedited.site}/{address}q=Who is Ben Ito?").status in (400, 404)
        expect(sized.get_by_role("combobox")).to_have_value("Who is Ben Ito?")
        assert not set("`:") & set(sized.get_by_role("alert").inner_text())
