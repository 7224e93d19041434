"""Questions to a real server, whose role may write."""

import json
import time

import pytest

from kbqa import KBQA, KBQAError, ReadOptions
from kbqa.answering import remote
from kbqa.api import pipeline_of
from kbqa.query.json_form import to_json
from kbqa.query.tree import SELF, Aggregate, Compare, Contains, Path, Query, Sort, Step, Text
from kbqa.server import create_app
from kbqa.sources.databases import sampling

STAFF = (
    "CREATE TABLE departments (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(40))",
    "INSERT INTO departments VALUES (1, 'Legal', 'York'), (2, 'Finance', 'Leeds')",
    "CREATE TABLE employees (id INT PRIMARY KEY, name VARCHAR(40), salary DECIMAL(10, 2), "
    "hired DATE, department_id INT, FOREIGN KEY (department_id) REFERENCES departments (id))",
    "INSERT INTO employees VALUES (11, 'Ada Okafor', 51000.10, '2019-03-01', 1), "
    "(12, 'Ben Novak', 42000.20, '2021-07-15', 2), (13, 'Cleo Reed', 47500.30, '2021-01-04', 2)",
)
COUNT = "How many employees are there?"


def labels(result):
    return [answer.label for answer in result.answers]


def column(table, name):
    return Path((Step(table, name),))


@pytest.fixture(scope="module")
def staff(server):
    return KBQA.open(server.url(server.new_database(*STAFF)))


def test_an_answer_has_its_table_its_facts_and_sql_that_gives_it(server, staff):
    result = staff.ask("What is the salary of Ada Okafor?")
    assert result.rows == [[51000.1]]
    assert ("employees:11", "salary", "51000.1") in result.facts
    assert result.labels["employees:11"] == "Ada Okafor"
    database = staff.name.rpartition("/")[2]
    assert float(server.run(database, result.sql)[0][0]) == 51000.1


def test_declared_keys_join_and_sums_of_money_are_exact(staff):
    assert labels(staff.ask("Which employees are in Finance?")) == ["Ben Novak", "Cleo Reed"]
    assert labels(staff.ask("What is the total salary of all employees?")) == ["140500.6"]
    best = staff.ask("Which employee has the highest salary?")
    assert [(answer.id, answer.label) for answer in best.answers] == [
        ("employees:11", "Ada Okafor")
    ]


def test_a_new_row_counts_at_once_and_its_name_is_found(server):
    database = server.new_database(*STAFF)
    qa = KBQA.open(server.url(database))
    assert qa.ask(COUNT).rows == [[3]]
    server.run(database, "INSERT INTO employees VALUES (14, 'Ada Quill', 39000, '2024-02-02', 1)")
    assert qa.ask(COUNT).rows == [[4]]
    assert qa.ask("What is the salary of Ada Quill?").rows == [[39000]]
    assert qa.ask("What is the salary of Zed Quill?").status != "answered"


def test_an_old_sample_is_read_again(server, monkeypatch):
    database = server.new_database(*STAFF)
    qa = KBQA.open(server.url(database))
    server.run(database, "DELETE FROM employees WHERE id = 13")
    monkeypatch.setattr(remote, "REFRESH_SECONDS", 0)
    qa.ask(COUNT)
    monkeypatch.undo()
    for _ in range(300):
        if qa.info()["entities"] == 4:
            break
        time.sleep(0.1)
    assert qa.info()["entities"] == 4


@pytest.fixture(scope="module")
def large(server):
    """Only the first rows are in the sample, and the last one is unlike them all."""
    rows = [f"({n}, 'Person {n}', 'Leeds', {n % 97})" for n in range(1, 1501)]
    rows += ["(1501, 'Person 1', 'Leeds', 5)", "(1502, 'Zofia Wrona', 'Gdynia', 700)"]
    database = server.new_database(
        "CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(40), age INT)",
        f"INSERT INTO customers VALUES {', '.join(rows)}",
        "CREATE VIEW everyone AS SELECT * FROM customers",
    )

    def opened(table):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sampling, "MOST_ROWS", 200)
            patch.setattr(sampling, "SAMPLED_ROWS", 100)
            options = ReadOptions(only_tables=[table], row_type="customer")
            return KBQA.open(server.url(database), options=options)

    return opened


