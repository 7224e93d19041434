import datetime
import json

import pytest

from kbqa.errors import KBQAError
from kbqa.sources import ReadOptions, read_records

PEOPLE = [{"name": "Ada", "age": 36}, {"name": "Ben", "age": 41}]
FACTS = {("Ada", "age", "36"), ("Ben", "age", "41")}


@pytest.mark.parametrize(
    "document",
    [
        PEOPLE,
        {"count": 2, "data": {"people": PEOPLE}},
        {"Ada": {"age": 36}, "Ben": {"age": 41}},
        {"name": ["Ada", "Ben"], "age": [36, 41]},
        {"name": {"0": "Ada", "1": "Ben"}, "age": {"0": 36, "1": 41}},
        [["name", "age"], ["Ada", 36], ["Ben", 41]],
        {"columns": ["name", "age"], "data": [["Ada", 36], ["Ben", 41]]},
        [{"properties": person} for person in PEOPLE],
    ],
)
def test_shapes_of_json(read, document):
    assert read({"a.json": json.dumps(document, indent=1)}).facts == FACTS


def test_json_lines(read):
    assert read({"a.jsonl": "\n\n".join(map(json.dumps, PEOPLE))}).facts == FACTS


def test_a_key_is_an_id(read):
    kb = read({"a.json": json.dumps({"p1": PEOPLE[0], "p2": {**PEOPLE[1], "boss": "p1"}})})
    assert kb.names["Ada"] == {"Ada", "p1"}
    assert kb.get("Ben", "boss") == {"<Ada>"}


def test_numbers_stay_as_written(read):
    kb = read({"a.json": '[{"name": "Tea", "price": 1.50, "hot": true, "size": null}]'})
    assert kb.facts == {("Tea", "price", "1.50"), ("Tea", "hot", "true")}


AUTHOR = {"name": "Frank Herbert", "born": 1920}
BOOKS = [
    {"title": "Dune", "author": AUTHOR, "tags": ["sand", "a, b"], "size": {"pages": 400}},
    {"title": "Dune Messiah", "author": AUTHOR, "follows": {"id": 1, "title": "Dune"}},
]


def test_nested_objects_and_lists(read):
    kb = read({"books.json": json.dumps(BOOKS)})
    assert kb.get("Dune", "tags") == {"sand", "a, b"}
    assert kb.get("Dune", "size.pages") == {"400"}
    assert kb.get("Dune Messiah", "author") == {"<Frank Herbert>"}
    assert kb.get("Dune Messiah", "follows") == {"<Dune>"}
    assert kb.get("Frank Herbert", "born") == {"1920"}
    assert len(kb.entities) == 3


def test_excluding_a_member_excludes_what_is_nested_in_it(read):
    kb = read({"books.json": json.dumps(BOOKS)}, exclude_columns=["author", "size"])
    assert set(kb.graph.relations) == {"tags", "follows"}
    assert "Frank Herbert" not in kb.names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": 2,}]', "a.json, line 2, column"),
        ('[{"a": 1}, {"a"', "cut short"),
        ('[{"a": 1}, 5]', "record 2: '5' is not an object"),
        ("5", "a single value"),
        ("[]", "holds no facts"),
        ('[{"name": "\\ud83d", "a": 1}]', "half of a character"),
        ('{"a":' * 30 + "1" + "}" * 30, "over 20 levels"),
        ("[" * 100_000, "over 20 levels"),
    ],
    ids=range(8),
)
def test_bad_json_is_refused_with_its_cause(read, text, message):
    with pytest.raises(KBQAError, match=message):
        read({"a.json": text})


def test_records_in_memory(view):
    record = {"name": "Ada", "born": datetime.datetime(1990, 5, 1), "age": float("nan"), "n": 2.0}
    kb = view(read_records(iter([record]), ReadOptions(), name="pilots"))
    assert kb.facts == {("Ada", "born", "1990-05-01"), ("Ada", "n", "2")}
    assert list(kb.graph.types) == ["pilot"]


def test_several_tables_in_memory_are_joined(view):
    tables = {"people": iter(PEOPLE), "pets": [{"name": "Rex", "owner": "Ben"}]}
    assert view(read_records(tables, ReadOptions())).get("Rex", "owner") == {"<Ben>"}


def test_a_record_that_holds_itself_is_refused():
    record = {"name": "Ada", "age": 36}
    record["friend"] = record
    with pytest.raises(KBQAError, match="nested"):
        read_records([record], ReadOptions())


def test_records_in_named_groups_are_one_table(read):
    kb = read({"staff.json": json.dumps({"Finance": PEOPLE[:1], "Sales": PEOPLE[1:]})})
    assert kb.get("Ben", "group") == {"Sales"}
    assert list(kb.graph.types) == ["employee"]
