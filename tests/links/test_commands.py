import json
import shutil
import subprocess
import sys

import pytest

from kbqa import KBQAError, links


@pytest.fixture
def predict(run, samples):
    return lambda *flags: run("links", "predict", "--model", samples / "default", *flags)


def test_predicting_from_a_file(predict, tmp_path, write_lines):
    lines = "dante / was born in", "? / is in / italy", "Zoë Unheard-Of / once sailed to"
    done = predict("--file", write_lines(tmp_path / "q.txt", *lines), "--top", 6, "--json")
    born, cities, unseen = answers = list(map(json.loads, done.out.splitlines()))
    assert born[0] == {"mention": "florence", "score": 1, "known": True}
    assert {g["mention"] for g in cities if g["known"]} == {"rome", "milan", "florence"}
    assert not any(guess["known"] for guess in unseen)
    for guesses in answers:
        scores = [guess["score"] for guess in guesses]
        assert (len(scores), scores) == (6, sorted(scores, reverse=True))


def test_the_shares_of_new_answers_add_up(samples):
    model = links.LinkModel(samples / "default")
    guesses = model.predict("dante", "was born in", top=1000, new_only=True)
    assert len(guesses) == model.training["mentions"] - 1
    assert sum(guess.score for guess in guesses) == pytest.approx(1, abs=1e-3)


def test_a_file_as_a_spreadsheet_saves_it(predict, tmp_path):
    text = '\ufeffSubject\tRelation\r\n"Dante"\t was born in \t\r\n\r\n'
    (tmp_path / "q.txt").write_bytes(text.encode())
    assert predict("--file", tmp_path / "q.txt").out.splitlines()[1] == "  known  florence"


@pytest.mark.parametrize("line", ["dante", "dante / lived in / rome", "? / lived in / ?"])
def test_a_line_that_is_no_query(line, predict, tmp_path, write_lines):
    done = predict("--file", write_lines(tmp_path / "q.txt", "dante / lived in", line))
    assert (done.status, done.out) == (1, "")
    assert "q.txt, line 2 is not a query" in done.err


@pytest.mark.parametrize(
    ("lines", "flags", "said"),
    [
        (["a / b / c", "a, b, c"], [], "train_data.txt, line 2"),
        ([], [], "has no triples"),
        (["a / b / c", "A / b / c"], [], "1 distinct triples"),
        (["a / b / c"], ["--preset", "big"], "not a link preset"),
        (["a / b / c"], ["--set", "depth=2"], "'depth' is no setting"),
        (["a / b / c"], ["--epochs", "0"], "epochs is 0"),
    ],
)
def test_what_cannot_be_trained(lines, flags, said, run, tmp_path, write_lines):
    pytest.importorskip("keras", reason="the train extra is not installed")
    data = write_lines(tmp_path / "data" / "train_data.txt", *lines).parent
    done = run("links", "train", data, "--out", tmp_path / "model", *flags)
    assert (done.status, said in done.err) == (1, True)
    assert list(tmp_path.iterdir()) == [data]


def test_a_folder_of_something_else_is_not_replaced(films, run):
    done = run("links", "train", films.kb, "--out", films.kb.parent)
    assert (done.status, "left alone" in done.err) == (1, True)


@pytest.mark.parametrize("name", ["answers.npy", "queries.onnx", "mention.marisa"])
def test_a_damaged_model(name, samples, tmp_path):
    path = shutil.copytree(samples / "default", tmp_path / "model") / name
    path.write_bytes(b"x" * path.stat().st_size)
    with pytest.raises(KBQAError, match="is damaged"):
        links.LinkModel(path.parent)


def test_predicting_needs_no_training_library(samples):
    script = (
        "import sys; from kbqa.links import LinkModel;"
        "LinkModel(sys.argv[1]).predict('a stranger', 'once saw');"
        "print({'keras', 'tensorflow'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, samples / "default"]
    assert subprocess.check_output(command, text=True) == "set()\n"
