import sqlite3
from contextlib import closing

import pytest

from kbqa import KBQA
from kbqa.errors import KBQAError
from kbqa.query.json_form import to_json
from kbqa.query.tree import SELF, Aggregate, Query


@pytest.fixture
def database(tmp_path):
    def database(script):
        path = tmp_path / "my shop #1.data"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return [path]

    return database


def details(kb):
    return {report.details["table"]: report.details for report in kb.reports}


def test_tables_rows_and_cells_stay_as_stored(read, database):
    kb = read(
        database("""
            CREATE TABLE "Odd ""One" (id INTEGER PRIMARY KEY AUTOINCREMENT, name, tags, size, scan);
            INSERT INTO "Odd ""One" VALUES (7, 'Ada', 'a; b', 2.0, x'00'),
                (8, 'Bo', 'N/A', 0.1, NULL), (9, 'Total', CAST(x'41ff' AS TEXT), NULL, NULL);
            CREATE TABLE empty (a, b);
            CREATE TABLE colours (name);
            INSERT INTO colours VALUES ('red');
            CREATE VIEW seen AS SELECT 1;
        """)
    )
    assert {name: d["rows"] for name, d in details(kb).items()} == {
        'Odd "One': 3,
        "empty": 0,
        "colours": 1,
    }
    assert kb.details["primary_key"] == ["id"]
    assert kb.details["columns"] == ["id", "name", "tags", "size", "scan"]
    assert [kb.get(n, "tags") for n in ("Ada", "Bo", "Total")] == [{"a; b"}, {"N/A"}, {"A\ufffd"}]
    assert [kb.get(n, "size") for n in ("Ada", "Bo", "Total")] == [{"2"}, {"0.1"}, set()]
    assert "1 BLOB" in kb.notices and "not UTF-8" in kb.notices and "'seen'" in kb.notices
    assert kb.labels[kb.entities['Odd "One:2']] == "Bo"


def test_declared_keys_join(read, database):
    kb = read(
        database("""
            CREATE TABLE People (code TEXT PRIMARY KEY, name);
            INSERT INTO People VALUES ('a', 'Ada'), ('A', 'Bo');
            CREATE TABLE pilots (who PRIMARY KEY REFERENCES PEOPLE, hours);
            INSERT INTO pilots VALUES ('A', 5);
            CREATE TABLE awards (name, year, FOREIGN KEY (NAME) REFERENCES people (Name));
            INSERT INTO awards VALUES ('Ada', 1999);
        """)
    )
    assert {fact[1:] for fact in kb.facts} >= {("who", "<Bo>"), ("name", "<Ada>")}
    assert [j["by"] for d in details(kb).values() for j in d["joins"]] == ["code", "name"]
    assert not any("adds_to" in d for d in details(kb).values())


def test_keys_that_point_at_each_other_keep_their_text(read, database):
    kb = read(
        database("""
            CREATE TABLE a (id PRIMARY KEY REFERENCES b, x);
            CREATE TABLE b (id PRIMARY KEY REFERENCES a, y);
            INSERT INTO a VALUES (41, 1);
            INSERT INTO b VALUES (41, 2);
        """)
    )
    assert "41" in kb.values


def test_reading_writes_nothing_beside_the_database(read, database, tmp_path):
    paths = database("PRAGMA journal_mode=WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1);")
    assert read(paths).details["rows"] == 1
    assert list(tmp_path.iterdir()) == paths


def test_a_damaged_database_is_named(read):
    with pytest.raises(KBQAError, match=r"a\.db cannot be read as a SQLite database"):
        read({"a.db": b"SQLite format 3\0" + b"x" * 200})


def test_a_database_without_rows_opens(database):
    qa = KBQA.open(database("CREATE TABLE songs (id INTEGER PRIMARY KEY, title TEXT, year);"))
    assert qa.run(to_json(Query("songs", (Aggregate("count", SELF),)))).rows == [[0]]