@pytest.mark.parametrize("table", ["customers", "everyone"])
def test_what_the_sample_lacks_is_looked_up(large, table):
    qa = large(table)
    assert qa.info()["entities"] <= 100
    assert "is large" in " ".join(qa.info()["sources"][0]["notices"])
    assert qa.ask("How many customers are there?").rows == [[1502]]
    assert labels(qa.ask("Which customer has the highest age?")) == ["Zofia Wrona"]
    assert labels(large(table).ask("What is the age of Zofia Wrona?")) == ["700"]
    assert large(table).ask("How many customers are in Gdynia?").rows == [[1]]
    assert labels(qa.ask("What is the age of Person 1234?")) == [str(1234 % 97)]
    assert sorted(labels(qa.ask("What is the age of Person 1?"))) == ["1", "5"]


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_code_picks_one_row_though_its_name_is_shared_beyond_the_sample(server, monkeypatch, key):
    rows = [f"('EM{n:04}', 'Person {n % 300}', {n})" for n in range(600)]
    database = server.new_database(
        f"CREATE TABLE employees (employee_code CHAR(6) {key}, name VARCHAR(40), salary INT)",
        f"INSERT INTO employees VALUES {', '.join(rows)}",
    )
    monkeypatch.setattr(sampling, "MOST_ROWS", 200)
    monkeypatch.setattr(sampling, "SAMPLED_ROWS", 100)
    qa = KBQA.open(server.url(database))
    assert labels(qa.ask("What is the salary of EM0598?")) == ["598"]


def test_a_question_that_is_understood_searches_for_no_name(staff, monkeypatch):
    searched = []
    monkeypatch.setattr(pipeline_of(staff).engine, "look_up", searched.append)
    assert staff.ask("How many employees were hired in March 2019?").rows == [[1]]
    assert searched == []
    staff.ask("How many employees are in Atlantis?")
    assert "Atlantis" in searched[0]


def test_a_long_result_gives_its_totals_and_every_answer(large):
    qa = large("customers")
    cities = qa.run(to_json(Query("customers", (column("customers", "city"),))))
    assert (len(cities.rows), cities.total_rows) == (1000, 1502)
    assert labels(cities) == ["Leeds", "Gdynia"]
    assert len(qa.with_all_rows(cities).rows) == 1502
    rows = qa.run(to_json(Query("customers", (SELF, column("customers", "age")))))
    assert (len(rows.answers), rows.total) == (1000, 1502)
    oldest = Query("customers", (SELF,), order=(Sort(column("customers", "age"), True),), limit=2)
    assert len(qa.run(to_json(oldest)).rows) == 1 + sum(n % 97 == 96 for n in range(1, 1501))


def test_sql_in_a_question_a_value_or_a_name_stays_text(server):
    mark = '"' if server.scheme == "postgresql" else "`"
    header, value = "x\"`'); DROP TABLE notes; -- %s :a {0}", "'); DELETE FROM notes; -- \\ %(v0)s"
    database = server.new_database()
    with server.connected(database) as connection:
        cursor = connection.connection.cursor()
        name = mark + header.replace(mark, 2 * mark) + mark
        cursor.execute(f"CREATE TABLE notes (id INT PRIMARY KEY, title TEXT, {name} TEXT)")
        cursor.execute("INSERT INTO notes VALUES (1, %s, %s), (2, 'Plain', 'b')", ("O'Hara", value))
    qa, cell = KBQA.open(server.url(database)), column("notes", header)
    for where in (Compare(cell, "=", Text((value,))), Contains(cell, Text((value[:-3],)))):
        result = qa.run(to_json(Query("notes", (SELF, cell), where)))
        assert result.rows == [["O'Hara", value]]
        assert len(server.run(database, result.sql)) == 1
    for question in (f"which notes have the title {value}", "notes of O'Hara\0\ud800'; DROP notes"):
        qa.ask(question, min_confidence=0)
    assert server.run(database, "SELECT count(*) FROM notes") == [(2,)]


def test_a_view_that_writes_changes_nothing(postgresql):
    database = postgresql.new_database(
        *STAFF,
        "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM employees; SELECT 1' LANGUAGE sql",
        "CREATE VIEW wiping AS SELECT wipe() AS done",
    )
    qa = KBQA.open(postgresql.url(database))
    assert "read-only transaction" in " ".join(pipeline_of(qa).index.notices())
    assert qa.ask(COUNT).rows == [[3]]


