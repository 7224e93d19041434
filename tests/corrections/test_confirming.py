"""A confirmed reading comes back, and leaves other questions as they were."""

import json
import os
import re
import shutil
from functools import cache
from itertools import cycle, islice
from random import Random

import pytest

from kbqa import KBQA
from kbqa.query.json_form import to_json
from kbqa.query.tree import SELF, Aggregate, Compare, Number, Path, Query, Step, Text

QUESTIONS = int(os.environ.get("KBQA_CONFIRMED_QUESTIONS", "24"))
CITIES = ["Leeds", "London", "Madrid"]
VALUES = {
    "person": ["Ada Okafor", "Grace Liu", "Tomas Novak", "Priya Raman", "Omar Haddad", "Porter"],
    "place": ["Finance", "Legal", "Marketing", *CITIES],
    "amount": ["40000", "50,000", "65k"],
    "year": ["2017", "2019", "2021"],
    "sign": [">", "<", ">="],
    "language": ["English", "French", "Czech"],
}
WORDINGS = [
    "who earns more than {person}",
    "how many people work in {place}",
    "{person}'s boss",
    "where is {person}",
    "who is the most senior in {place}",
    "average salary in {place}",
    "who started in {year}",
    "who started after {year} in {place}",
    "is {person} remote",
    "is {person} in {place}",
    "does {person} report to {person}",
    "who in {place} speaks {language}",
    "who has the same manager as {person}",
    "what share of {place} is remote",
    "how many {language} speakers by city",
    "salary {sign} {amount}",
    "how many earn under {amount}",
    "top 2 by salary in {place}",
    "who is not in {place}",
    "how many people report to {person}",
    "salary and city of {person}",
    "who earns more, {person} or {person}",
    "total salary by department",
    "who is {person}",
]


@pytest.fixture
def staff(data, tmp_path):
    return shutil.copyfile(data / "staff.csv", tmp_path / "staff.csv")


def drawn(wording, chance):
    """A question, and what sets it apart from those that a correction of it may apply to."""
    question = re.sub(r"{(\w+)}", lambda slot: chance.choice(VALUES[slot[1]]), wording)
    return question, (wording, re.findall("[<>=]", question), any(c in question for c in CITIES))


def gist(result):
    return result.status, result.query, result.rows


def shape(tree):
    """The query with a number in place of each value that its question gave, counted from the
    question's start."""
    text = json.dumps(tree)
    starts = sorted(map(int, re.findall(r'"span": \[(\d+)', text)))
    return json.loads(
        text, object_hook=lambda node: starts.index(node["span"][0]) if "span" in node else node
    )


def test_each_offered_reading_comes_back_and_changes_no_other_right_answer(staff, staff_qa):
    qa, untaught, chance, confirmed = KBQA.open(staff), cache(staff_qa.ask), Random(15), 0
    for wording in islice(cycle(WORDINGS), QUESTIONS):
        question, kind = drawn(wording, chance)
        others = [drawn(w, chance) for w in (wording, wording, chance.choice(WORDINGS))]
        first = untaught(question)
        for number in (0, *(other.number for other in first.alternatives)):
            chosen = qa.ask(question, reading=number) if first.tree else first
            if chosen.status != "answered":
                continue
            qa.teach(question, reading=number)
            again = qa.ask(question)
            assert (again.tree, gist(again)) == (chosen.tree, gist(chosen))
            for other, other_kind in others:
                before, after = untaught(other), qa.ask(other)
                is_confirmed = number == 0 and shape(before.tree) == shape(chosen.tree)
                if other_kind != kind or (is_confirmed and before.rows and first.rows):
                    assert gist(after) == gist(before), (question, chosen.query, other)
            qa.forget(1)
            confirmed += 1
    assert confirmed >= QUESTIONS * 0.8


def total_in(question, header, value):
    """The total salary where the header has the value, which is the question's last word."""
    salary, column = (Path((Step("staff", name),)) for name in ("salary", header))
    named = Text((value,), span=(len(question) - len(value), len(question)))
    return to_json(Query("staff", (Aggregate("sum", salary),), Compare(column, "=", named)))


def test_one_wording_keeps_a_correction_for_each_kind_of_value(staff):
    qa = KBQA.open(staff)
    for header, value in (("department", "Legal"), ("city", "Leeds"), ("department", "Finance")):
        qa.teach(f"zorp of {value}", tree=total_in(f"zorp of {value}", header, value))
    assert [c.question for c in qa.corrections()] == ["zorp of Leeds", "zorp of Finance"]
    assert [qa.ask(f"zorp of {v}").rows for v in ("Marketing", "Madrid")] == [[[83000]], [[44000]]]


def test_a_wording_that_spells_a_name_out_outlasts_a_later_slot(staff):
    qa = KBQA.open(staff)
    qa.teach("zorp of Legal", tree=to_json(Query("staff", (Aggregate("count", SELF),))))
    qa.teach("zorp of Finance", tree=total_in("zorp of Finance", "department", "Finance"))
    assert [qa.ask(f"zorp of {v}").rows for v in ("Legal", "Marketing")] == [[[8]], [[83000]]]


def test_a_correction_does_not_apply_under_another_sign(staff):
    qa = KBQA.open(staff)
    paid = Compare(Path((Step("staff", "salary"),)), ">", Number(90000, span=(9, 14)))
    qa.teach("salary > 90000", tree=to_json(Query("staff", (SELF,), paid)))
    assert qa.ask("salary > 60000").total == 3
    assert "Grace Liu" not in [answer.label for answer in qa.ask("salary < 40000").answers]


def test_the_list_names_a_correction_whose_header_has_changed(staff, run):
    KBQA.open(staff).teach("zorp of Legal", tree=total_in("zorp of Legal", "department", "Legal"))
    assert "no longer" not in run("teach", "--list", "--kb", staff).err
    staff.write_text(staff.read_text("utf-8").replace("salary", "Salary"), "utf-8")
    listed = run("teach", "--list", "--kb", staff)
    assert '1 no longer applies: the data has no "salary" now.' in listed.err


def test_a_taught_reading_says_that_it_converted_a_unit():
    qa = KBQA.from_records([{"name": n, "weight (g)": g} for n, g in (("Pen", 9), ("Desk", 9000))])
    weight = Path((Step(qa.info()["sources"][0]["details"]["table"], "weight (g)"),))
    heavy = Compare(weight, ">", Number(5000, span=(11, 12)))
    qa.teach("zorps over 5 kg", tree=to_json(Query(weight.steps[0].owner, (SELF,), heavy)))
    assert qa.ask("zorps over 2 kg").assumptions == ["2 kg was taken as 2000 g."]
