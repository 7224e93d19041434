import json

import numpy as np
import pytest

from kbqa import KBQAError, links
from kbqa.links.model import scorer_of
from kbqa.links.phrases import UNSEEN
from kbqa.links.queries import Queries
from kbqa.links.training.settings import preset_settings
from kbqa.progress import Progress

pytest.importorskip("keras", reason="the train extra is not installed")

from kbqa.links.training.batches import edge_queries
from kbqa.links.training.lstm_network import LSTMQueries, PhraseLSTM, complex_product
from kbqa.links.vector_inputs import VectorInputs
from kbqa.training import loop


def test_the_default_infers_missing_facts(films, film_model, run):
    for subject, relation, answer in films.missing:
        assert film_model.predict(subject, relation)[0].mention == answer
        assert film_model.predict(None, relation, answer, new_only=True)[0].mention == subject
    done = run("links", "evaluate", films.whole, "--model", film_model.path, "--json")
    report = json.loads(done.out)
    assert report["triples"] == len(films.missing)
    assert report["mention_ranking"]["both"]["mrr"] == 1
    assert report["commonest_answers"]["objects"]["mrr"] < 1


def test_the_exported_model_validates_as_keras_did(films, film_model):
    record, report = film_model.training, links.evaluate(films.kb, film_model)
    assert report["split"] == "facts held out for validation"
    best = record["history"][record["best_epoch"] - 1]
    assert report["mention_ranking"]["both"]["mrr"] == best["accuracy"]


def test_a_mention_is_spelled_as_the_relation_spells_it(film_model):
    assert film_model.predict("Amber Meadow", "has_tags")[0] == ("comedy", 1, True)
    assert film_model.predict("Amber Harbour", "has genre")[0] == ("Comedy", 1, True)


def test_a_training_query_sees_nothing_of_its_own_triple(samples):
    knowledge = scorer_of(links.LinkModel(samples / "default")).knowledge
    for position in np.flatnonzero(knowledge.edges.steps(slice(None)) % 2 == 0)[::3, None]:
        query = edge_queries(knowledge, position)
        lacking = knowledge.edges.without(knowledge.edges.triples(position))
        fresh = VectorInputs(samples / "default", lacking)
        asked = Queries(*query[:3], np.array([UNSEEN]))
        hidden = knowledge.inputs.mentions_without(query.given, query.steps, query.hidden)
        assert hidden[0] == pytest.approx(fresh.mentions(query.given)[0], abs=1e-5)
        for own, wanted in zip(
            knowledge.inputs.pairs(query)[0], fresh.pairs(asked)[0], strict=True
        ):
            assert own == pytest.approx(wanted)


class Interrupting(Progress):
    """Stops a run in its second epoch, as Ctrl-C would."""

    def track(self, items, description, total):
        for done, item in enumerate(items):
            if description.startswith("Epoch 2") and done == 7:
                raise KeyboardInterrupt
            yield item


def test_the_papers_model_learns_and_resumes_exactly(films, tmp_path, monkeypatch):
    def train(name, seed=0, **options):
        settings = {"size": 32, "epochs": 8, "patience": 8, "seed": seed}
        return links.train(films.kb, tmp_path / name, "paper", settings=settings, **options)

    whole = train("whole")
    assert whole.predict("Silver Lantern", "has_genre")[0].mention == "Horror"  # a missing fact

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("cut", progress=Interrupting())
    monkeypatch.undo()
    with pytest.raises(KBQAError, match="other data or settings"):
        train("cut", seed=1, resume=True)
    notes, progress = [], Progress()
    progress.note = notes.append
    resumed = train("cut", resume=True, progress=progress)
    assert notes[0] == "Resuming in epoch 2, after batch 7."
    vectors = [np.load(model.path / "answers.npy") for model in (whole, resumed)]
    assert vectors[0] == pytest.approx(vectors[1], abs=2e-3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "whole"]


def test_the_score_is_complexs_in_both_directions():
    parts = np.random.default_rng(0).normal(size=(3, 1, 8)).astype(np.float32)
    s, r, o = parts[..., :4] + 1j * parts[..., 4:]
    wanted = (s * r * o.conj()).sum().real
    for given, inverse in ((0, 0.0), (2, 1.0)):
        asked = np.array(complex_product(parts[given], parts[1], inverse))
        assert (asked * parts[2 - given]).sum() == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(
    ("preset", "reads"),
    [("with-relation", [False, True, True]), ("with-entity", [True, False, False])],
)
def test_what_a_diagnostic_model_reads(preset, reads):
    """Row 0 is a query. The others change its mention, its direction and its relation."""
    given, inverse = np.ones((4, 4), np.float32), np.zeros((4, 1), np.float32)
    words = np.full((4, 1), 2)
    given[1], inverse[2], words[3] = 2, 1, 3
    (wanted,) = LSTMQueries(4, preset_settings(preset, {"size": 4}))([given, inverse, words])
    assert [not np.allclose(row, wanted[0]) for row in wanted[1:]] == reads


def test_padding_changes_no_phrase():
    encoder = PhraseLSTM(5, preset_settings("paper", {"size": 4}))
    (short,), (padded,) = encoder([np.array([[2, 3]])]), encoder([np.array([[2, 3, 0, 0]])])
    assert np.array(short) == pytest.approx(np.array(padded), abs=1e-6)
