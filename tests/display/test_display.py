import io
import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

from kbqa.display.chart import chart_of
from kbqa.display.figures import cell_texts
from kbqa.display.spreadsheets import table_xlsx
from kbqa.display.svg import NARROW, chart_svg
from kbqa.errors import KBQAError
from kbqa.result import Column, Result

EXAMPLES = Path(__file__).parents[2] / "examples"
RISKY = [
    '"><script>x()</script>',
    "=1+1",
    "{=A1}",
    "<r><t>x</t></r>",
    "http://example.org/",
    "a&\x01",
]


def result_of(rows, *columns):
    return Result(RISKY[0], "answered", columns=list(columns), rows=rows, total_rows=len(rows))


def risky_result():
    rows = [[text, number] for number, text in enumerate(RISKY)]
    return result_of(rows, Column(RISKY[0], "text"), Column(RISKY[1], "number", unit="<b>"))


def test_markup_stays_text_in_a_notebook():
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(risky_result()._repr_html_())
    assert {"svg", "table"} <= tags and tags.isdisjoint({"script", "r", "b"})
    assert "<script>" not in Result(RISKY[0], "unsure", message=RISKY[0])._repr_html_()


def test_formulas_and_markup_stay_text_in_xlsx():
    book = openpyxl.load_workbook(io.BytesIO(table_xlsx(risky_result())))
    cells = [book["Answer"]["B1"], *book["Answer"]["A"][1:-1]]
    assert [cell.value for cell in cells] == ["=1+1 (<b>)", *RISKY[:-1]]
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in cells)
    with pytest.raises(KBQAError, match="Take the CSV"):
        table_xlsx(result_of([["x" * 40_000]], Column("note", "text")))


@pytest.mark.parametrize(
    ("labels", "name", "kind"),
    [
        (["a", "b", "c"], "region", "bar"),
        (["2020-Q1", "2020-Q4", "2020-Q2"], "quarter", "line"),
        (["2020-01-01", "2020-01-02T10:00:00", "2021-01-01"], "day", "line"),
        ([2019, 2020, 2021], "year", "line"),
        ([2019, 2019, 2021], "year", "bar"),
        ([1, 2, 3], "height", None),
    ],
)
@pytest.mark.parametrize("values", [(3, -2, 5), (0, 0, 0), (7, 7, 7), (1e308, -1e308, 1e-300)])
def test_the_chart_suits_the_result_and_stays_in_its_frame(labels, name, kind, values):
    label = Column(name, "text" if isinstance(labels[0], str) else "number")
    rows = list(map(list, zip(labels, values, strict=True)))
    chart = chart_of(result_of(rows, label, Column("sales", "number")))
    assert (chart and chart.kind) == kind
    if chart:
        marks = ElementTree.fromstring(chart_svg(chart, NARROW)).findall("*[@class='mark']")
        ends = [float(m.get("x") or m.get("cx")) + float(m.get("width", 0)) for m in marks]
        assert len(ends) == 3 and all(0 <= end <= NARROW for end in ends)


def test_bars_are_in_proportion_and_a_cut_chart_says_so():
    rows = [[text, n] for n, text in enumerate([*RISKY, *"abcdefghijklmnopqrstuvwx"], 1)]
    chart = chart_of(result_of(rows, Column("name", "text"), Column("size", "number")))
    svg = ElementTree.fromstring(chart_svg(chart))
    widths = [float(bar.get("width")) for bar in svg.findall("*[@class='mark']")]
    assert widths == pytest.approx([widths[-1] * n / 25 for n in range(1, 26)], abs=0.2)
    assert {"Shows 25 of 30 rows.", RISKY[0]} <= set(svg.itertext())


def test_numbers_get_separators_and_units_unless_they_are_names():
    assert cell_texts([-1250, None], Column("cost", "number", unit="$")) == ["-$1,250", ""]
    assert cell_texts([12.5], Column("weight", "number", unit="kg")) == ["12.5 kg"]
    assert cell_texts([90210], Column("zip_code", "number")) == ["90210"]


def test_the_example_notebook_runs(monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.chdir(EXAMPLES)
    names = {}
    for cell in json.loads(Path("orders.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    totals = names["orders"].groupby("region")["units"].sum()
    assert dict(names["result"].to_pandas().values) == dict(totals)
    assert "<svg" in names["result"]._repr_html_() and len(repr(names["result"])) <= 500
    means = names["orders"].groupby("region")["units"].mean()
    assert dict(names["averages"].rows) == pytest.approx(dict(means))
