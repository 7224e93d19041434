import json
import os
import re
import subprocess
import sys

import pytest


@pytest.fixture
def generate(run, samples):
    return lambda *flags: run("commonsense", "generate", "--model", samples / "whole", *flags)


def test_a_line_of_json_for_each_query(generate, tmp_path):
    (tmp_path / "q.txt").write_text("spoon\tUsedFor\npillow\tAtLocation\nspoon\tUsedFor\n")
    done = generate("--file", tmp_path / "q.txt", "--top", 3, "--json")
    lines = list(map(json.loads, done.out.splitlines()))
    assert [tails[0]["tail"] for tails in lines] == ["eat soup", "bed", "eat soup"]
    assert {(len(tails), *tails[0]) for tails in lines} == {(3, "tail", "score")}


def test_a_head_alone_gets_the_relations_that_suit_it(generate):
    def relations(head):
        return set(re.findall(r"^> .* \((.+)\)$", generate(head).out, re.MULTILINE))

    assert relations("pillow") == {"UsedFor", "AtLocation", "smells of"}
    assert relations("someone wins") == {"xIntent", "xReact"}
    assert "> Someone wins, and then feels ... (xReact)" in generate("I won").out


@pytest.mark.parametrize("name", ["made.tsv", "made.csv"])
def test_written_tuples_can_be_indexed_and_asked(name, generate, run, tmp_path):
    for _ in range(2):  # its own file may be written again
        assert generate("pillow", "--top", 1, "--out", tmp_path / name).status == 0
    assert "'=soap" in (tmp_path / name).read_text()
    assert run("index", tmp_path / name, "--out", tmp_path / "index").status == 0
    shown = run("ask", "what is a pillow used for?", "--kb", tmp_path / "index").out
    assert "Fact: pillow | is used for (generated) | sleep" in shown


def test_other_data_is_not_written_over(generate, tmp_path):
    (tmp_path / "mine.tsv").write_text("a\tb\tc\n")
    assert "left alone" in generate("pillow", "--out", tmp_path / "mine.tsv").err
    assert (tmp_path / "mine.tsv").read_text() == "a\tb\tc\n"


def test_a_bad_line_is_named_before_any_output(generate, tmp_path):
    (tmp_path / "q.txt").write_text("spoon\tUsedFor\nspoon\tEats\n")
    done = generate("--file", tmp_path / "q.txt")
    assert (done.status, done.out) == (1, "")
    assert "q.txt, line 2: The model has no relation 'Eats'" in done.err


def test_offline_without_the_base(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "KBQA_BASE_MODEL": ""}
    command = [sys.executable, "-m", "kbqa", "commonsense", "generate", "hammer"]
    done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert "cannot be downloaded" in done.stderr
    assert "Traceback" not in done.stderr


def test_generating_loads_no_training_library(samples):
    script = (
        "import sys; from kbqa.commonsense import CommonsenseModel;"
        "print(CommonsenseModel(sys.argv[1]).generate('spoon', 'AtLocation')[0].tail,"
        "{'keras', 'tensorflow'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, samples / "whole"]
    assert subprocess.check_output(command, text=True) == "kitchen set()\n"
