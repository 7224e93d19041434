"""Queries that a client wrote: each gives a result or a clear refusal, and soon."""

import os
import random
import types
from dataclasses import MISSING, fields, replace
from typing import Literal, Union, get_args, get_origin, get_type_hints

import pytest

from kbqa.answering.behind import rows_behind
from kbqa.query import tree
from kbqa.query.editing import parts_of
from kbqa.query.json_form import to_json
from kbqa.query.tree import SELF, Aggregate, Compare, DatePart, Path, Query, Sort, Step

TREES = int(os.environ.get("KBQA_RANDOM_TREES", "150"))
HEADERS = ("name", "manager", "department", "salary", "start date", "languages", "remote", "badge")
COLUMN = {header: Path((Step("staff", header),)) for header in HEADERS}
COUNT = Aggregate("count", SELF)


@pytest.fixture(scope="module")
def app(make_app, data):
    return make_app(data / "staff.csv", allow_teaching=True)


def run(app, query, **options):
    return app.test_client().post("/api/run", json={"tree": to_json(query), **options})


def invent(kind, chance, depth=0):
    """Any tree of the right types, however senseless."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        is_plain = Path in parts and (depth > 4 or chance.random() < 0.4)
        simple = Path if is_plain else tree.Present if depth > 4 and tree.Present in parts else None
        return invent(simple or chance.choice(parts), chance, depth)
    if origin is Literal:
        return chance.choice(parts)
    if origin is tuple:
        size = chance.randint(1, 2) if parts[-1] is ... else len(parts)
        return tuple(invent(parts[0], chance, depth) for _ in range(size))
    if kind is Step:
        return Step("staff", chance.choice(HEADERS), chance.random() < 0.15)
    if issubclass(kind, tree.Node):
        hints = get_type_hints(kind)
        own = {
            field.name: invent(hints[field.name], chance, depth + 1)
            for field in fields(kind)
            if field.default is MISSING
            or chance.random() < (0.9 if field.name in ("select", "steps") else 0.2)
        }
        return kind(**own | ({"root": "staff"} if kind is Query else {}))
    return chance.choice(
        {
            str: ["Legal", "staff:2", "", "'", "\0", "\ud800", "$1"],
            float: [0.0, 2.5, -1.0, 50000.0, 1.6e9, 1e299],
            int: [1, 1, 2, 2, 0, -1, 10**30],
            bool: [False, True],
            type(None): [None],
        }[kind]
    )


def test_any_tree_gives_a_result_or_a_refusal(app, link_to):
    chance, client, statuses = random.Random(15), app.test_client(), []
    for _ in range(TREES):
        query = invent(Query, chance)
        statuses.append(run(app, query).status_code)
        assert statuses[-1] in (200, 400), query
        if statuses[-1] == 200:
            for endpoint in ("pages.home", "pages.rows", "downloads.xlsx"):
                reply = client.get(link_to(app, query, "who", endpoint) + "&sort=0")
                assert reply.status_code in (200, 400, 404), (endpoint, query)
    assert TREES // 10 < statuses.count(200) < TREES


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (Query("staff", (SELF,) * 600), "the limit is 500"),
        (Query("staff", (Path(COLUMN["manager"].steps * 7),)), "the limit is 6"),
        (Query("staff", (Aggregate("sum", COUNT),)), "inside another"),
        (Query("staff", (SELF,), Compare(tree.Share(COUNT), ">", tree.Number(1))), "a share is"),
        (Query("staff", (SELF,), limit=-1), "must be from 1"),
        (Query("staff", (Path((Step("staff", "wage"),)),)), "no column or property called 'wage'"),
    ],
)
def test_a_query_past_a_limit_is_refused(app, query, words):
    reply = run(app, query)
    assert (reply.status_code, words in reply.json["message"]) == (400, True)


def test_a_long_query_is_stopped_and_all_rows_can_be_had(make_app, tmp_path):
    (tmp_path / "items.csv").write_text("name,box\n" + "".join(f"i{n},A\n" for n in range(1500)))
    app, box = make_app(tmp_path / "items.csv"), Step("items", "box")
    hasty = make_app(tmp_path / "items.csv", time_limit=0.2)
    endless = Aggregate("max", Path((box, box.reversed()) * 3))
    assert "stopped after 0.2 seconds" in run(hasty, Query("items", (endless,))).json["message"]
    sizes = [len(run(app, Query("items", (SELF,)), all_rows=a).json["rows"]) for a in (False, True)]
    assert sizes == [1000, 1500]


KEYS = [*list(COLUMN.values())[1:], DatePart("year", COLUMN["start date"])]


@pytest.mark.parametrize("key", [*KEYS, DatePart("quarter", COLUMN["start date"])])
def test_the_rows_behind_a_count_are_that_many(app, key):
    pipeline = app.extensions["kbqa"].snapshot.pipeline
    query = Query("staff", (key, COUNT), tree.Present(COLUMN["languages"]), (key,))
    fetched = pipeline.tables.run(query)
    for record in fetched.records:
        behind = rows_behind(query, fetched, record, COUNT, pipeline.index)
        count = record[fetched.statement.outputs[1].value]
        assert run(app, behind).json["total_rows"] == count


def test_every_edit_on_offer_runs(app):
    snapshot, key = app.extensions["kbqa"].snapshot, COLUMN["department"]
    mean = Aggregate("mean", COLUMN["salary"])
    paid = Compare(COLUMN["salary"], ">", tree.Number(1))
    grouped = Query("staff", (key, mean), paid, (key,), Compare(COUNT, ">", tree.Number(0)))
    ranked = Query("staff", (SELF, key), paid, order=(Sort(COLUMN["start date"]),), limit=2)
    for query in (replace(grouped, order=(Sort(mean, True),), limit=2), ranked):
        parts = parts_of(query, snapshot.pipeline.catalog)
        assert {part.role for part in parts} >= {"show", "where", "order"}
        for edited in (q for part in parts for q in (*part.swaps.values(), part.without) if q):
            assert edited != query
            assert snapshot.qa.run(to_json(edited)).status == "answered", edited
