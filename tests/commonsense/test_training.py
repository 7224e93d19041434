import json
import shutil

import numpy as np
import pytest

from kbqa import KBQAError, commonsense
from kbqa.commonsense.base import BaseModel
from kbqa.commonsense.gpt import GPT, CachedTree
from kbqa.commonsense.likelihood import log_likelihoods
from kbqa.commonsense.model import part_for
from kbqa.commonsense.prompts import Example
from kbqa.commonsense.training.batches import batch_of, word_chances
from kbqa.commonsense.training.settings import preset_settings
from kbqa.progress import Progress

pytest.importorskip("keras_hub", reason="the train extra is not installed")

from kbqa.commonsense.training.backbone import load_backbone, weights_of
from kbqa.commonsense.training.network import Comet

EXAMPLES = [
    Example((0, 5, 6), (7, 8, 0)),
    Example((0, 5, 6), (7, 9, 0)),
    Example((0, 5, 10), (11, 0)),
    Example((0, 12), (3, 0)),
]


def learnt(model, tuples):
    return [tail in dict(model.generate(head, name, top=2)) for head, name, tail in tuples]


def test_an_adapter_learns_its_tuples(tiny_model, tuples):
    assert all(learnt(tiny_model, tuples))
    assert dict(tiny_model.generate("hammer", "UsedFor", top=2)) == pytest.approx(
        {"drive nails": 0.5, "break glass": 0.5}, abs=0.1
    )
    files = {path.name for path in tiny_model.path.iterdir()}
    assert files == {"adapter.safetensors", "commonsense-model.json"}


def test_all_weights_from_random_with_learned_relations(
    run, tuple_file, tuples, tiny_base, tmp_path
):
    base = shutil.copytree(tiny_base, tmp_path / "base")
    changes = ("pretrained=false", "relations=tokens", "learning_rate=0.01", "patience=15")
    flags = [flag for change in changes for flag in ("--set", change)]
    flags += ["--base", base, "--epochs", 15, "--out", tmp_path / "model", "--json"]
    assert (
        json.loads(run("commonsense", "train", tuple_file, *flags).out)["settings"]["tune"] == "all"
    )
    shutil.rmtree(base)
    assert all(learnt(commonsense.CommonsenseModel(tmp_path / "model"), tuples))


def test_numpy_computes_what_kerashub_does(tiny_base):
    base, tokens = BaseModel(tiny_base), np.array([[0, 5, 6, 7, 8]])
    backbone = load_backbone(base, pretrained=True)
    wanted = backbone({"token_ids": tokens, "padding_mask": np.ones_like(tokens)})
    tree = CachedTree()
    tree.add(tokens[0].tolist())
    assert GPT(base.weights, base.heads).read([tree])[0] == pytest.approx(
        wanted[0].numpy(), abs=1e-4
    )
    for name, value in weights_of(backbone).items():
        assert np.array_equal(value, base.weights[name])


def test_the_loss_is_that_of_the_tails_read_one_by_one(tiny_base):
    base = BaseModel(tiny_base)
    network = Comet(base.weights, base.heads, preset_settings("default", {}))
    batch = batch_of([EXAMPLES[:3], EXAMPLES[3:]], np.ones(base.vocabulary_size), 0)
    gpt = GPT(base.weights, base.heads)
    alone = [log_likelihoods(gpt, [example], Progress())[0] for example in EXAMPLES]
    loss = network.compute_loss(batch, None, network(batch))
    assert float(loss) == pytest.approx(-sum(alone) / 10, abs=1e-4)


def test_drawn_words_stand_for_the_whole_vocabulary():
    chances = word_chances(EXAMPLES, 5000, 500)
    batches = [batch_of([EXAMPLES], chances, seed) for seed in range(40)]
    assert max(len(batch["candidates"]) for batch in batches) < 600
    total = np.mean([np.exp(batch["stands_for"]).sum() for batch in batches])
    assert total == pytest.approx(5000, rel=0.05)


