import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from kbqa import KBQA

SAMPLES = Path(__file__).parents[1] / "samples"
POOL = ["film.film.directed_by", "film.film.language"]


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(SAMPLES / "model-1", tmp_path / "model")


def test_a_chooser_learns_wordings_that_its_model_misreads(run, freebase, model, tmp_path):
    """The questions about a film swap their relations, so the model alone is wrong on each."""
    swap = {"directed_by": "language", "language": "directed_by"}

    def swapped(line):
        subject, relation, rest = line.split("\t", 2)
        kind, _, name = relation.rpartition("/")
        return f"{subject}\t{kind}/{swap.get(name, name)}\t{rest}\n"

    lines = [*freebase.train.read_text().splitlines(), *freebase.valid.read_text().splitlines()]
    files = {"train": lines[:24], "valid": lines[24:44], "leave-out": lines[44:]}
    arguments = ["train-chooser", "--model", model, "--kb", freebase.index, "--epochs", 3]
    for name, own in files.items():
        (tmp_path / f"{name}.txt").write_text("".join(map(swapped, own)))
        arguments += [f"--{name}", tmp_path / f"{name}.txt"]
    record = json.loads(run(*arguments, "--json").out)
    assert record["accuracy"] == {"mhmn": 0.5, "named": 1, "unnamed": 1}
    assert not (model / "chooser.checkpoint").exists()

    qa = KBQA.open(freebase.index, model)
    directed, language = qa.score_relations("who directed the film <e>", POOL)
    assert language > directed
    assert qa.ask("who directed the film quiet harbour", 0).path[0].relation == POOL[1]
    # Of the 12 titles, 5 are validated on and 1 is left out.
    assert load_file(model / "chooser" / "relations.safetensors")["pools"].tolist() == [0, *[6] * 4]


def test_questions_without_facts_are_refused(run, freebase, model, tmp_path):
    (tmp_path / "q.jsonl").write_text('{"question": "who wrote it", "answers": []}\n')
    files = ("--train", tmp_path / "q.jsonl", "--valid", freebase.valid)
    done = run("train-chooser", "--model", model, "--kb", freebase.index, *files)
    assert (done.status, "not a SimpleQuestions file" in done.err) == (1, True)
    assert not (model / "chooser").exists()
