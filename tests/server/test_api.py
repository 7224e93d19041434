import csv
import io

import numpy as np
import pytest

from kbqa import KBQA
from kbqa.answering.browsing import PAGE_SIZE
from kbqa.api import pipeline_of
from kbqa.cells import as_text
from kbqa.server import create_app, replies
from kbqa.server.settings import MAX_BATCH, MAX_BODY_BYTES

SALARY = "What is the salary of Ada Okafor?"


def get(client, path, **query):
    return client.get(path, query_string=query)


def test_the_api_gives_what_python_gives(staff):
    client, qa = create_app(staff, poll_seconds=0).test_client(), KBQA.open(staff)
    expected = qa.ask(SALARY).to_dict()
    assert [answer["label"] for answer in expected["answers"]] == ["72000"]
    assert get(client, "/api/ask", q=SALARY).json == expected
    assert client.post("/api/ask", json={"question": SALARY}).json == expected
    assert get(client, "/api/explain", q=SALARY, reading=0).json == qa.explain(SALARY, reading=0)


def test_the_description_has_every_field_of_a_result(client):
    assert get(client, "/api/ask", q=SALARY).json.keys() == replies.Result().fields.keys()


def test_a_batch_keeps_its_order_and_its_declines(client):
    questions = [SALARY, "What is the salary of Zed Quux?", "What is the office of Ben Ito?"]
    results = client.post("/api/batch", json={"questions": questions}).json["results"]
    assert [result["question"] for result in results] == questions
    assert [result["status"] == "answered" for result in results] == [True, False, True]


@pytest.mark.parametrize(
    ("path", "sent", "code", "words"),
    [
        ("/api/ask", {"json": {}}, 400, "question: Missing"),
        ("/api/ask", {"json": []}, 400, "body: Invalid"),
        ("/api/ask", {"json": {"question": " "}}, 400, "is empty"),
        ("/api/ask", {"json": {"question": "x" * 501}}, 400, "the limit is 500"),
        ("/api/ask", {"json": {"question": SALARY, "reading": 99}}, 400, "no reading 99"),
        ("/api/ask", {"json": {"question": SALARY, "min_confidence": 2}}, 400, "min_confidence"),
        ("/api/ask", {"json": {"question": "x" * MAX_BODY_BYTES}}, 413, "1,000,000 bytes"),
        ("/api/ask", {"data": "{", "mimetype": "application/json"}, 400, "not valid JSON"),
        ("/api/ask", {"data": "[" * 100_000, "mimetype": "application/json"}, 400, "not valid"),
        ("/api/ask", {"data": {"question": SALARY}}, 415, "Content-Type"),
        ("/api/batch", {"json": {"questions": ["a"] * (MAX_BATCH + 1)}}, 400, "at most 100"),
        ("/api/batch", {"json": {"questions": ["a", ""]}}, 400, "questions[1]"),
        ("/api/nothing", {}, 404, "not found"),
        ("/healthz", {}, 405, "not allowed"),
    ],
)
def test_a_bad_request_gets_a_json_error(client, path, sent, code, words):
    reply = client.post(path, **sent)
    assert reply.status_code == reply.json["code"] == code
    assert words in reply.json["message"]


def test_the_explanation_holds_the_models_own_values(staff):
    qa = KBQA.open(staff)
    explanation, search = qa.explain(SALARY), pipeline_of(qa).search(pipeline_of(qa).link(SALARY))
    best = search.chains[0]
    affinity, weights = search.encoded(best.anchor.mention.span).attention(best.views)
    attention = explanation["attention"]
    assert " ".join(attention["question_tokens"][1:-1]) == "what is the salary of <e>"
    assert attention["relation_tokens"] == ["salary", "[SEP]"]
    np.testing.assert_allclose(attention["affinity"], affinity[0, :2], atol=1e-4)
    assert not affinity[0, 2:].any()  # what was left out is padding
    np.testing.assert_allclose([v["weight"] for v in explanation["views"]], weights, atol=1e-4)
    first = explanation["candidates"]["after"][0]
    assert (first["label"], first["mention"]) == ("Ada Okafor", "Ada Okafor")
    assert first["reranked_score"] == pytest.approx(search.candidates.reranked.max(), abs=1e-4)


def test_a_question_without_words_can_be_explained(client):
    explanation = get(client, "/api/explain", q="???").json
    assert (explanation["attention"], explanation["views"]) == (None, [])


@pytest.mark.parametrize(
    ("typed", "texts"),
    [
        ("who manages ada ok", ["who manages Ada Okafor"]),
        ("who manages Ada ", ["who manages Ada Okafor"]),
        ("😀 FIN", ["😀 Finance"]),
        ("who is the", []),
        ("", []),
    ],
)
def test_completion(client, typed, texts):
    assert [c["text"] for c in get(client, "/api/complete", q=typed).json["completions"]] == texts


def test_the_examples_are_answered(client, world):
    for server in (client, world):
        examples = server.get("/api/overview").json["examples"]
        assert len(examples) >= 3
        assert all(get(server, "/api/ask", q=example).json["answers"] for example in examples)


def test_an_entitys_pages_hold_each_fact_once(world):
    key = get(world, "/api/complete", q="Germany").json["completions"][0]["id"]
    first = get(world, "/api/entity", id=key).json
    facts = [
        (group["relation"], group["inverse"], value["id"])
        for page in range(1, first["pages"] + 1)
        for group in get(world, "/api/entity", id=key, page=page).json["facts"]
        for value in group["values"]
    ]
    assert len(facts) == len(set(facts)) == first["total"] > PAGE_SIZE
    assert get(world, "/api/entity", id=key, page=first["pages"] + 1).status_code == 404
    assert get(world, "/api/entity", id="nobody").status_code == 404


def test_a_formula_stays_text_in_the_csv(make_app, hostile):
    question = "=What is the nickname of Mallory Quist?"
    reply = get(make_app(hostile).test_client(), "/answers.csv", q=question)
    (row,) = csv.DictReader(io.StringIO(reply.data.decode("utf-8-sig")))
    assert (row["answer"], row["id"], row["question"]) == ("'=1+1", "'=1+1", f"'{question}")
    assert reply.headers["Content-Disposition"] == 'attachment; filename="answers.csv"'


def test_only_cells_that_could_be_formulas_are_marked():
    risky = ["=A1", "+1+1", "-1+1", "@SUM(A1)", "\t1", "\r=1", "  =1", "\uff1d1"]
    assert [as_text(cell) for cell in risky] == [f"'{cell}" for cell in risky]
    plain = ["-38.8", "007", "a=b", ""]
    assert [as_text(cell) for cell in plain] == plain
