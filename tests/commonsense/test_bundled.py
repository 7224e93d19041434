"""The bundled adapters on the real base model, and questions that they answer."""

import json
import re
import shutil

import pytest

from kbqa import KBQA, commonsense
from kbqa.commonsense.decoding import Decoding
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
    assert list(map(len, cached)) == [10, 10]


@pytest.mark.parametrize(
    ("name", "sample", "most_perplexity", "figure", "least"),
    [("conceptnet", 40, 7, "hits@10", 55), ("atomic", 27, 25, "bleu2", 9)],
)
def test_scores_over_a_sample(
    bundled, shared_data, tmp_path, name, sample, most_perplexity, figure, least
):
    """Alone in a folder, a test split is measured without the baselines, which take long."""
    (file,) = (shared_data / name).glob("*t*st.*")
    shutil.copy(file, tmp_path)
    report = commonsense.evaluate(tmp_path, bundled, sample=sample)
    assert report["perplexity"] < most_perplexity
    assert report[figure] > least


@pytest.mark.parametrize(
    ("question", "head", "relation"),
    [
        ("What is a hammer used for?", "hammer", "UsedFor"),
        ("where would I find a fork", "fork", "AtLocation"),
        ("what is an x-ray used for?", "x-ray", "UsedFor"),
        ("what are dogs not capable of?", "dogs", "NotCapableOf"),
        ("what can't a fish do?", "fish", "NotCapableOf"),
        ("why would someone apologise?", "personx apologises", "xIntent"),
        ("How do you feel after you lose a game?", "personx loses a game", "xReact"),
        ("how would I feel if I won the lottery?", "personx wins the lottery", "xReact"),
        ("how would people feel if I went away?", "personx goes away", "oReact"),
        ("how would I feel if someone stole my bike?", "personx steals persony's bike", "oReact"),
    ],
)
def test_everyday_questions(qa, question, head, relation):
    result = qa.ask(question)
    assert (result.status, result.source, result.facts) == ("answered", "generated", [])
    assert (result.subject.id, result.path[0].relation) == (head, relation)
    shown = " ".join([result.query, result.columns[0].name, *(a.label for a in result.answers)])
    assert not re.search(r"person ?[xy]\b|\|", shown, re.IGNORECASE)


def test_words_that_the_bundled_kb_mistakes(bundled):
    qa = KBQA.open(commonsense=True)
    for question in ("what is a pen used for?", "what can a cat do?"):
        assert qa.ask(question).source == "generated"
    for question in ("what is PEN used for?", "what is china made of?", "what is a country?"):
        assert qa.ask(question).source == "kb"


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
        "what is a hammer not used for?",
        "why would someone never eat meat?",
        "how does someone feel when they can't sleep?",
        "what do cats not hate?",
        "how would my boss feel if I quit?",
    ],
)
def test_other_questions_are_still_declined(qa, staff_qa, question):
    assert qa.ask(question).status != "answered"
    assert qa.ask(question) == staff_qa.ask(question)


def test_a_stored_answer_is_never_replaced(bundled, tmp_path):
    (tmp_path / "tools.csv").write_text("tool,used for\nhammer,judging\nsaw,music\ndrill,\n")
    qa = KBQA.open(tmp_path / "tools.csv", commonsense=True)
    result = qa.ask("what is a hammer used for?")
    assert (result.source, result.answers[0].label) == ("kb", "judging")
    assert qa.ask("what is a spoon used for?").source == "generated"


@pytest.mark.parametrize("spell", [str.title, str.upper])
def test_a_thing_in_the_kb_keeps_its_result(bundled, tmp_path, spell):
    rows = spell("claw hammer,joiner\ndrill,fitter\nsaw,joiner\n")
    (tmp_path / "tools.csv").write_text(f"tool,user\n{rows}")
    plain, generating = (KBQA.open(tmp_path / "tools.csv", commonsense=c) for c in (False, True))
    for thing in ("a drill", "a hammer", "drill equipment"):
        question = f"what is {thing} made of?"
        assert generating.ask(question) == plain.ask(question)


def test_the_terminal_marks_them(bundled, run):
    question = "what is a hammer used for?"
    assert run("ask", question).out.startswith("No answer.")
    assert "GENERATED: a language model" in run("ask", question, "--commonsense").out
    assert json.loads(run("ask", question, "--commonsense", "--json").out)["source"] == "generated"
