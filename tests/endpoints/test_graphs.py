"""Untidy graphs give the same rows from a file, from its SPARQL and from an endpoint."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from kbqa import KBQA
from kbqa.engines.outcome import TableOutcome
from kbqa.engines.tables import Tables
from kbqa.query import tree
from kbqa.query.tree import SELF, Aggregate, Compare, Contains, Number, Query, Sort, Text, Things
from kbqa.sources.endpoints.terms import string
from kbqa.store.source import KBSource

from .asking import SITE, STAFF, engine_of, labels, outcome_of, path
from .servers import PREFIXES

UNTIDY = """
@prefix foaf: <http://xmlns.com/foaf/0.1/> .
:a a :Item ; rdfs:label "Anvil"@en, "Amboss"@de ; :length "1,200 km" ; :sold "yes" ; :weight 1.5e0 ;
    :colour "red"@en, "rot"@de ; :made "2020-03-01"^^xsd:date ; :maker :NewYork ; :parts (:b :c) ;
    :seen "2020-12-31T23:30:00-02:00"^^xsd:dateTime ; :contact <mailto:a@example.org> .
:b a :Item ; rdfs:label "Bellows" ; :length "30 km" ; :sold "no" ; :weight 2.25e0 ;
    :colour " Red " ; :made "4 March 2021" ; :maker [ rdfs:label "Smith & Co" ] ;
    :seen "2020-06-01T10:00:00Z"^^xsd:dateTime .
:c a :Item ; rdfs:label "Crucible" ; :length "500 m" ; :sold "yes" ; :colour "blau"@de ;
    :made "1999" ; :maker :p1 .
