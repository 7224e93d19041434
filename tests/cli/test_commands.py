import json
import subprocess
import sys

import pytest


def test_json_is_all_that_standard_output_holds(run, data):
    done = run("ask", "who does Ada report to?", "--kb", data / "staff.csv", "--json")
    assert (done.status, json.loads(done.out)["answers"][0]["label"]) == (0, "Grace Liu")


def test_declining_is_a_normal_result(run):
    done = run("ask", "what is the capital of Wakanda?")
    assert done.status == 0
    assert '"Wakanda" is not a name in the KB' in done.out


def test_a_file_gets_one_result_for_each_line(run, tmp_path):
    (tmp_path / "q.txt").write_bytes(b"\xef\xbb\xbfcapital of Peru\r\n\r\ncapital of Japan\r\n")
    lines = run("ask", "--file", tmp_path / "q.txt", "--json").out.splitlines()
    assert [[a["label"] for a in json.loads(line)["answers"]] for line in lines] == [
        ["Lima"],
        [],
        ["Tokyo"],
    ]


def test_the_prompt_answers_without_loading_the_training_libraries():
    script = (
        "import atexit, sys; from kbqa.cli import main;"
        "atexit.register(lambda: print({'keras', 'tensorflow', 'gensim'} & set(sys.modules)));"
        "main(['ask'])"
    )
    typed = "capital of Kenya\nquit\ncapital of Peru\n"
    out = subprocess.run(
        [sys.executable, "-c", script], input=typed, capture_output=True, text=True
    ).stdout
    assert out.startswith("Nairobi\n")
    assert "Lima" not in out
    assert out.endswith("set()\n")


def test_an_index_is_built_and_described(run, freebase, tmp_path):
    assert (
        run("index", freebase.facts, "--names", freebase.names, "--out", tmp_path / "kb").status
        == 0
    )
    summary = json.loads(run("info", "--kb", tmp_path / "kb", "--json").out)
    assert [summary[name] for name in ("entities", "relations", "facts")] == [72, 4, 48]


def test_a_flag_wins_over_the_settings_file(run, data, tmp_path):
    (tmp_path / "kb.toml").write_text('row_type = "worker"\nexclude_columns = ["salary"]\n')
    shown = run(
        "info",
        "--kb",
        data / "staff.csv",
        "--settings",
        tmp_path / "kb.toml",
        "--row-type",
        "colleague",
    ).out
    assert "row type: colleague" in shown
    assert "excluded columns: salary" in shown


def test_a_kbs_text_cannot_steer_the_terminal(run, tmp_path):
    (tmp_path / "pets.csv").write_text("name,colour\nRex,\x1b[2Jred\nTom,grey\n")
    out = run("ask", "what colour is Rex", "--kb", tmp_path / "pets.csv").out
    assert "red" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", ""], "question is empty"),
        (["ask", "who", "--kb", "absent.csv"], "absent.csv: No such file"),
        (["ask", "who", "--model", "absent"], "not a kbqa model"),
        (["ask", "who", "--min-confidence", "7"], "from 0 to 1"),
        (["ask", "who", "--kb", "fb2m"], "kbqa fetch"),
        (["evaluate", "absent.txt"], "no such file"),
        (["train", "--preset", "absent", "--out", "m"], "not a preset"),
        (["train", "--preset", "paper", "--set", "views=2", "--out", "m"], "Give one of"),
        (["train", "--preset", "paper", "--out", "m"], "kbqa fetch"),
    ],
)
def test_bad_input_gets_its_cause(run, arguments, cause):
    done = run(*arguments)
    assert (done.status, done.out) == (1, "")
    assert cause in done.err


def test_training_without_the_extra_names_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    assert 'pip install ".[train]"' in run("train", "--out", "m").err
