import json

import numpy as np
import pytest

from kbqa import KBQA
from kbqa.mhmn.training.relation_task import RelationTask
from kbqa.training import loop

WORDS = ("who", "wrote", "directed", "what", "genre", "language", "book", "film", "author")


@pytest.fixture
def paper_arguments(freebase, tmp_path):
    rng = np.random.default_rng(0)
    lines = [f"{word} {' '.join(map(str, rng.normal(size=10).round(3)))}" for word in WORDS]
    (tmp_path / "vectors.txt").write_text("\n".join(lines) + "\n")
    small = (
        "size=16",
        "attention_size=8",
        "hidden_size=16",
        "batch_size=2",
        "dropout=0.0",
        "learning_rate=0.01",
        "encoder_learning_rate=0.01",
    )
    return [
        *("train", "--preset", "paper", "--train", freebase.train, "--valid", freebase.valid),
        *("--kb", freebase.index, "--vectors", tmp_path / "vectors.txt", "--json"),
        *(part for setting in small for part in ("--set", setting)),
    ]


def test_a_killed_run_resumes_and_its_model_does_the_whole_job(
    run, paper_arguments, freebase, tmp_path, monkeypatch
):
    out = tmp_path / "model"
    arguments = [*paper_arguments, "--epochs", 30, "--set", "patience=6", "--out", out]
    validate = RelationTask.validate

    def killed_in_epoch_two(task, state):
        if state.epoch == 1:
            raise KeyboardInterrupt
        return validate(task, state) | {"accuracy": 0}

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(RelationTask, "validate", killed_in_epoch_two)
        assert run(*arguments).status != 0
    assert not out.exists()
    assert "other data or settings" in run(*arguments, "--seed", 9, "--resume").err

    done = run(*arguments, "--resume")
    assert "Resuming in epoch 2, after batch" in done.err
    record = json.loads(done.out)
    assert record["history"][0]["accuracy"] == 0  # from before the kill
    assert len(record["history"]) < 30  # it stopped early
    assert record["export"]["largest_gap"] < 1e-4
    assert not (tmp_path / "model.checkpoint").exists()
    report = json.loads(
        run("evaluate", freebase.valid, "--kb", freebase.index, "--model", out, "--json").out
    )
    assert report["accuracy"] == 1
    assert KBQA.open(freebase.index, out).explain("who wrote the book silver harbour")


def test_vectors_that_are_not_vectors_are_refused(run, paper_arguments, tmp_path):
    (tmp_path / "vectors.txt").write_text("who 1 2\nwhat one two\n")
    assert "not GloVe or word2vec text" in run(*paper_arguments, "--out", tmp_path / "m").err


def test_questions_and_answers_alone_teach_the_bundled_model(run, data, tmp_path):
    cities = {
        "Ada Okafor": "Leeds",
        "Grace Liu": "London",
        "Tomas Novak": "London",
        "Sam Whitlock": "Madrid",
    }
    lines = [
        json.dumps({"question": f"what is the zorp of {name}", "answers": [city]})
        for name, city in cities.items()
    ]
    (tmp_path / "questions.jsonl").write_text("\n".join(lines))
    arguments = (
        "--train",
        tmp_path / "questions.jsonl",
        "--kb",
        data / "staff.csv",
        "--epochs",
        12,
    )
    done = run("train", *arguments, "--set", "patience=12", "--out", tmp_path / "model", "--json")
    assert json.loads(done.out)["export"]["mean_gap"] < 0.2

    def score(model):
        return KBQA.open(data / "staff.csv", model).score_relations(
            "what is the zorp of <e>", ["city"]
        )[0]

    assert score(None) < 0 < score(tmp_path / "model")