:d a :Item ; rdfs:label "Die" ; :length "unknown" ; :colour "" ; :maker "a friend" .
:p1 foaf:givenName "Eva" ; foaf:familyName "Lund" .
"""
LENGTH, COLOUR, MADE, MAKER, SEEN = (
    path("Item", name) for name in ("length", "colour", "made", "maker", "seen")
)
COUNT = Aggregate("count", SELF)
YEAR_2021 = tree.Period(1609459200, 1640995200, "2021")


def items(*select, **parts):
    return Query("Item", select, **parts)


CASES = {
    "labels in English": (items(SELF), ["Anvil", "Bellows", "Crucible", "Die"]),
    "units as written": (items(LENGTH), ["1,200 km", "30 km", "500 m", "unknown"]),
    "other units": (items(Aggregate("sum", LENGTH)), ["1230.5"]),
    "the spelling of the least": (items(Aggregate("min", LENGTH)), ["500 m"]),
    "a total of one": (
        items(Aggregate("sum", LENGTH), where=Compare(LENGTH, ">", Number(100))),
        ["1,200 km"],
    ),
    "doubles": (items(Aggregate("sum", path("Item", "weight"))), ["3.75"]),
    "flags": (items(COUNT, where=Compare(path("Item", "sold"), "=", Number(1))), ["2"]),
    "padded text": (items(SELF, where=Compare(COLOUR, "=", Text(("RED",)))), ["Anvil", "Bellows"]),
    "translations": (items(Aggregate("count", COLOUR)), ["2"]),
    "empty text": (items(SELF, where=tree.Not(tree.Present(COLOUR))), ["Die"]),
    "dates in words": (items(SELF, where=Compare(MADE, "=", YEAR_2021)), ["Bellows"]),
    "a year alone": (items(Aggregate("min", MADE)), ["1999"]),
    "offsets": (items(SELF, where=Compare(SEEN, "=", YEAR_2021)), ["Anvil"]),
    "years in UTC": (items(tree.DatePart("year", SEEN)), ["2020", "2021"]),
    "lists": (items(path("Item", "parts")), ["Bellows", "Crucible"]),
    "addresses": (items(path("Item", "contact")), ["a@example.org"]),
    "all kinds of names": (items(MAKER), ["Eva Lund", "New York", "Smith & Co", "a friend"]),
    "a name from an IRI": (items(SELF, where=Contains(MAKER, Text(("new y",)))), ["Anvil"]),
    "an order of names": (items(SELF, order=(Sort(MAKER),), limit=1), ["Crucible"]),
    "text among things": (
        items(SELF, where=Compare(MAKER, "=", Things(("a friend",), "a friend"))),
        ["Die"],
    ),
}


def local_engine(folder, turtle, name="kb.ttl"):
    (folder / name).write_text(PREFIXES + turtle, "utf-8")
    index = KBSource.of(folder / name).build(folder / "index")
    return index, Tables(index, keep=False)


@pytest.fixture(scope="module")
def remote(oxigraph):
    return engine_of(oxigraph.graph(UNTIDY).url)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return local_engine(tmp_path_factory.mktemp("untidy"), UNTIDY)


@pytest.mark.parametrize("case", CASES)
def test_an_endpoint_reads_a_graph_as_its_file_is_read(case, remote, local):
    query, wanted = CASES[case]
    mine, theirs = TableOutcome(query, local[1], local[0]), outcome_of(remote, query)
    assert sorted(answer.label for answer in theirs.answers(10)) == wanted
    assert sorted(answer.label for answer in mine.answers(10)) == wanted
    assert sorted(theirs.asked, key=repr) == sorted(mine.asked, key=repr)


def test_the_sparql_of_a_file_gives_as_many_rows_or_there_is_none(local):
    store, without = Store(), set()
    store.load(PREFIXES + UNTIDY, RdfFormat.TURTLE)
    for case, (query, _) in CASES.items():
        table = TableOutcome(query, local[1], local[0]).table()
        if table.sparql is None:
            without.add(case)
        else:
            assert len(list(store.query(table.sparql))) == table.total_rows, case
    assert {"a name from an IRI", "an order of names", "years in UTC"} <= without
    assert not without & {"other units", "dates in words", "lists", "flags", "doubles"}


@pytest.mark.parametrize(
    ("name", "text"),
    [("kb.trig", f":graph {{ {STAFF} }}"), ("kb.ttl", STAFF.replace(":Employee", "<Employee>"))],
    ids=["named graphs", "relative IRIs"],
)
def test_a_file_that_a_store_would_hold_otherwise_has_no_sparql(tmp_path, name, text):
    index, tables = local_engine(tmp_path, text, name)
    table = TableOutcome(Query("Employee", (COUNT,)), tables, index).table()
    assert (table.rows, table.sparql) == ([[4]], None)


def test_a_table_has_no_sparql(staff_qa):
    result = staff_qa.ask("how many staff are there?")
    assert result.sql and result.to_dict()["sparql"] is None


def test_a_blank_node_is_found_by_its_name(remote):
    (node,) = remote.index.names.bearers("smith and co")[0]
    named = Things((remote.index.key(node),), "Smith & Co")
    assert outcome_of(remote, items(SELF, where=Compare(MAKER, "=", named))).asked == [["Bellows"]]


HOSTILE = 'x") } ; DROP ALL ; INSERT DATA { <urn:a> <urn:b> "\\u0022 \\'


@given(st.text("\\\"'uU0025C\n\r\t\0\x85\u2028é\U000e0001", max_size=12))
@example(HOSTILE)
def test_any_text_comes_back_from_a_query_as_it_was(text):
    written = string(text)
    ((found,),) = Store().query(f"SELECT ({written} AS ?text) {{}}")
    assert found.value == text
    assert written.isprintable() and "\\\\u" not in written.replace("\\\\\\u", "")


def test_quotes_and_sparql_stay_text_and_nothing_is_written(oxigraph):
    quoted = string(HOSTILE)
    graph = oxigraph.graph(
        f"{STAFF} :ada :motto {quoted} . :ben :motto 'plain' . :motto rdfs:label {quoted} ."
        f":eve a :Employee ; rdfs:label {quoted} ; :salary 1 . :Employee rdfs:label {quoted} ."
    )
    before, qa, engine = graph.dump(), KBQA.open(graph.url), engine_of(graph.url)
    motto, salary = path(HOSTILE, "motto"), path(HOSTILE, "salary")
    for where in (Compare(motto, "=", Text((HOSTILE,))), Contains(motto, Text((HOSTILE[1:],)))):
        assert outcome_of(engine, Query(HOSTILE, (motto, salary), where)).asked == [
            [HOSTILE, 72000]
        ]
    by_name = Query(HOSTILE, (salary,), Compare(SELF, "=", Text((HOSTILE,))))
    assert outcome_of(engine, by_name).asked == [[1]]
    with pytest.raises(Exception, match="nothing with the id"):
        engine.run(
            Query(HOSTILE, (SELF,), Compare(SELF, "=", Things((f"{SITE}a> {HOSTILE}",), "A")))
        )
    for question in (f"what is the salary of {HOSTILE}", f"{HOSTILE} \0 \ud800 Ada Okafor"):
        assert set(labels(qa.ask(question, min_confidence=0))) != {"0"}
    assert graph.dump() == before
