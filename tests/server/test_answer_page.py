"""Tables, charts, downloads and edits of a reading, in Chromium."""

import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest

from kbqa.query.tree import SELF, Aggregate, Compare, DatePart, Path, Query, Step, Text

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

REGIONS = ["North", "South", "<img src=x onerror=window.hacked=1>", "=1+1"]
ORDERS = [(n, f"2025-{n % 6 + 1:02}-15", REGIONS[n % 4], n % 7, n * 10) for n in range(1, 1201)]
DATE, REGION, REVENUE = (Path((Step("orders", name),)) for name in ("date", "region", "revenue"))
TOTAL = Aggregate("sum", REVENUE)
BY_REGION = Query("orders", (REGION, TOTAL), group=(REGION,))


def revenue(region):
    return sum(order[4] for order in ORDERS if order[2] == region)


@pytest.fixture(scope="module")
def show(make_app, host, link_to, tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "orders.csv"
    lines = (f"{n:05},{day},{region},{units},£{paid}\n" for n, day, region, units, paid in ORDERS)
    path.write_text("order id,date,region,units,revenue\n" + "".join(lines), encoding="utf-8")
    app = make_app(path)
    site = host(app)
    return lambda page, query: page.goto(site + link_to(app, query))


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {name}").click()
    return started.value.path().read_bytes()


def swap(page, part, words):
    page.locator(".part summary", has_text=part).click()
    page.get_by_role("button", name=words, exact=True).click()


def test_a_grouped_answer_has_a_chart_a_sortable_table_and_rows_behind_it(sized, show):
    show(sized, BY_REGION)
    expect(sized.get_by_role("img", name="Bar chart of total revenue by region")).to_have_count(1)
    sized.get_by_text("The SQL that ran").click()
    expect(sized.locator("#sql code")).to_contain_text("GROUP BY")
    expect(sized.locator("#facts")).to_contain_text("Only the first 1,000 facts")
    sized.locator("#table").get_by_role("link", name="total revenue").click()
    ranked = sorted(REGIONS, key=revenue, reverse=True)
    cells = [text for region in ranked for text in (region, f"£{revenue(region):,}")]
    expect(sized.locator("#table td")).to_have_text(cells)
    assert sized.evaluate("window.hacked") is None

    sized.get_by_role("link", name=f"£{revenue('South'):,}").click()
    expect(sized.locator("#row-count")).to_have_text("300 rows")
    first = ["00001", "2025-02-15", "South", "1", "£10"]
    expect(sized.locator("#table tbody tr").first.locator("td")).to_have_text(first)


def test_a_cut_table_says_so_and_is_sorted_and_downloaded_whole(page, show):
    show(page, Query("orders", (SELF, DATE, REGION, REVENUE)))
    expect(page.locator("#row-count")).to_contain_text("The first 1,000 of 1,200 rows")
    rows = list(csv.reader(io.StringIO(download(page, "CSV").decode("utf-8-sig"))))
    assert (len(rows), rows[3][1:]) == (1201, ["2025-04-15", "'=1+1", "30"])
    sheet = openpyxl.load_workbook(io.BytesIO(download(page, "xlsx")))["Answer"]
    assert (sheet.max_row, sheet["D1201"].value, sheet["B2"].value.month) == (1201, 12000, 2)
    assert (sheet["C4"].value, sheet["C4"].data_type) == ("=1+1", "s")
    page.locator("#table th a").last.click()
    expect(page.locator("#table td").nth(3)).to_have_text("£12,000")


def test_a_chart_is_downloaded_as_svg(sized, show):
    show(sized, BY_REGION)
    chart = ElementTree.fromstring(download(sized, "SVG"))
    assert f"{REGIONS[2]}: £{revenue(REGIONS[2]):,}" in list(chart.itertext())


def test_a_reading_is_edited_part_by_part(sized, show):
    show(sized, Query("orders", (TOTAL,), Compare(REGION, "=", Text(("North",)))))
    expect(sized.locator("#answers")).to_have_text(f"£{revenue('North'):,}")
    swap(sized, "Show", "highest revenue")
    expect(sized.locator("#answers")).to_have_text("£12,000")
    swap(sized, "Show", "highest units")
    expect(sized.locator("#answers")).to_have_text("6")
    sized.get_by_role("button", name="Drop: region is North").click()
    expect(sized.locator(".drop")).to_have_count(0)
    swap(sized, "For each", "region")
    expect(sized.locator("#row-count")).to_have_text("4 rows")
    expect(sized.locator(".badge")).to_have_text("Edited reading")
    sized.locator(".part summary").last.click()  # its menu has to fit the window


def test_editing_and_charts_work_without_javascript(browser, show):
    with browser.new_context(java_script_enabled=False) as context:
        page, year = context.new_page(), DatePart("year", DATE)
        show(page, replace(BY_REGION, select=(year, TOTAL), group=(year,)))
        swap(page, "For each", "month of date")
        expect(page.get_by_role("img", name="Line chart").locator("circle")).to_have_count(6)
        page.locator("#table td a").first.click()
        expect(page.locator("#row-count")).to_have_text("200 rows")