def test_schemas_views_comments_and_unusual_types_are_read(postgresql, run):
    database = postgresql.new_database(
        "CREATE SCHEMA shop; CREATE TYPE mood AS ENUM ('glad', 'sad')",
        "CREATE TABLE shop.items (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name char(9), "
        "wt real, price money, sold boolean, seen timestamptz, mood mood, tags text[], "
        "extra json, photo bytea)",
        "COMMENT ON COLUMN shop.items.wt IS 'Weight in grams, as delivered'",
        "INSERT INTO shop.items VALUES (DEFAULT, 'Kettle', 22.7, 1200.5, true, '2020-05-01 10:00', "
        "'glad', '{a,b}', '{}', 'x'), (DEFAULT, 'Toaster', 9.1, 3, false, 'infinity', 'sad', "
        "NULL, NULL, NULL)",
        "CREATE TABLE items (a int, b int) PARTITION BY RANGE (a)",
        "CREATE TABLE items_low PARTITION OF items FOR VALUES FROM (0) TO (9)",
        "CREATE MATERIALIZED VIEW totals AS SELECT count(*) AS size FROM shop.items",
    )
    url = postgresql.url(database)
    sources = json.loads(run("info", "--kb", url, "--json").out)["sources"]
    reports = {source["details"]["table"]: source for source in sources}
    assert set(reports) == {"public.items", "totals", "shop.items"}
    assert reports["shop.items"]["details"]["comments"] == {"wt": "Weight in grams, as delivered"}
    assert "photo: left out" in " ".join(reports["shop.items"]["notices"])
    asked = run(
        "ask", "What is the weight of the Kettle?", "--kb", url, "--schema", "shop", "--json"
    )
    assert json.loads(asked.out)["rows"] == [[22.7]]
    qa = KBQA.open(url, options=ReadOptions(only_tables=["shop.items"]))
    figures = tuple(Aggregate("sum", column("items", name)) for name in ("price", "sold", "wt"))
    assert qa.run(to_json(Query("items", figures))).rows == [[1203.5, 1, 31.8]]
    every = tuple(relation.step for relation in pipeline_of(qa).catalog.relations)
    rows = qa.run(to_json(Query("items", tuple(Path((step,)) for step in every)))).rows
    assert len(rows) == 2
    with pytest.raises(KBQAError, match="Did you mean 'shop'"):
        KBQA.open(url, options=ReadOptions(schemas=["shopp"]))


def test_padding_and_letter_case_do_not_split_a_group(server):
    database = server.new_database(
        "CREATE TABLE votes (id INT PRIMARY KEY, state VARCHAR(9))",
        "INSERT INTO votes VALUES (1, 'Ohio'), (2, ' Ohio\n'), (3, 'OHIO'), (4, ''), (5, 'Iowa')",
    )
    state = column("votes", "state")
    query = Query("votes", (state, Aggregate("count", SELF)), group=(state,))
    rows = KBQA.open(server.url(database)).run(to_json(query)).rows
    assert rows == [["Iowa", 1], ["Ohio", 3], [None, 1]]


def test_text_that_a_server_cannot_compare_is_declined(server):
    database = server.new_database(
        "CREATE TABLE runners (name VARCHAR(20), weight VARCHAR(20), born VARCHAR(20))",
        "INSERT INTO runners VALUES ('Ada', '61 kg', 'May 26, 1981'), "
        "('Ben', '70500 g', 'September 3, 1979'), ('Cleo', '58 kg', 'null'), "
        "('Dev', '60 kg', 'June 1980'), ('Edda', '59 kg', 'June 31, 1970')",
    )
    qa = KBQA.open(server.url(database))
    first = Query("runners", (SELF,), order=(Sort(column("runners", "born")),), limit=1)
    assert labels(qa.run(to_json(first))) == ["Ben"]
    result = qa.ask("Which runner has the highest weight?")
    assert (result.reason, "stores it as text" in result.message) == ("not_comparable", True)


def test_the_web_pages_answer_and_never_show_the_password(server, staff):
    client = create_app(server.url(staff.name.rpartition("/")[2])).test_client()
    asked = "/?q=What is the total salary in each department"
    for address in ("/", asked, f"{asked}&sort=1", "/api/overview", "/healthz"):
        reply = client.get(address)
        assert reply.status_code == 200
        assert "w0rd" not in reply.text
    assert "89,500.50" in client.get(asked).text


def test_a_correction_is_kept_for_the_database(server, staff):
    url = server.url(staff.name.rpartition("/")[2])
    KBQA.open(url).teach("when did Ada Okafor come aboard", "2019-03-01")
    assert labels(KBQA.open(url).ask("when did Ben Novak come aboard")) == ["2021-07-15"]
    staff.forget(1)
