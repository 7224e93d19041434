"""Events as the model reads them, and as people do."""

import pytest

from kbqa.commonsense.events import as_event, is_event
from kbqa.commonsense.prompts import Query
from kbqa.commonsense.sentences import sentence, shown_head, shown_tail


@pytest.mark.parametrize(
    ("head", "event"),
    [
        ("try again", "tries again"),
        ("I miss the bus", "misses the bus"),
        ("someone sings", "sings"),
        ("sing", "sings"),
        ("running late", "runs late"),
        ("they have a cold", "has a cold"),
        ("call PersonY", "calls persony"),
        ("Person X ran", "ran"),
        ("X wins", "wins"),
        ("I lost my keys", "loses personx's keys"),
        ("someone took my keys", "takes persony's keys"),
        ("went home", "goes home"),
        ("found a wallet", "finds a wallet"),
        ("to found a company", "founds a company"),
        ("can\u2019t sleep", "can't sleep"),
        ("never eat meat", "never eats meat"),
        ("we didn't win", "does not win"),
        ("I'm late", "is late"),
        ("vlog", "vlogs"),
        ("睡觉", "睡觉"),
    ],
)
def test_events(head, event):
    assert as_event(head) == f"personx {event}"


@pytest.mark.parametrize("head", ["x-ray", "x ray", "x axis", "I-beam", "wedding", "she-wolf"])
def test_things_are_no_events(head):
    assert not is_event(head)


@pytest.mark.parametrize("event", ["personx loses personx's keys", "personx calls persony"])
def test_a_shown_event_can_be_typed_again(event):
    assert "person" not in shown_head(event)
    assert as_event(shown_head(event)) == event


@pytest.mark.parametrize(
    ("head", "relation", "before", "shown"),
    [
        ("pen", "UsedFor", "a", "A pen is used for ..."),
        ("cups of tea", "HasA", "do", "Cups of tea have ..."),
        ("cats", "CapableOf", "can", "Cats can ..."),
        ("bake a cake", "HasPrerequisite", "to", "Baking a cake requires ..."),
        ("personx wins", "xReact", "i", "Someone wins, and then feels ..."),
        ("pillows", "smells of", "", "Pillows smell of ..."),
    ],
)
def test_sentences(head, relation, before, shown):
    assert sentence(Query(head, relation), before) == shown


@pytest.mark.parametrize(
    ("tail", "relation", "shown"),
    [
        ("to thank PersonX", "oWant", "to thank the person"),
        ("to shake y's hand", "xWant", "to shake the other person's hand"),
        ("to get an x-ray", "xWant", "to get an x-ray"),
        ("x", "IsA", "x"),
    ],
)
def test_tails(tail, relation, shown):
    assert shown_tail(tail, relation) == shown
