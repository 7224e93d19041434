"""Each server against a plain Python evaluation of seeded random queries."""

from types import SimpleNamespace

import pytest

from kbqa import KBQA, ReadOptions
from kbqa.api import pipeline_of
from kbqa.engines.engine import QueryError

from ..engines.random_queries import random_queries
from ..engines.reference import Reference
from ..engines.test_random_queries import assert_agrees
from ..engines.worlds import shop_tables

sa = pytest.importorskip("sqlalchemy", reason="SQLAlchemy is not installed")

_LISTS = ("languages", "scores", "packers")
_TYPES = {  # the rest is text, also the salaries, such as 1,200.20, and the times
    "hired": sa.Date,
    "birth year": sa.Integer,
    "credit": sa.Double,
    "amount": sa.Numeric(10, 2),
    "units": sa.Integer,
}


def load(server, tables):
    """The orders' customers are declared, and the other links go by name."""
    metadata, has_keys = sa.MetaData(), server.scheme != "trino"
    for name, rows in tables.items():
        columns = [sa.Column("id", sa.Integer, primary_key=has_keys, autoincrement=False)]
        for header in rows[0].cells:
            is_key = has_keys and header == "customer id"
            keys = [sa.ForeignKey("customers.customer id")] * (is_key and name == "orders")
            kind = _TYPES.get(header, sa.String(40))
            columns.append(sa.Column(header, kind, *keys, unique=is_key and name == "customers"))
        sa.Table(name, metadata, *columns)

    def stored(header, cells):
        return (cells[0].value if header in _TYPES else cells[0].text) if cells else None

    database = server.new_database()
    with server.connected(database) as connection:
        connection = connection.execution_options(no_parameters=False)
        metadata.create_all(connection)
        for name, rows in tables.items():
            cells = [{h: stored(h, own) for h, own in row.cells.items()} for row in rows]
            records = [own | {"id": row.place + 1} for own, row in zip(cells, rows, strict=True)]
            connection.execute(metadata.tables[name].insert().values(records))
    return server.url(database, "" if server.scheme == "trino" else server.password)


@pytest.fixture(scope="module", params=["postgresql", "mariadb", "trino"])
def world(request):
    server, tables = request.getfixturevalue(request.param), shop_tables()
    things = [row for rows in tables.values() for row in rows]
    for thing in things:
        thing.cells = {header: own for header, own in thing.cells.items() if header not in _LISTS}
        if server.scheme == "trino":  # without a key, a row's id is its place in the sample
            thing.id = f"{thing.types[0]}:{thing.place}"
    joins = ("manager=staff", "agent=staff", "orders.customer id=customers")
    options = ReadOptions(exclude_columns=["id"], joins=joins[: 2 + (server.scheme == "trino")])
    pipeline = pipeline_of(KBQA.open(load(server, tables), options=options))
    return SimpleNamespace(
        things=things,
        members=lambda name: tables[name],
        tables=pipeline.tables,
        catalog=pipeline.catalog,
        index=pipeline.index,
        server=server,
    )


def test_a_server_gives_the_rows_that_python_does_in_the_same_order(world):
    reference, queries = Reference(world), list(random_queries(world, range(150)))
    for query in queries:
        try:
            assert_agrees(world, reference, query)
        except QueryError as error:  # Trino has no keys
            assert (world.server.scheme, "have no order" in str(error)) == ("trino", True)
    assert sum(bool(reference.ranks(query)) for query in queries) > 0.6 * len(queries)
