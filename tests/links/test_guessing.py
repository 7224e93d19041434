"""Guesses as the results of questions."""

import json

import pytest

from kbqa import KBQA, ReadOptions
from kbqa.links import Guess, LinkModel
from kbqa.links.drift import Drift
from kbqa.server import create_app

GAP, STORED = "who directed Silver Harbour?", "who directed Quiet Lantern?"


@pytest.fixture(scope="module")
def qa(films, film_model):
    return KBQA.open(films.kb, links=film_model.path)


def test_a_missing_fact_gets_ranked_guesses(qa):
    result = qa.ask(GAP)
    assert (result.status, result.source, result.facts) == ("answered", "predicted", [])
    assert (result.subject.label, result.path) == ("Silver Harbour", [("directed_by", False)])
    scores = [answer.score for answer in result.answers]
    assert (result.answers[0].label, scores) == ("Mira Voss", sorted(scores, reverse=True))
    assert result.confidence <= scores[0]
    assert qa.explain(GAP)["result"] == result.to_dict()


@pytest.mark.parametrize("threshold", [0, 0.5])
def test_all_else_is_as_without_a_link_model(threshold, qa, films):
    plain = KBQA.open(films.kb)
    assert plain.ask(GAP).reason == "not_recorded"
    for question in (
        STORED,
        "which films did Mira Voss direct?",
        "who directed Purple Submarine?",
        "what is the boiling point of Silver Harbour?",
        "did Mira Voss direct Silver Harbour?",
    ):
        result = qa.ask(question, threshold)
        assert (result.source, result) == ("kb", plain.ask(question, threshold))


def test_an_unsure_reading_gets_no_guesses(qa):
    assert qa.ask(GAP, min_confidence=1).answers == []


@pytest.fixture
def guessing(monkeypatch, samples):
    """Opens a KB with a model that ranks the given mentions, whatever it is asked."""

    def opened(kb, mentions, **options):
        guesses = [Guess(mention, 1 / len(mentions)) for mention in mentions]
        monkeypatch.setattr(LinkModel, "predict", lambda *_, **__: guesses)
        monkeypatch.setattr(Drift, "between", lambda *_: Drift(False, False))
        return KBQA.open(kb, links=samples / "default", **options)

    return opened


def test_a_guess_is_of_the_right_kind(guessing, data):
    qa = guessing(data / "staff.csv", ["Leeds", "Grace Liu", "Omar Haddad", "52000", "Ada Okafor"])
    managers = qa.ask("who is the manager of Grace Liu?").answers
    assert [answer[:3] for answer in managers] == [
        ("staff:6", "Omar Haddad", True),
        ("staff:2", "Ada Okafor", True),
    ]
    assert [a.label for a in qa.ask("what is the salary of José Marín?").answers] == ["52000"]


def test_a_guess_is_something_that_the_kb_holds(guessing, data):
    qa = guessing(data / "staff.csv", ["Zed Gone", "99000", "Omar Haddad"])
    assert [a.label for a in qa.ask("who is the manager of Grace Liu?").answers] == ["Omar Haddad"]
    assert qa.ask("what is the salary of José Marín?").reason == "not_recorded"


def test_a_graph_without_types_tells_kinds_by_use(guessing, films, tmp_path):
    """Lena Frost only writes, but so does one of the directors. No director is a genre."""
    kb = tmp_path / "films.txt"
    kb.write_text(films.kb.read_text() + "Amber Meadow|written_by|Ken Adair\n")
    qa = guessing(kb, ["Horror", "Quiet Lantern", "<b>cult</b>", "Lena Frost", "Mira Voss"])
    assert [answer.label for answer in qa.ask(GAP).answers] == ["Lena Frost", "Mira Voss"]


def test_a_guess_contradicts_no_stored_fact(guessing, data):
    """Ada has a manager already."""
    qa = guessing(data / "staff.csv", ["Ada Okafor", "Omar Haddad"])
    result = qa.ask("whose manager is Priya Raman?")
    assert (result.source, [a.label for a in result.answers]) == ("predicted", ["Omar Haddad"])


def test_a_relation_that_a_freebase_subject_lacks(guessing, freebase, tmp_path):
    lines = freebase.facts.read_text().splitlines(keepends=True)
    (tmp_path / "facts.txt").write_text("".join(x for x in lines if "m/directedby4" not in x))
    options = ReadOptions(names=[freebase.names])
    qa = guessing(tmp_path / "facts.txt", ["Directedby5"], options=options)
    result = qa.ask("who directed the film quiet harbour")
    assert (result.source, result.path) == ("predicted", [("film.film.directed_by", False)])
    assert (result.subject.id, result.answers[0].label) == ("m.f4", "Directedby5")


def test_the_terminal_marks_guesses(run, films, film_model):
    flags = "--kb", films.kb, "--links", film_model.path
    lines = run("ask", GAP, *flags).out.splitlines()
    assert lines[0].startswith("Not recorded: ")
    assert lines[1] == "PREDICTED: a model's guesses, not facts in the KB."
    assert lines[2].endswith("%  Mira Voss?")
    assert "PREDICTED" not in run("ask", STORED, *flags).out
    assert json.loads(run("ask", GAP, *flags, "--json").out)["source"] == "predicted"
    assert "is not a kbqa link-model" in run("ask", GAP, "--links", films.kb.parent).err


def test_the_api_and_the_download_mark_guesses(qa, films, film_model):
    client = create_app(films.kb, links=film_model.path, poll_seconds=0).test_client()
    assert client.get("/api/ask", query_string={"q": GAP}).json == qa.ask(GAP).to_dict()
    header, first, *_ = client.get("/answers.csv", query_string={"q": GAP}).text.splitlines()
    assert header.endswith('"source","score"')
    assert first.startswith('"Mira Voss"') and ',"predicted",' in first
