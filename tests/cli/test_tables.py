import json
import sqlite3
from contextlib import closing

import pytest


def test_a_grouped_answer_is_a_table(run, data):
    lines = run("ask", "total revenue by region", "--kb", data / "orders.csv").out.splitlines()
    assert [line.split() for line in lines[:5]] == [
        ["Region", "total", "Revenue"],
        ["------", "-------------"],
        ["North", "312.60"],
        ["South", "255.05"],
        ["West", "82.65"],
    ]
    assert any(line.startswith("  Note: 1 blank cell") for line in lines)


def test_csv_holds_rows_alone_and_no_formula(run, tmp_path):
    (tmp_path / "sales.csv").write_text("region,sales\n=cmd(),1\nNorth,2\nNorth,3\n")
    asked = run("ask", "total sales by region", "--kb", tmp_path / "sales.csv", "--csv")
    assert asked.out == "region,total sales\n'=cmd(),1\nNorth,5\n"
    declined = run("ask", "hello there", "--kb", tmp_path / "sales.csv", "--csv")
    assert (declined.status, declined.out) == (0, "")
    assert "No answer" in declined.err


def test_sql_is_the_query_that_ran(run, data):
    ask = ("ask", "total units in the North", "--kb", data / "orders.csv")
    assert run(*ask, "--sql").out == json.loads(run(*ask, "--json").out)["sql"] + ";\n"
    assert "only one" in run(*ask, "--sql", "--csv").err


@pytest.fixture
def spider(tmp_path):
    (tmp_path / "database" / "zoo").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "database" / "zoo" / "zoo.sqlite")) as connection:
        connection.executescript(
            """CREATE TABLE animal (id INTEGER PRIMARY KEY, name TEXT, species TEXT, age INTEGER);
            INSERT INTO animal VALUES (1, 'Bix', 'otter', 4), (2, 'Nola', 'otter', 9),
                (3, 'Pim', 'lynx', 6);"""
        )
    pairs = [
        ("How many animals are there?", "SELECT count(*) FROM animal"),
        ("List the names of animals in order of age.", "SELECT name FROM animal ORDER BY age"),
        ("What is the average age of animals?", "SELECT max(age) FROM animal"),
        ("Which animals are older than 50?", "SELECT name FROM animal WHERE age > 50"),
    ]
    items = [{"db_id": "zoo", "question": question, "query": sql} for question, sql in pairs]
    (tmp_path / "dev.json").write_text(json.dumps(items, indent=1))
    return tmp_path


def test_spiders_format_is_judged_by_its_rows(run, spider):
    evaluated = run("evaluate", spider / "dev.json", "--kb", spider / "database", "--json")
    report = json.loads(evaluated.out)
    assert (report["questions"], report["left_out"], report["accuracy"]) == (3, 1, 0.6667)
    by_kind = {kind: own["accuracy"] for kind, own in report["by_kind"].items()}
    assert by_kind == {"count": 1.0, "sorted": 1.0, "aggregate": 0.0}


def test_spiders_format_needs_its_databases(run, spider):
    assert "`database` folder" in run("evaluate", spider / "dev.json").err
    assert (
        "no table or database called 'zoo'"
        in run("evaluate", spider / "dev.json", "--kb", spider).err
    )


def test_rows_are_compared_by_value_in_any_order_of_columns(run, data, tmp_path):
    gold = [["23", "NORTH"], [5.0, "south"], [36, "West"]]
    lines = [{"question": "total units by region", "rows": rows} for rows in (gold, gold[:2])]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    evaluated = run("evaluate", tmp_path / "q.jsonl", "--kb", data / "orders.csv", "--json")
    assert json.loads(evaluated.out)["accuracy"] == 0.5
