"""Answers come from the endpoint as it is now, whatever the sample showed."""

import json

import pytest

from kbqa import KBQA, SourceError
from kbqa.engines.sparql import endpoint_triples
from kbqa.query import tree
from kbqa.query.tree import SELF, Aggregate, Compare, Query, Sort, Text
from kbqa.sources.endpoints import excerpt, surveying

from .asking import SITE, STAFF, engine_of, labels, outcome_of, path, rows_of
from .servers import PREFIXES, Fickle

SALARY, DEPARTMENT = path("Employee", "salary"), path("Employee", "department")
COUNT = Aggregate("count", SELF)
SYLLABLES = ("ba", "de", "fi", "go", "ku", "la", "me", "ni", "ro", "su")
FILMS = 1200


def test_a_question_gets_its_answer_with_facts_and_the_query(oxigraph):
    result = KBQA.open(oxigraph.graph(STAFF).url).ask("who is the manager of Ada Okafor?")
    assert [(answer.id, answer.label) for answer in result.answers] == [(f"{SITE}ben", "Ben Ito")]
    assert result.facts == [(f"{SITE}ada", f"{SITE}manager", f"{SITE}ben")]
    assert result.sql is None and f"<{SITE}ada>" in result.to_dict()["sparql"]


def test_what_was_added_a_moment_ago_counts_and_can_be_named(oxigraph):
    qa = KBQA.open((graph := oxigraph.graph(STAFF)).url)
    assert labels(qa.ask("how many employees are there?")) == ["4"]
    graph.add(':eve a :Employee ; rdfs:label "Eve Stone" ; :salary 50000 ; :manager :dev .')
    assert labels(qa.ask("how many employees are there?")) == ["5"]
    assert labels(qa.ask("who is the manager of eve stone?")) == ["Dev Rao"]


def test_values_unlike_any_in_the_sample_are_read_as_a_file_would_read_them(oxigraph):
    engine = engine_of((graph := oxigraph.graph(STAFF)).url)
    graph.add(
        ':ada :salary "1,000" ; :department " LEGAL", "Recht"@de, "Audit"@en ; :manager :cleo .'
        ':eve a :Employee ; :department :Legal ; :salary "n/a" .'
    )
    legal = Compare(DEPARTMENT, "=", Text(("Legal",)))
    figures = COUNT, Aggregate("sum", SALARY)
    assert rows_of(engine, Query("Employee", figures, legal)) == [[4, 261000]]
    managed = tree.Present(path("Employee", "manager"))
    assert rows_of(engine, Query("Employee", figures, managed)) == [[3, 232000]]
    assert rows_of(engine, Query("Employee", (Aggregate("count", DEPARTMENT),))) == [[3]]


def test_a_new_odd_value_keeps_its_spelling_and_a_thing_among_numbers_is_a_blank(oxigraph):
    engine = engine_of((graph := oxigraph.graph(STAFF + ':ada :hired "2020-03-04" .')).url)
    graph.add(':ben :hired "1999" . :eve a :Employee ; :salary :secret .')
    figures = Aggregate("min", path("Employee", "hired")), Aggregate("sum", SALARY)
    assert rows_of(engine, Query("Employee", figures)) == [["1999", 351000]]


def test_past_a_bound_the_question_is_refused(monkeypatch):
    monkeypatch.setattr(endpoint_triples, "MOST_LOCAL_ROWS", 3)
    monkeypatch.setattr(endpoint_triples, "MOST_ODD_VALUES", 1)
    with Fickle(STAFF + ':ada :hired "4 March 2020" . :ben :hired "5 May 2021" .') as server:
        engine = engine_of(server.url)
        ranked = Query("Employee", (SELF,), order=(Sort(SALARY),), within=(DEPARTMENT,), limit=2)
        for query, message in (
            (Query("Employee", (Aggregate("median", SALARY),)), "a median.*at most 3 rows"),
            (ranked, "a ranking within groups"),
            (Query("Employee", (Aggregate("max", path("Employee", "hired")),)), "over 1 values"),
        ):
            with pytest.raises(SourceError, match=message):
                engine.run(query)
        assert {tuple(request.fields) for request in server.requests} == {("query",)}


def word(number):
    return "".join(SYLLABLES[int(digit)] for digit in f"{number:04d}").capitalize()


@pytest.fixture(scope="module")
def large(oxigraph):
    """A graph of which only a small sample is read."""
    lines = [f':p{n} a :Person ; rdfs:label "{word(n)} Vale" .' for n in range(FILMS)]
    lines += [
        f':f{n:04d} a :Film ; rdfs:label "{word(n)} Road" ; :director :p{n} ; :budget {5000 + n} ;'
        f' :genre "{"opera" if n == 600 else ("comedy", "drama")[n % 2]}" .'
        for n in range(FILMS)
    ]
    graph = oxigraph.graph("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(excerpt, "MOST_TRIPLES", 1000)
        patch.setattr(surveying, "SAMPLE_TRIPLES", 1000)
        yield graph, KBQA.open(graph.url), engine_of(graph.url)


def test_a_large_graph_is_asked_whole_from_a_small_sample(large):
    _, qa, engine = large
    assert engine.catalog.type("Film").size < FILMS / 5
    assert engine.index.find(f"{SITE}f0601") is None and engine.index.find("opera") is None
    assert labels(qa.ask("how many films are there?")) == [str(FILMS)]
    assert labels(qa.ask(f"who is the director of {word(601)} Road?")) == [f"{word(601)} Vale"]
    assert labels(qa.ask("which films have the genre opera?")) == [f"{word(600)} Road"]


def test_a_namesake_outside_the_sample_is_not_overlooked(large):
    graph, qa, engine = large
    name = engine.index.label(engine.index.members(engine.index.types.index("Film"))[0])
    graph.add(f':twin rdfs:label "{name}" ; :director :p700 .')
    result = qa.ask(f"who is the director of {name}?")
    found = [*result.answers, *(a for other in result.alternatives for a in other.answers)]
    assert f"{word(700)} Vale" in [answer.label for answer in found]


def test_a_long_result_gives_its_totals_and_sorts_whole(large):
    query = Query("Film", (path("Film", "budget"), path("Film", "genre")))
    outcome = outcome_of(large[2], query)
    assert (outcome.total(), outcome.table().total_rows) == (FILMS, FILMS)
    assert [answer.label for answer in outcome.answers(2)] == ["5000", "5001"]
    films = Query("Film", (SELF,), order=(Sort(query.select[0], descending=True),))
    assert outcome_of(large[2], films).answers(1000)[-1].label == f"{word(FILMS - 1000)} Road"
    assert outcome.sorted_by(1, True).records[0][0] == f"{word(FILMS - 1)} Road"


def test_the_terminal_prints_the_sparql_of_a_file(run, tmp_path):
    (file := tmp_path / "staff.ttl").write_text(PREFIXES + STAFF, "utf-8")
    ask = "ask", "how many employees are there?", "--kb", file
    result = json.loads(run(*ask, "--json").out)
    assert result["sql"] and run(*ask, "--sparql").out == result["sparql"] + "\n"
