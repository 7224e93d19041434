"""The bundled chooser, and what it must leave as M-HMN has it."""

import json
import shutil

import numpy as np
import pytest

from kbqa import KBQA, KBQAError, ReadOptions
from kbqa.api import pipeline_of
from kbqa.folders import resource
from kbqa.mhmn.chooser.habits import Asked, count_habits, rows_of
from kbqa.mhmn.chooser.phrasebook import count_phrases
from kbqa.mhmn.chooser.weighing import Pools

POOL = [
    "people.person.place_of_birth",
    "people.person.nationality",
    "people.person.gender",
    "base.invented.wizard.wand",
]


@pytest.fixture(scope="module")
def plain_model(tmp_path_factory):
    target = tmp_path_factory.mktemp("plain") / "model"
    return shutil.copytree(resource("model"), target, ignore=shutil.ignore_patterns("chooser"))


@pytest.fixture(scope="module")
def both(freebase, plain_model):
    return KBQA.open(freebase.index), KBQA.open(freebase.index, plain_model)


def test_a_pool_keeps_its_odds_against_none_of_these(both):
    chosen, plain = (qa.score_relations("where was <e> born", POOL) for qa in both)
    assert chosen != pytest.approx(plain, abs=0.01)
    assert np.logaddexp.reduce(chosen) == pytest.approx(np.logaddexp.reduce(plain), abs=1e-3)
    assert chosen[0] == max(chosen) > 0 > chosen[2]
    assert max(both[0].score_relations("how deep is the lake <e>", POOL[1:])) < 0


def test_neither_order_nor_repeats_tell_the_gold_relation(both):
    scores = both[0].score_relations("where was <e> born", POOL)
    again = both[0].score_relations("where was <e> born", [*POOL[::-1], POOL[1]])
    assert again == [*scores[::-1], scores[1]]


def test_a_relation_that_it_never_saw_can_win(both):
    assert np.argmax(both[0].score_relations("which wand does the wizard <e> use", POOL)) == 3


@pytest.mark.parametrize(
    "relations",
    [
        [],
        POOL[:1],
        [*POOL, "birthPlace"],
        [*POOL, "^people.person.children"],
        [*POOL, "people.person.spouse_s..people.marriage.spouse"],
    ],
)
def test_what_is_no_freebase_pool_keeps_its_scores(both, relations):
    chosen, plain = (qa.score_relations("where was <e> born", relations) for qa in both)
    assert chosen == plain


def test_a_question_is_answered_with_the_choosers_scores(both):
    def logits(qa):
        pipeline = pipeline_of(qa)
        chains = pipeline.search(pipeline.link("who directed the film quiet harbour")).chains
        return {
            c.views[0].name: c.features.relation for c in chains if "film" in c.views[0].subject
        }

    chosen, plain = map(logits, both)
    assert max(chosen, key=chosen.get) == "directed by"
    assert chosen["language"] != pytest.approx(plain["language"], abs=0.01)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer kbqa"),
        ({"weights": {}}, "weights cannot be read"),
        ({"files": {"readers.onnx": 1}}, "truncated"),
    ],
)
def test_a_damaged_or_newer_chooser_is_named(freebase, tmp_path, change, cause):
    model = shutil.copytree(resource("model"), tmp_path / "model")
    manifest = model / "chooser" / "chooser.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(KBQAError, match=cause):
        KBQA.open(freebase.index, model)


def test_only_a_repeated_question_about_a_name_is_a_habit():
    asked = [Asked(1, ["drama"], "films")] * 3 + [Asked(1, ["drama"], "plays")]
    habits = count_habits(rows_of(["films", "plays"]), asked, [])
    assert habits.asked_of(["drama"], ["films", "plays", "x"]) == pytest.approx([np.log(3), 0, 0])
    assert not habits.asked_of(["comedy"], ["films", "plays"]).any()


def test_a_phrase_counts_for_less_the_more_seldom_it_is_the_subject():
    asked = [(["an", "album", "by", f"band{n}"], (3, 4)) for n in range(6)]
    phrasebook = count_phrases([*asked, (["name", "an", "album"], (2, 3))])
    assert phrasebook.subject_share(["album"]) == pytest.approx(np.log(2 / 8), abs=1e-3)
    assert phrasebook.subject_share(["album", "by"]) == pytest.approx(np.log(1 / 7), abs=1e-3)
    assert phrasebook.subject_share(["name"]) == phrasebook.subject_share(["zorp"]) == 0
    assert count_phrases([]).subject_share(["album"]) == 0


def test_a_name_that_is_a_usual_word_of_questions_is_linked_less_surely(tmp_path, plain_model):
    site, names = "www.freebase.com/", ["Album", "Quiet Harbour"]
    facts, named = tmp_path / "facts.txt", tmp_path / "names.txt"
    facts.write_text("".join(f"{site}m/0{n}\t{site}music/album/artist\t{site}m/09\n" for n in "01"))
    named.write_text(
        "".join(f'<fb:m.0{n}>\t<fb:type.object.name>\t"{x}"\t.\n' for n, x in enumerate(names))
    )

    def scores(model):
        qa = KBQA.open(facts, model, options=ReadOptions(names=[named]))
        return {
            m.name: m.score for m in pipeline_of(qa).link("what album is quiet harbour").mentions
        }

    counted, plain = scores(None), scores(plain_model)
    assert counted["album"] < plain["album"] - 2
    assert counted["quiet harbour"] == plain["quiet harbour"]


def test_weighing_finds_the_evidence_that_tells():
    rng = np.random.default_rng(0)
    gold_leads = np.outer([1, 2, 0], [1, 0, 0, 0])
    pools = Pools([rng.normal(size=(3, 4)) + gold_leads for _ in range(2000)])
    assert pools.fit([True] * 3) == pytest.approx([1, 2, 0], abs=0.25)
    assert pools.fit([True, False, True])[1] == 0
    assert pools.accuracy(pools.fit([True] * 3)) > pools.accuracy(pools.mhmn_alone) + 0.2
    assert pools.accuracy(np.zeros(3)) == 0
