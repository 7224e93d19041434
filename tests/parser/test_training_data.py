from random import Random

import pytest

from kbqa import KBQA
from kbqa.api import pipeline_of
from kbqa.folders import resource
from kbqa.mhmn.training.invented.tables import Column, Table
from kbqa.parser.program import ProgramError
from kbqa.parser.training.invented.meanings import order
from kbqa.parser.training.records.links import links_kb
from kbqa.parser.training.records.questions import records_kb
from kbqa.parser.training.worked import WorkedKB, assembled


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: records_kb(40, rng),
        links_kb,
        lambda rng: WorkedKB.read(rng.choice(sorted(resource("worked").glob("*.txt")))),
    ],
    ids=["records", "links", "worked"],
)
def test_nearly_every_training_program_makes_a_query_that_runs(make, tmp_path):
    ran = []
    for seed in range(3):
        kb = make(Random(seed))
        (folder := tmp_path / str(seed)).mkdir()
        pipeline = pipeline_of(KBQA.open(kb.write(folder)))
        for text, program in kb.questions:
            if not program.startswith(("missing", "unclear")):
                linked = pipeline.link(text)
                try:
                    tokens = assembled(program, linked, pipeline.setting)
                    ran.append(pipeline.run(pipeline.setting.query(tokens, linked)[0]) is not None)
                except ProgramError:
                    ran.append(False)
    assert len(ran) > 40
    assert sum(ran) > 0.95 * len(ran)


@pytest.mark.parametrize(
    ("kind", "header", "wanted"), [("date", "born", "lowest"), ("number", "age", "highest")]
)
def test_the_oldest_has_the_earliest_date_and_the_highest_age(kind, header, wanted):
    column = Column(Table([("person", "people")], []), kind, {"headers": [header]})
    assert order("the oldest {n}", "top", column) == wanted
