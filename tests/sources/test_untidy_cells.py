import io
from datetime import UTC, datetime, timedelta

import pytest
from openpyxl import Workbook

from kbqa import KBQA
from kbqa.english.columns import read_column
from kbqa.errors import KBQAError
from kbqa.query.json_form import to_json
from kbqa.query.tree import Aggregate, Path, Query, Step
from kbqa.sources.graphs.wikidata_values import quantity_text, time_text


def at(*day):
    return datetime(*day, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("header", "texts", "numbers"),
    [
        ("pay", ["900*", "800[1]", "1,200 [a][2]", "7†"], [900, 800, 1200, 7]),
        ("pay", ["$  (3.00)", "$ -", "-", "(4.00) $", "$ 1,000.00"], [-3, 0, 0, -4, 1000]),
        ("date", ["20150503"], [at(2015, 5, 3)]),
        ("sales", ["20150503", "20159999", "19000000"], [20150503, 20159999, 19000000]),
        ("month", ["May-15", "Jun-15*"], [at(2015, 5, 1), at(2015, 6, 1)]),
        ("DOB", ["01/20/61", "01/20/05"], [at(1961, 1, 20), at(2005, 1, 20)]),
        ("due", ["01/20/61"], [at(2061, 1, 20)]),
        ("hours worked", ["37:30:00", "8:15", "4"], [37.5, 8.25, 4]),
        ("built", ["1950s", "1962"], [1950, 1962]),
    ],
)
def test_spellings(header, texts, numbers):
    assert read_column(texts, header=header).numbers.tolist() == numbers


@pytest.mark.parametrize(
    ("text", "settings", "number"),
    [
        ("item;n;price\nPen;1.250;0,99\nInk;750;1,49\n", {}, 1250),
        ("item;n;price\nPen;12,500;8,90\nInk;750;1,49\n", {}, 12.5),
        ("item;n\nPen;12,500\nInk;750\n", {}, 12.5),
        ("item;n\nPen;12,500\nInk;750\n", {"decimal_comma": False}, 12500),
        ("item;n;price\nPen;12,500;8.90\nInk;750;1.49\n", {}, 12500),
        ('item,n,day\nPen,"12,500",01.02.2020\nInk,750,13.02.2020\n', {}, 12500),
    ],
)
def test_the_whole_file_settles_the_separators(read, text, settings, number):
    kb = read({"a.csv": text}, **settings)
    column = read_column(list(kb.get("Pen", "n")), decimal_comma=kb.details.get("decimal_comma"))
    assert column.numbers[0] == number


def test_a_dash_is_kept_only_in_accounts(read):
    kb = read({"a.csv": "name,net,age\nAda,(5.00),30\nBo,-,-\nCy,7.00,41\n"})
    assert (kb.get("Bo", "net"), kb.get("Bo", "age")) == ({"-"}, set())


def test_unreadable_cells_are_counted(read):
    kb = read({"a.csv": "name,pay\nAda,1\nBo,2\nCy,ask\nDi,4\nEd,ask\n"})
    assert kb.details["unreadable_cells"] == {"pay": 2}
    assert "'ask'" in kb.notices


def test_workbook_durations_and_percentages_read_as_shown(read):
    book, file = Workbook(), io.BytesIO()
    book.active.append(["Name", "a", "b", "c"])
    book.active.append(["Ada", timedelta(hours=37.5), 1 / 3, 0.1225])
    book.active["C2"].number_format, book.active["D2"].number_format = "0%", "0.0%"
    book.save(file)
    assert {f[2] for f in read({"a.xlsx": file.getvalue()}).facts} == {"37:30:00", "33%", "12.3%"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_excels_encodings_need_no_flag(read, encoding):
    kb = read({"a.txt": "name\tfee\r\nZoë\t£5\r\nBo\t£6\r\n".encode(encoding)})
    assert kb.get("Zoë", "fee") == {"£5"}
    assert ("--encoding" in kb.notices) == (encoding != "utf-8")


def test_datatypes_keep_their_meaning(read):
    turtle = """
        @prefix x: <http://www.w3.org/2001/XMLSchema#> . @prefix : <http://e/> .
        :Ada :a "0"^^x:boolean; :b "00042"^^x:int; :c "P1DT2H"^^x:duration; :d "00042";
            :e "5"^^<http://dbpedia.org/datatype/kilometre> .
    """
    assert {f[2] for f in read({"a.ttl": turtle}).facts} == {
        "false",
        "42",
        "26h 0m",
        "00042",
        "5 km",
    }


def test_a_relation_is_one_whatever_its_case_and_spacing(read):
    kb = read({"a.txt": "Ada|Works In|Law\nBo|works_in|Tax\nCy|works_in|Law\n"}, format="triples")
    assert kb.get("Ada", "works_in") == {"Law"}


def test_wikidata_values_are_as_exact_as_they_are_known():
    times = [time_text("+2000-00-00T00:00:00Z", precision) for precision in (6, 7, 8, 9)]
    assert times == ["2nd millennium", "20th century", "2000s", "2000"]
    column = read_column([quantity_text(n, "Q99991") for n in "123"] + [quantity_text("4", "Q99")])
    assert str(column.numbers.tolist()) == "[1.0, 2.0, 3.0, nan]"


def test_kgtk_fields_may_be_blank(read):
    kb = read({"a.tsv": "node1\tlabel\tnode2\nAda\t\tBo\n\tlikes\tBo\nBo\tlikes\t\n"})
    assert kb.facts == {("Ada", "linked to", "<Bo>")}
    assert "2 edges" in kb.notices


def test_a_names_file_must_give_a_name(read, tmp_path):
    (names := tmp_path / "names.txt").write_text('<fb:m.a>\t<fb:other>\t"Ada"\t.\n')
    facts = "www.freebase.com/m/a\twww.freebase.com/p/q/r\twww.freebase.com/m/b\n"
    with pytest.raises(KBQAError, match="gives no names"):
        read({"facts.txt": facts}, names=[names])


def test_a_large_total_shows_no_digits_that_its_cells_lack():
    rows = [{"firm": "Eni", "sales": "10000000000.10"}, {"firm": "BP", "sales": "20000000000.20"}]
    total = Query("records", (Aggregate("sum", Path((Step("records", "sales"),))),))
    assert KBQA.from_records(rows).run(to_json(total)).answers[0].label == "30000000000.3"
