"""What each released format version stored must open. Add samples; never rebuild these."""

import shutil
from pathlib import Path

from kbqa import KBQA
from kbqa.api import corrections_of
from kbqa.folders import resource
from kbqa.store.source import KBSource

SAMPLES = Path(__file__).parent / "samples"


def test_index_1():
    qa = KBQA.open(SAMPLES / "index-1")
    assert [a.label for a in qa.ask("who has a salary under 40000?").answers] == ["Sam Porter"]
    assert [a.label for a in qa.ask("who is Okafor's manager?").answers] == ["Grace Liu"]


def taught(sample, tmp_path):
    index = shutil.copytree(SAMPLES / "index-1", tmp_path / "index")
    path = corrections_of(KBSource.of(index)).path
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(SAMPLES / sample, path)
    return KBQA.open(index)


def test_corrections_1(tmp_path):
    qa = taught("corrections-1.json", tmp_path)
    assert [a.label for a in qa.ask("zorp of Priya Raman").answers] == ["Leeds"]


def test_corrections_2(tmp_path):
    qa = taught("corrections-2.json", tmp_path)
    assert [a.label for a in qa.ask("zorp of Priya Raman").answers] == ["Leeds"]
    assert qa.ask("blips in Marketing over 40000").rows == [[1]]
    assert qa.ask("blips in Leeds over 40000").rows == [[119000]]


def test_model_1(freebase):
    result = KBQA.open(freebase.index, SAMPLES / "model-1").ask(
        "who directed the film quiet harbour", 0
    )
    assert result.facts == [("m.f4", "film.film.directed_by", "m.directedby4")]


def test_model_1_changes_a_tables_answers_beside_the_bundled_parser(data, staff_qa):
    """It was trained to take "zorp" for the city, on other people than this one."""
    qa = KBQA.open(data / "staff.csv", SAMPLES / "table-model-1")
    assert staff_qa.ask("what is the zorp of Priya Raman").status != "answered"
    assert qa.ask("what is the zorp of Priya Raman").rows == [["Leeds"]]
    assert qa.ask("what is the salary of Priya Raman").rows != [["Leeds"]]
    assert qa.ask("average salary by department").total == 3


def test_parser_1(data, tmp_path):
    """It is a small one, trained to take "blorp" for the largest number of units."""
    model = shutil.copytree(resource("model"), tmp_path / "model")
    shutil.copytree(SAMPLES / "parser-1", model / "parser")
    assert KBQA.open(data / "orders.csv", model).ask("blorp in the West", 0).rows == [[30]]


def test_chooser_1(freebase, tmp_path):
    """It was trained to take "who directed the zorp" for a film's language."""
    model = shutil.copytree(SAMPLES / "model-1", tmp_path / "model")
    shutil.copytree(SAMPLES / "chooser-1", model / "chooser")
    directed, language = KBQA.open(freebase.index, model).score_relations(
        "who directed the zorp <e>", ["film.film.directed_by", "film.film.language"]
    )
    assert language > 0 > directed
