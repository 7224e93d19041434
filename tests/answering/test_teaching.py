import json
import shutil

import pytest

from kbqa import KBQA, KBQAError
from kbqa.api import corrections_of
from kbqa.store.source import KBSource


@pytest.fixture
def staff_file(data, tmp_path):
    return shutil.copyfile(data / "staff.csv", tmp_path / "staff.csv")


def answers(qa, question):
    return [answer.label for answer in qa.ask(question).answers]


def test_a_correction_applies_at_once_to_any_entity(staff_file):
    qa = KBQA.open(staff_file)
    assert answers(qa, "what is the zorp of Priya Raman") != ["Leeds"]
    qa.teach("What is the zorp of Tomas Novak?", "London")
    assert answers(qa, "what is the zorp of Priya Raman") == ["Leeds"]
    assert answers(qa, "what is the zorp of Priya Smith") == []


def test_a_chain_can_be_taught(staff_file):
    qa = KBQA.open(staff_file)
    qa.teach("signing code for Ada Okafor", "012")
    assert answers(qa, "signing code for Priya") == ["021"]


def test_corrections_outlive_an_edit_and_the_cache_and_can_be_removed(
    staff_file, tmp_path, monkeypatch, run
):
    assert run("teach", "zorp of Tomas Novak", "--answer", "London", "--kb", staff_file).status == 0
    staff_file.write_text(
        staff_file.read_text("utf-8").replace("Legal,Leeds", "Legal,York"), "utf-8"
    )
    monkeypatch.setenv("KBQA_CACHE", str(tmp_path / "empty"))
    qa = KBQA.open(staff_file)
    assert answers(qa, "zorp of Priya Raman") == ["York"]
    assert run("teach", "--list", "--kb", staff_file).out == '1: "zorp of <e>" follows city\n'
    assert run("teach", "--remove", 1, "--kb", staff_file).status == 0
    assert qa.corrections() == []


def test_an_answer_that_no_reading_gives_is_refused(staff_file):
    qa = KBQA.open(staff_file)
    with pytest.raises(KBQAError, match="No reading"):
        qa.teach("where is Ada Okafor", "Atlantis")
    assert qa.corrections() == []


def test_a_damaged_file_is_reported_and_kept(staff_file):
    qa = KBQA.open(staff_file)
    qa.teach("zorp of Tomas Novak", "London")
    path = corrections_of(KBSource.of(staff_file)).path
    path.write_text("{")
    with pytest.raises(KBQAError, match="not a valid corrections file"):
        qa.teach("blip of Tomas Novak", "Czech")
    assert path.read_text() == "{"


def test_a_first_name_that_is_also_in_an_address_is_no_rival():
    rows = [
        {"name": n, "email": f"{n.split()[0]}@example.org", "desk": d}
        for n, d in (("Ada Roy", "Loft"), ("Omar Li", "Annex"))
    ]
    qa = KBQA.from_records(rows)
    qa.teach("Ada's zorp", "Loft")
    assert answers(qa, "Omar's zorp") == ["Annex"]


def test_another_order_can_be_taught(staff_file):
    qa = KBQA.open(staff_file)
    qa.teach("who is the greenest in Legal", "José Marín")
    qa.teach("who is the greenest in Marketing", "Sam Porter")
    assert answers(qa, "who is the greenest in Marketing") == ["Sam Porter"]
    assert qa.ask("who is the greenest in Finance").confidence == 0.99


def test_a_slot_takes_only_values_of_its_own_column(staff_file):
    qa = KBQA.open(staff_file)
    qa.teach("how many people work in Legal", reading=0)
    assert answers(qa, "how many people work in Marketing") == ["2"]
    assert answers(qa, "how many people work in Leeds") == ["3"]
    assert answers(qa, "how many people work in Legal in Leeds") == ["1"]


def test_every_name_and_number_is_a_slot(staff_file):
    qa = KBQA.open(staff_file)
    qa.teach("does Ada Okafor report to Grace Liu", reading=0)
    qa.teach("who earns more than 60000", reading=0)
    assert answers(qa, "does Priya Raman report to Omar Haddad") == ["yes"]
    assert answers(qa, "does Priya Raman report to Grace Liu") == ["no"]
    assert answers(qa, "who earns more than 90000") == ["Grace Liu", "Omar Haddad"]


@pytest.mark.parametrize(
    ("entry", "question", "expected"),
    [
        (("zorp count in <e>", ["^department"], "", "count"), "zorp count in Legal", ["3"]),
        (("zorp sum in <e>", ["^city", "salary"], "", "sum"), "zorp sum in Leeds", ["158000"]),
        (("all zorps", ["city"], "staff", "list"), "all zorps", ["Leeds", "London", "Madrid"]),
        (
            ("who has zorp under <e>", ["^salary"], "", "list"),
            "who has zorp under 40000",
            ["Sam Porter"],
        ),
        (
            ("who has <e> lowest zorp", ["^salary"], "", "list"),
            "who has the lowest zorp",
            ["Sam Porter"],
        ),
        (("is <e> zorpy", ["remote"], "", "verify"), "is Grace Liu zorpy", ["no"]),
    ],
)
def test_each_kind_of_format_1_correction_still_applies(staff_file, entry, question, expected):
    pattern, steps, whole_type, operation = entry
    qa = KBQA.open(staff_file)
    stored = {
        "pattern": pattern,
        "path": [{"relation": step.lstrip("^"), "inverse": step[0] == "^"} for step in steps],
        "question": question,
        "answer": expected[0],
        "whole_type": whole_type and qa.info()["sources"][0]["details"]["row_type"],
        "operation": operation,
    }
    path = corrections_of(KBSource.of(staff_file)).path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, "corrections": [stored]}))
    assert answers(qa, question) == expected
    qa.teach("blip of Tomas Novak", "London")  # rewrites the file in the newest format
    assert answers(KBQA.open(staff_file), question) == expected
