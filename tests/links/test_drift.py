"""A model that the release stored, beside KBs that are more or less its own."""

import pytest

from kbqa import KBQA, KBQAError
from kbqa.links import LinkModel, drift
from kbqa.links.model import scorer_of
from kbqa.store.source import KBSource

NEW = [f"poet {number} / was born in / town {number}" for number in range(200)]


@pytest.fixture
def knowledge(samples):
    return scorer_of(LinkModel(samples / "default")).knowledge


@pytest.fixture
def facts(knowledge):
    edges, mention = knowledge.edges, knowledge.mentions.label
    triples = edges.triples(edges.steps(slice(None)) % 2 == 0).tolist()
    return [f"{mention(s)} / {knowledge.relations.label(r)} / {mention(o)}" for s, r, o in triples]


@pytest.fixture
def drift_of(knowledge, write_lines, tmp_path):
    def compared(lines):
        index = KBSource.of(write_lines(tmp_path / "kb.txt", *lines)).open()
        return drift.Drift.between(knowledge, index)

    return compared


def test_order_case_and_repeats_are_no_change(facts, drift_of):
    assert drift_of([*reversed(facts), facts[0].upper()]) == (False, False)


def test_an_edited_kb_is_still_the_models(facts, drift_of):
    for lines in (facts[1:], [*facts[1:], NEW[0]], facts[:3], facts + NEW):
        assert drift_of(lines) == (True, False)


def test_a_few_facts_in_common_do_not_make_it_the_same_kb(facts, drift_of):
    assert drift_of(facts[:2] + NEW).is_other_kb


def test_a_large_kb_is_sampled(facts, drift_of, monkeypatch):
    monkeypatch.setattr(drift, "MOST_COMPARED", 12)
    assert drift_of(facts) == (False, False)
    assert drift_of(facts[1:]) == drift_of(facts + NEW[:20]) == (True, False)
    assert drift_of(NEW).is_other_kb


@pytest.mark.parametrize("kind", ["default", "paper"])
def test_a_removed_fact_is_not_guessed(kind, facts, samples, write_lines, tmp_path):
    facts.remove("dante / was born in / florence")
    qa = KBQA.open(write_lines(tmp_path / "kb.txt", *facts), links=samples / kind)
    result = qa.ask("where was dante born?")
    assert result.source == "predicted"
    assert "florence" not in [answer.label for answer in result.answers]
    assert sum(answer.score for answer in result.answers) <= 1.001
    assert "older than the data" in result.message
    assert result.message.endswith(result.assumptions[-1])


def test_another_kb_is_refused(run, samples, data):
    flags = "--kb", data / "staff.csv", "--links", samples / "default"
    done = run("ask", "who is the manager of Grace Liu?", *flags)
    assert (done.status, done.out) == (1, "")
    assert "trained on another KB: staff.csv" in done.err
    with pytest.raises(KBQAError, match="trained on another KB"):
        KBQA.open({"staff": [{"name": "Ada", "city": "Leeds"}]}, links=samples / "default")
