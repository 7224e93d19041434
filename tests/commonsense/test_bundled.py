"""The bundled adapters on the real base model, and questions that they answer."""

import json

import pytest

from kbqa import KBQA
from kbqa.commonsense.decoding import Decoding
from kbqa.commonsense.events import as_event
from kbqa.commonsense.model import tails_of
from kbqa.commonsense.prompts import Query


@pytest.fixture(scope="module")
def qa(bundled, data):
    return KBQA.open(data / "staff.csv", commonsense=True)


def test_cached_decoding_gives_the_same_tails(bundled):
    queries = [Query("pillow", "AtLocation"), Query("personx wins a race", "xReact")]
    cached, fresh = (
        [[tail for tail, _ in tails] for tails in tails_of(bundled, queries, Decoding(cache=cache))]
        for cache in (True, False)
    )
    assert cached == fresh
    assert ("bed" in cached[0], "proud" in cached[1]) == (True, True)


@pytest.mark.parametrize(
    ("question", "head", "relation", "word"),
    [
        ("What is a hammer used for?", "hammer", "UsedFor", "smash"),
        ("where would I find a fork", "fork", "AtLocation", "kitchen"),
        ("why would someone apologise?", "personx apologises", "xIntent", "polite"),
        ("How do you feel after you lose a game?", "personx loses a game", "xReact", "sad"),
    ],
)
def test_everyday_questions(qa, question, head, relation, word):
    result = qa.ask(question)
    assert (result.status, result.source, result.facts) == ("answered", "generated", [])
    assert (result.subject.id, result.path[0].relation) == (head, relation)
    assert any(word in answer.label for answer in result.answers)


def test_an_answer_does_not_repeat_the_question(qa):
    assert "hammer" not in [a.label for a in qa.ask("what is a hammer used for?").answers]
    assert "to apologize" not in [a.label for a in qa.ask("why would someone apologise").answers]


@pytest.mark.parametrize(
    "question",
    [
        "Where does Tobin Vashti live?",
        "where does tobin vashti live",
        "what does john smith do",
        "Why would Ada resign?",
        "who is the manager of Marla Quenby?",
        "what is the capital of narnia",
        "where is my parcel?",
    ],
)
def test_factual_questions_are_still_declined(qa, staff_qa, question):
    assert qa.ask(question).status != "answered"
    assert qa.ask(question) == staff_qa.ask(question)


def test_a_stored_answer_is_never_replaced(bundled, tmp_path):
    (tmp_path / "tools.csv").write_text("tool,used for\nhammer,judging\nsaw,music\ndrill,\n")
    qa = KBQA.open(tmp_path / "tools.csv", commonsense=True)
    result = qa.ask("what is a hammer used for?")
    assert (result.source, result.answers[0].label) == ("kb", "judging")
    assert qa.ask("what is a spoon used for?").source == "generated"


def test_the_terminal_marks_them(bundled, run):
    question = "what is a hammer used for?"
    assert run("ask", question).out.startswith("No answer.")
    assert "GENERATED: a language model" in run("ask", question, "--commonsense").out
    assert json.loads(run("ask", question, "--commonsense", "--json").out)["source"] == "generated"


@pytest.mark.parametrize(
    ("head", "event"),
    [
        ("try again", "personx tries again"),
        ("I miss the bus", "personx misses the bus"),
        ("someone sings", "personx sings"),
        ("sing", "personx sings"),
        ("running late", "personx is running late"),
        ("they have a cold", "personx has a cold"),
        ("call PersonY", "personx calls persony"),
        ("Person X ran", "personx ran"),
    ],
)
def test_events(head, event):
    assert as_event(head) == event
