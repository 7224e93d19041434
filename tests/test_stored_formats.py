"""What each released format version stored must open. Add samples; never rebuild these."""

import shutil
from pathlib import Path

from kbqa import KBQA
from kbqa.api import corrections_of
from kbqa.store.source import KBSource

SAMPLES = Path(__file__).parent / "samples"


def test_index_1():
    qa = KBQA.open(SAMPLES / "index-1")
    assert [a.label for a in qa.ask("who has a salary under 40000?").answers] == ["Sam Porter"]
    assert [a.label for a in qa.ask("who does Okafor report to?").answers] == ["Grace Liu"]


def test_corrections_1(tmp_path):
    index = shutil.copytree(SAMPLES / "index-1", tmp_path / "index")
    path = corrections_of(KBSource.of(index)).path
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(SAMPLES / "corrections-1.json", path)
    assert [a.label for a in KBQA.open(index).ask("zorp of Priya Raman").answers] == ["Leeds"]


def test_model_1(freebase):
    result = KBQA.open(freebase.index, SAMPLES / "model-1").ask(
        "who directed the film quiet harbour", 0
    )
    assert result.facts == [("m.f4", "film.film.directed_by", "m.directedby4")]
