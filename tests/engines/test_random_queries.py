"""The compiler against a plain Python evaluation of seeded random queries."""

import json
from collections import Counter
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import islice

import pytest

from kbqa.engines.outcome import TableOutcome
from kbqa.engines.rows import plain
from kbqa.query import tree
from kbqa.query.json_form import query_from_json, to_json
from kbqa.query.outline import outline_of
from kbqa.query.wording import in_words

from .random_queries import random_queries
from .reference import Reference, sortable
from .worlds import cinema, shop

QUERIES = {shop: 400, cinema: 200}


@pytest.fixture(scope="module", params=QUERIES, ids=lambda make: make.__name__)
def case(request, tmp_path_factory):
    world = request.param(tmp_path_factory.mktemp("world"))
    return world, list(random_queries(world, range(QUERIES[request.param])))


def comparable(row, query):
    def cell(value, shown):
        value = sortable(value)
        if isinstance(value, str) and isinstance(shown, tree.Listed):
            return tuple(sorted(value.split("; ")))
        if isinstance(value, int | float | Decimal):
            return round(float(value) + 1e-7 / 3, 5)
        return plain(value) if isinstance(value, datetime) else value

    return tuple(map(cell, row, query.select))


def fetched_rows(world, query):
    fetched = world.tables.run(query, 100_000)
    outputs = zip(fetched.columns, fetched.statement.outputs, strict=True)
    places = [output.value for column, output in outputs if column.asked]
    return [comparable([record[p] for p in places], query) for record in fetched.records]


def assert_agrees(world, reference, query):
    found = iter(fetched_rows(world, query))
    for tied in reference.ranks(query):
        wanted = Counter(comparable(row, query) for row in tied)
        assert Counter(islice(found, len(tied))) == wanted, query
    assert list(found) == [], query


def test_duckdb_gives_the_rows_that_python_does_in_the_same_order(case):
    world, queries = case
    reference = Reference(world)
    for query in queries:
        assert_agrees(world, reference, query)
    assert sum(bool(reference.ranks(query)) for query in queries) > 0.7 * len(queries)


def test_a_query_comes_back_from_its_json(case):
    for query in case[1]:
        assert query_from_json(json.loads(json.dumps(to_json(query)))) == query


def test_the_english_and_the_outline_tell_of_the_query(case):
    world, queries = case
    for query in queries:
        words = in_words(query, world.catalog).lower()
        for node in tree.every_node(query):
            if isinstance(node, tree.Text):
                assert all(text.lower() in words for text in node.values), words
            elif isinstance(node, tree.Things | tree.Period):
                assert node.label.lower() in words, words
        if outline_of(query, world.catalog).is_chain:
            assert not (query.is_ranked or query.is_aggregated), query


def test_the_sql_that_is_shown_gives_as_many_rows(case):
    world, queries = case
    for query in queries[:60]:
        outcome = TableOutcome(query, world.tables, world.index)
        statement, total = outcome.fetched.statement, outcome.table().total_rows
        shown = replace(statement, sql=statement.shown, parameters=[])
        assert world.tables.over(shown, "SELECT count(*) FROM found") == [(total,)], query
        assert bool(outcome.answers(3)) or outcome.is_empty, query


def test_the_queries_hold_every_node_that_can_run(tmp_path):
    nodes = [
        n for q in random_queries(shop(tmp_path), range(QUERIES[shop])) for n in tree.every_node(q)
    ]
    kinds = {k for k in vars(tree).values() if isinstance(k, type) and issubclass(k, tree.Node)}
    assert {type(node) for node in nodes} == kinds - {tree.Node, tree.Constant, tree.Missing}
    for name, options in (
        ("function", tree.Function),
        ("part", tree.Part),
        ("comparator", tree.Comparator),
        ("operator", tree.Operator),
    ):
        assert {getattr(node, name) for node in nodes if hasattr(node, name)} == {*options.__args__}
