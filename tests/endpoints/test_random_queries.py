"""The SPARQL compiler against the plain Python evaluation of seeded random queries."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from pyoxigraph import RdfFormat, Store

from kbqa.engines.outcome import TableOutcome
from kbqa.query import tree

from ..engines.random_queries import random_queries
from ..engines.reference import Reference
from ..engines.test_random_queries import assert_agrees
from ..engines.worlds import cinema
from .asking import engine_of

QUERIES = 200


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = cinema(folder := tmp_path_factory.mktemp("world"))
    world.turtle = (folder / "cinema.ttl").read_text("utf-8")
    for thing in world.things:  # a store keeps 10.10 as 10.1
        fees = thing.cells.get("http://example.org/fee", [])
        fees[:] = [cell._replace(text=cell.text.rstrip("0")) for cell in fees]
    return world


def test_an_endpoint_gives_the_rows_that_python_does_in_the_same_order(world, oxigraph):
    remote = SimpleNamespace(tables=engine_of(oxigraph.graph(world.turtle).url))
    reference = Reference(world)
    for query in random_queries(world, range(QUERIES)):
        assert_agrees(remote, reference, query)


def test_a_small_graph_gets_the_catalog_of_its_file(world, oxigraph):
    def described(catalog):
        return catalog.types, {
            replace(relation, samples=tuple(text.rstrip("0") for text in relation.samples))
            for relation in catalog.relations
        }

    engine = engine_of(oxigraph.graph(world.turtle).url)
    assert described(engine.catalog) == described(world.catalog)


def test_the_sparql_of_a_file_gives_its_rows(world):
    store, written = Store(), 0
    store.load(world.turtle, RdfFormat.TURTLE)
    for query in random_queries(world, range(QUERIES, QUERIES + 80)):
        outcome = TableOutcome(query, world.tables, world.index)
        table = outcome.table()
        if table.sparql is None:
            continue
        written += 1
        found = [row[0] for row in store.query(table.sparql)]
        assert len(found) == table.total_rows, query
        first = query.select[0]
        if isinstance(first, tree.Path) and world.catalog.end_type(query.root, first):
            ids = {term.value for term in found if term}
            assert ids == {a.id for a in outcome.answers(999)} or not any(
                r[0] for r in outcome.asked
            )
        elif table.columns[0].asked and table.columns[0].kind == "number":
            theirs = Counter(round(float(term.value) + 1e-7, 4) for term in found if term)
            assert theirs == Counter(round(r[0] + 1e-7, 4) for r in table.rows if r[0] is not None)
    assert written > 40
