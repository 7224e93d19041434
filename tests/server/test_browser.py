"""The page in Chromium, against the real command."""

from urllib.parse import urlencode

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = sync_api.expect

OFFICE = "What is the office of Ada Okafor?"


@pytest.fixture(scope="module")
def site(serve, write_staff, hostile):
    stock = hostile.with_name("stock.csv")
    stock.write_text("name,shelf\n" + "".join(f"Widget {n},Attic\n" for n in range(60)))
    files = [part for path in (write_staff(), hostile, stock) for part in ("--kb", path)]
    with serve(*files, "--allow-teaching") as (_, address):
        yield address


def ask(page, site, question):
    page.goto(f"{site}?{urlencode({'q': question})}")


def test_asking_by_keyboard_with_completion(page, site):
    page.goto(site)
    box = page.get_by_role("combobox", name="Your question")
    expect(box).to_be_focused()
    box.fill("What is the office of ada o")
    expect(page.get_by_role("option")).to_contain_text("Ada Okafor")
    box.press("ArrowDown")
    box.press("Enter")
    expect(box).to_have_value("What is the office of Ada Okafor")
    box.press("Enter")
    expect(page.locator("#answers")).to_have_text("Lagos")
    expect(page.locator("h1 mark")).to_have_text("Ada Okafor")
    expect(page.locator("#reading")).to_have_text("the office of Ada Okafor")
    expect(page.locator(".confidence")).to_contain_text("% confidence")
    expect(page.locator("#facts td")).to_have_text(["Ada Okafor", "office", "Lagos"])
    expect(page.locator("footer time")).to_be_visible()


def test_an_example_and_its_link_work_without_javascript(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(site)
        page.locator(".examples a").first.click()
        expect(page.locator("#answers")).to_be_visible()
        page.get_by_label("Your question").fill(OFFICE)
        page.get_by_role("button", name="Ask").click()
        expect(page.locator("#answers")).to_have_text("Lagos")
        assert page.url == f"{site}?{urlencode({'q': OFFICE})}"


def test_a_decline_says_why_and_what_to_try(page, site):
    ask(page, site, "What is the office of Gregory Okafor?")
    expect(page.locator("#decline")).to_contain_text("is not a name in the KB")
    expect(page.locator("#answers")).to_have_count(0)
    page.locator(".chips").get_by_role("link", name="Ada Okafor").click()
    expect(page.locator("#answers")).to_have_text("Lagos")


def test_the_explanation_shows_the_apis_values(page, site):
    ask(page, site, OFFICE)
    page.get_by_text("Why this answer").click()
    explanation = page.request.get(f"{site}api/explain", params={"q": OFFICE}).json()
    cells = [f"{value:.2f}" for row in explanation["attention"]["affinity"] for value in row]
    expect(page.locator(".heat tbody td")).to_have_text(cells)
    weights = [f"{view['weight']:.2f}" for view in explanation["views"]]
    expect(page.locator(".views .figure")).to_have_text(weights)
    for caption in ("Before re-ranking", "After re-ranking"):
        expect(page.get_by_role("table", name=caption)).to_contain_text("Ada Okafor")


def test_browsing_from_an_answer_and_from_the_overview(page, site):
    ask(page, site, "Who is the manager of Dev Rao?")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert '"Cleo Marsh"' in download.value.path().read_text(encoding="utf-8")
    page.locator("#answers a").click()
    expect(page.locator("h1")).to_have_text("Cleo Marsh")
    expect(page.locator("main")).to_contain_text("Leeds")

    page.get_by_role("link", name="Browse").click()
    expect(page.locator("#files")).to_contain_text("staff.csv")
    page.locator("#types a").first.click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    page.get_by_role("link", name="Widget 59").click()
    expect(page.locator(".groups")).to_contain_text("Attic")


def test_markup_and_javascript_iris_stay_text(page, site):
    def expect_text(text):
        expect(page.locator("body")).to_contain_text(text)
        live = "main img, main script, main i, [onerror], [href^='javascript:']"
        expect(page.locator(live)).to_have_count(0)
        assert page.evaluate("window.hacked") is None

    question = '"></title><img src=x onerror=window.hacked=1> Mallory Quist'
    ask(page, site, question)
    expect_text(question)
    ask(page, site, "What is the motto of Mallory Quist?")
    expect_text("<img src=x onerror=window.hacked=1>")
    page.get_by_role("combobox").fill("Zorb")
    expect(page.get_by_role("option")).to_contain_text("<script>")
    expect_text("Zorblax <script>")
    page.goto(f"{site}entity?id=http://example.org/mallory")
    expect_text("Zorblax <script>")
    page.locator(".groups > div", has_text="homepage").get_by_role("link").click()
    expect_text("javascript:window.hacked=1")
    page.goto(f"{site}overview")
    expect_text("<i>agent</i>")


def test_no_page_is_wider_than_a_phone(page, site):
    page.set_viewport_size({"width": 340, "height": 700})
    for path in ("", f"?q={OFFICE}", "overview", "entities", "entity?id=Attic"):
        page.goto(site + path)
        page.evaluate("document.querySelector('#why')?.toggleAttribute('open')")
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path
