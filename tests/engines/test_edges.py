"""What random queries do not reach: exact amounts, odd texts, and trees that cannot run."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from kbqa import KBQA, KBQAError
from kbqa.engines.rows import rows_of
from kbqa.engines.tables import Tables
from kbqa.query import tree
from kbqa.query.json_form import to_json
from kbqa.query.tree import SELF, Aggregate, Compare, Path, Query, Step, Text
from kbqa.store.source import KBSource

SALES = """\
item,shop,price,units,sold
Pen,O'Hare,0.10,3,2024-01-05
Ink,O'Hare,0.20,3,2024-02-05
Pad,Leeds,1.10,3,2025-03-05
"""
SHOP, PRICE, UNITS, SOLD = (
    Path((Step("sales", name),)) for name in ("shop", "price", "units", "sold")
)
COUNT = Aggregate("count", SELF)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    (folder / "sales.csv").write_text(SALES)
    return Tables(KBSource.of(folder / "sales.csv").build(folder / "index"), keep=False)


@pytest.mark.parametrize(
    ("amount", "total"), [(PRICE, "1.4"), (tree.Arithmetic("times", PRICE, UNITS), "4.2")]
)
def test_sums_of_money_are_exact(tables, amount, total):
    assert tables.run(Query("sales", (Aggregate("sum", amount),))).records[0][0] == Decimal(total)


@pytest.mark.parametrize(
    ("text", "count"),
    [("o'hare", 2), ("x' OR '' = '", 0), ('"', 0), ("$1", 0), ("\x000\x00", 0), ("\ud83d", 0)],
)
def test_a_text_stays_text_in_a_condition_and_in_its_heading(tables, text, count):
    counted = Aggregate("count", SELF, Compare(SHOP, "=", Text((text,))))
    assert rows_of(tables.run(Query("sales", (counted,)))) == [[count]]


def test_groups_may_be_ranked_by_a_figure_that_holds_a_ranking(tables):
    cheapest = Query("sales", (SELF,), order=(tree.Sort(PRICE),), limit=2)
    units = Aggregate("sum", UNITS, Compare(SELF, "=", cheapest))
    query = Query("sales", (SHOP, units), group=(SHOP,), order=(tree.Sort(units, True),), limit=1)
    assert rows_of(tables.run(query)) == [["O'Hare", 6]]


def test_a_date_is_shown_no_more_precisely_than_its_cell(tmp_path):
    cells = ["1946", "March 1950", "1 May 1951", "2 June 1952", "3 July 1953"]
    lines = ["name,opened", *(f"Hall {n},{cell}" for n, cell in zip("ABCDE", cells, strict=True))]
    (tmp_path / "halls.csv").write_text("\n".join(lines))
    tables = Tables(KBSource.of(tmp_path / "halls.csv").build(tmp_path / "index"), keep=False)
    rows = rows_of(tables.run(Query("halls", (Path((Step("halls", "opened"),)),))), only_asked=True)
    assert rows == [["1946"], ["1950-03"], ["1951-05-01"], ["1952-06-02"], ["1953-07-03"]]


def test_a_period_may_reach_beyond_the_calendar(tables):
    always = Compare(SOLD, "=", tree.Period(-1e200, 1e200, "always"))
    assert rows_of(tables.run(Query("sales", (COUNT,), always))) == [[3]]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (Query("sales", (COUNT,), missing=tree.Missing("profit")), "'profit', which the KB lacks"),
        (Query("sales", (COUNT,), Compare(SHOP, "=", Query("sales"))), "selects nothing"),
        (Query("sales", (Aggregate("sum", SHOP),)), "cannot be run"),
    ],
)
def test_a_tree_that_cannot_run_says_why(tables, query, cause):
    with pytest.raises(KBQAError, match=cause):
        tables.run(query)


def test_a_key_that_is_itself_a_link_keeps_its_own_text(tmp_path):
    with closing(sqlite3.connect(tmp_path / "club.sqlite")) as database:
        database.executescript("""
            CREATE TABLE people (id INTEGER PRIMARY KEY, name);
            CREATE TABLE pilots (who INTEGER PRIMARY KEY REFERENCES people, hours);
            CREATE TABLE flights (pilot INTEGER REFERENCES pilots, miles);
            INSERT INTO people VALUES (71, 'Ada'), (72, 'Bo');
            INSERT INTO pilots VALUES (71, 5), (72, 9);
            INSERT INTO flights VALUES (72, 300), (72, 200);
        """)
    query = tree.Query("flights", (tree.Cell(tree.Path((tree.Step("flights", "pilot"),))),))
    rows = KBQA.open(tmp_path / "club.sqlite").run(to_json(query)).rows
    assert [str(row[-1]) for row in rows] == ["72", "72"]