@pytest.mark.parametrize("changes", [{"rank": 24}, {"tune": "all"}])
def test_a_grown_or_merged_adapter_starts_as_it_was(tiny_model, changes):
    part, settings = part_for(tiny_model, "UsedFor"), preset_settings("default", changes)
    network = Comet({**part.base.weights, **part.adapter}, part.base.heads, settings)
    trained = network.arrays(trainable=True)
    ranks = {len(value) for name, value in trained.items() if name.endswith(".up")}
    assert ranks == ({24} if "rank" in changes else set())
    changed = GPT(network.arrays(trainable=False) | trained, part.base.heads)
    found, wanted = (log_likelihoods(gpt, EXAMPLES, Progress()) for gpt in (changed, part.gpt))
    assert found == pytest.approx(wanted, abs=1e-3)


def test_a_run_goes_on_from_an_adapter(run, tuple_file, tuples, tiny_settings, tmp_path):
    settings = tiny_settings | {"relations": "tokens"}
    first = commonsense.train(tuple_file, tmp_path / "first", settings=settings)
    more = tmp_path / "more.tsv"
    more.write_text("spoon\tMadeOf\tglass\nspoon\tUsedFor\teat soup\nbed\tIsA\tbox\n")
    flags = "--set", "first_tuples=2", "--set", "learning_rate=1e-6", "--epochs", 1
    done = run(
        "commonsense", "train", more, "--start", first.path, *flags, "--out", tmp_path / "on"
    )
    assert done.status == 0
    second = commonsense.CommonsenseModel(tmp_path / "on")
    assert second.relations == [*first.relations, "MadeOf"]
    assert (second.training["tuples"], second.training["start"]) == (2, first.training)
    for head, relation, _ in tuples:
        found, wanted = (model.generate(head, relation, top=1)[0] for model in (second, first))
        assert found.score == pytest.approx(wanted.score, abs=0.02)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rank": 8}, "can only grow"),
        ({"relations": "tokens"}, "it has relations=words"),
        ({"pretrained": False}, "needs the pretrained weights"),
        ({"start": "conceptnet"}, "needs the pretrained weights of distilbert/distilgpt2"),
        ({"start": "./nowhere"}, "there is no such folder"),
    ],
)
def test_a_start_that_does_not_fit(settings, cause, tiny_model, tiny_base, tuple_file, tmp_path):
    usual = {"start": str(tiny_model.path), "base": str(tiny_base)}
    with pytest.raises(KBQAError, match=cause):
        commonsense.train(tuple_file, tmp_path / "model", settings=usual | settings)


class Interrupting(Progress):
    def note(self, message):
        if message.startswith("epoch 2"):
            raise KeyboardInterrupt


def test_a_resumed_run_ends_as_a_whole_one(tiny_model, tuple_file, tiny_settings, tmp_path):
    out = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        commonsense.train(tuple_file, out, settings=tiny_settings, progress=Interrupting())
    assert not out.exists()
    resumed = commonsense.train(tuple_file, out, settings=tiny_settings, resume=True)
    figures = [[e["perplexity"] for e in m.training["history"]] for m in (resumed, tiny_model)]
    assert figures[0] == pytest.approx(figures[1], abs=0.01)


def test_evaluating_against_other_tuples(run, tiny_model, tuple_file, tmp_path):
    held = tmp_path / "held.tsv"
    held.write_text("spoon\tUsedFor\teat soup\nspoon\tAtLocation\tdrawer\nspoon\tIsA\ttool\n")
    flags = "--model", tiny_model.path, "--split", held, "--top", 1
    report = json.loads(run("commonsense", "evaluate", tuple_file, *flags, "--json").out)
    assert (report["hits@10"], report["unknown_relation_queries"]) == (33.33, 1)
    assert report["novelty"]["first"]["new_tuples"] == 0
    assert report["baselines"]["nearest_neighbour"]["hits@10"] == 33.33
    assert report["baselines"]["commonest_tails"]["hits@10"] == 0
    assert "Nearest neighbour" in run("commonsense", "evaluate", tuple_file, *flags).out


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rank": 0}, "rank is 0"),
        ({"ranks": 4}, "no setting"),
        ({"pretrained": False, "tune": "lora"}, "needs pretrained weights"),
        ({"base": "./nowhere"}, "is not a folder"),
    ],
)
def test_bad_settings_are_named(settings, cause, tuple_file, tmp_path):
    with pytest.raises(KBQAError, match=cause):
        commonsense.train(tuple_file, tmp_path / "model", settings=settings)
