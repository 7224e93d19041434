import json

import pytest


def report(run, *arguments):
    done = run(*arguments, "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_simplequestions_errors_are_counted_by_stage(run, freebase, tmp_path):
    author = "/book/written_work/author"
    lines = [
        f"/m/b0\t{author}\t/m/x\twho wrote the book silver harbour",
        f"/m/b0\t{author}\t/m/x\twhat genre is the book silver harbour",
        f"/m/b0\t{author}\t/m/x\twho directed the film silver harbour",
        f"/m/b0\t{author}\t/m/x\twho wrote it",
    ]
    (tmp_path / "q.txt").write_text("\n".join(lines))
    found = report(
        run, "evaluate", tmp_path / "q.txt", "--kb", freebase.index, "--predictions", tmp_path / "p"
    )
    assert (found["accuracy"], found["questions"]) == (0.25, 4)
    assert found["errors"] == {"wrong_relation": 1, "wrong_namesake": 1, "not_linked": 1}
    assert found["entity_recall"]["reranked"]["5"] == 0.75
    assert "annotated_fb_data_train.txt" in found["model"]["trained_on"]
    assert [json.loads(line)["right"] for line in (tmp_path / "p").open()] == [
        True,
        False,
        False,
        False,
    ]


def test_reranking_is_what_tells_namesakes_apart(run, freebase):
    arguments = ("evaluate", freebase.valid, "--kb", freebase.index)
    with_it, without = report(run, *arguments), report(run, *arguments, "--no-rerank")
    assert (with_it["accuracy"], without["accuracy"]) == (1, 0.5)
    assert [with_it["entity_recall"][stage]["1"] for stage in ("linker", "reranked")] == [0.5, 1]


def test_answer_sets_must_be_equal_and_an_empty_one_asks_for_a_decline(run, data, tmp_path):
    questions = {
        "who does Ada report to": ["grace liu"],
        "who works in Finance": ["Ada Okafor"],
        "who does Zelda Quill report to": [],
        "what is Ada's blood type": ["O"],
    }
    lines = (json.dumps({"question": q, "answers": a}) for q, a in questions.items())
    (tmp_path / "q.jsonl").write_text("\n".join(lines))
    found = report(run, "evaluate", tmp_path / "q.jsonl", "--kb", data / "staff.csv")
    assert (found["accuracy"], found["precision"], found["answered"]) == (0.5, 0.5, 2)


def test_metaqa_counts_the_first_answer(run, data, tmp_path):
    (tmp_path / "q.txt").write_text(
        "who manages [Ada Okafor]\tGrace Liu|Bo\nwho manages [Priya Raman]\tBo\n"
    )
    assert (
        report(run, "evaluate", tmp_path / "q.txt", "--kb", data / "staff.csv")["accuracy"] == 0.5
    )


def test_a_tie_in_a_pool_is_wrong(run, tmp_path):
    (tmp_path / "list").write_text(
        "/people/person/place_of_birth\n/people/person/gender\npeople.person.place_of_birth\n"
    )
    pattern = "where was #head_entity# born"
    (tmp_path / "pools").write_text(
        f"1\t2 1 1\t{pattern}\n1\t3 2\t{pattern}\n2\tnoNegativeAnswer\t{pattern}\n2\t1\t{pattern}\n"
    )
    assert (
        report(run, "evaluate-relations", tmp_path / "pools", "--relations", tmp_path / "list")[
            "accuracy"
        ]
        == 0.5
    )


@pytest.mark.parametrize("second", ['{"question": "who"}', "who\tme"])
def test_a_malformed_line_is_named(run, tmp_path, second):
    (tmp_path / "q.jsonl").write_text(f'{{"question": "who", "answers": []}}\n{second}\n')
    assert "q.jsonl, line 2" in run("evaluate", tmp_path / "q.jsonl").err


def test_saved_candidates_give_the_same_predictions(run, freebase, tmp_path):
    lines = [*freebase.valid.read_text().splitlines(), "/m/b0\t/book/book/genre\t/m/x\twhat is it"]
    (tmp_path / "q.txt").write_text("\n".join(lines))
    arguments = ("evaluate", tmp_path / "q.txt", "--kb", freebase.index, "--predictions")
    report(run, *arguments, tmp_path / "first", "--save-candidates", tmp_path / "saved")
    again = report(run, *arguments, tmp_path / "again", "--candidates", tmp_path / "saved")
    assert (tmp_path / "first").read_text() == (tmp_path / "again").read_text()
    assert (again["candidates"], again["errors"]) == ("saved", {"not_linked": 1})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m.b1\tm.b0 0.5", "its question's subject is m.b0"),
        ("m.b0\tm.b0", "line 1: expected the gold id"),
        ("m.b0\tm.b0 nan", "line 1: expected the gold id"),
        ("m.b0\nm.b0", "2 lines for 1 questions"),
        ('{"question": "who", "candidates": []}', "is for 'who'"),
        (
            '{"question": "who", "candidates": [{"id": "m.b0", "span": [0, 9], "score": 1}]}',
            "spans",
        ),
    ],
)
def test_candidates_that_do_not_fit_are_refused(run, freebase, tmp_path, line, message):
    (tmp_path / "q.txt").write_text(freebase.train.read_text().splitlines()[0])
    (tmp_path / "c.txt").write_text(line)
    arguments = ("--kb", freebase.index, "--candidates", tmp_path / "c.txt")
    assert message in run("evaluate", tmp_path / "q.txt", *arguments).err


def test_only_a_namesake_with_the_gold_relation_makes_a_question_ambiguous(run, freebase, tmp_path):
    first, *others = freebase.train.read_text().splitlines()[:4]
    (tmp_path / "q.txt").write_text("\n".join([first, first.replace("Harbour", "Harbor"), *others]))
    more = freebase.facts.read_text().splitlines()[0].replace("m/b0", "m/f0")
    (tmp_path / "facts.txt").write_text(f"{freebase.facts.read_text()}{more}\n")
    kb = ("--kb", tmp_path / "facts.txt", "--names", freebase.names)
    assert report(run, "evaluate", tmp_path / "q.txt", *kb)["ambiguous"]["share"] == 0.4


def test_a_table_that_cannot_be_read_costs_only_its_own_questions(run, data, tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "staff.csv").write_bytes((data / "staff.csv").read_bytes())
    (tmp_path / "tables" / "empty.csv").write_text("")
    asked = {"question": "what is the city of Ada Okafor?", "answers": ["Leeds"]}
    lines = (json.dumps(asked | {"table": name}) for name in ("empty.csv", "staff.csv"))
    (tmp_path / "dev.jsonl").write_text("\n".join(lines))
    done = run("evaluate", tmp_path / "dev.jsonl", "--kb", tmp_path / "tables", "--json")
    report = json.loads(done.out)
    assert (report["accuracy"], report["errors"]) == (0.5, {"unreadable_kb": 1})
    assert "empty.csv" in done.err
