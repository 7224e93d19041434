"""Whether a result has the gold rows. Every accuracy on tables rests on this."""

import sqlite3
from contextlib import closing

import pytest

from kbqa.query.gold import Gold, gold_from_sql


@pytest.fixture
def gold(tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as connection:
        connection.executescript(
            "CREATE TABLE runs (name, laps, day);"
            "INSERT INTO runs VALUES ('Ada', 9, '8/6/2013'), ('Bo', 7, '8/29/2013'),"
            "('Cy', 7, '9/1/2013'), ('Di', 2, NULL);"
        )
    return lambda sql: gold_from_sql(tmp_path / "runs.sqlite", sql)


@pytest.mark.parametrize(
    ("names", "is_right"),
    [
        ("Ada Bo", True),
        ("Ada Cy Bo", True),
        ("Bo Ada", False),
        ("Ada", False),
        ("Ada Bo Cy Di", False),
    ],
)
def test_order_counts_and_all_that_tie_at_the_limit_may_come(gold, names, is_right):
    best = gold("SELECT name FROM runs ORDER BY laps DESC LIMIT 2")
    assert best.is_met_by([name] for name in names.split()) == is_right


def test_columns_may_come_in_any_order_but_rows_stay_whole():
    wanted = Gold.of([["Ada", "1,200"], ["Bo", 7.004]])
    assert wanted.is_met_by([[7, "BO"], [1200, "Ada"]])
    assert not wanted.is_met_by([["Ada", 7], ["Bo", 1200]])


def test_the_gold_dates_settle_whether_the_day_or_the_month_comes_first(gold):
    days = gold("SELECT day FROM runs WHERE laps > 2")
    assert days.is_met_by([["2013-08-06"], ["2013-08-29"], ["2013-09-01"]])
    assert not days.is_met_by([["2013-06-08"], ["2013-08-29"], ["2013-01-09"]])
