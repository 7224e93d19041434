import json
from copy import copy

import numpy as np
import pytest

from kbqa import KBQAError, links
from kbqa.links.cases import cases_of
from kbqa.links.edges import Edges
from kbqa.links.files import Row
from kbqa.links.model import scorer_of
from kbqa.links.queries import Queries
from kbqa.links.training.settings import preset_settings
from kbqa.progress import Progress

pytest.importorskip("keras", reason="the train extra is not installed")

import keras
import tensorflow as tf

from kbqa.links.training.batches import edge_queries
from kbqa.links.training.embeddings import RowAdagrad, RowAdamW, RowEmbedding
from kbqa.links.training.hiding import unlinked_share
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


@pytest.mark.parametrize("unlinked", [False, True])
def test_a_training_query_sees_nothing_of_what_is_hidden(unlinked, samples):
    folder = samples.with_name("links-2") / "default"
    knowledge = scorer_of(links.LinkModel(folder)).knowledge
    triples = knowledge.edges.triples(knowledge.edges.steps(slice(None)) % 2 == 0)
    most_hidden = 0
    for position in np.arange(0, len(knowledge.edges), 3)[:, None]:
        query = edge_queries(knowledge, position, np.array([unlinked]))
        ends = np.concatenate([query.given, query.hidden])
        gone = (np.sort(triples[:, ::2]) == np.sort(ends)).all(1)
        gone &= unlinked | (triples[:, 1] == query.steps // 2)
        most_hidden = max(most_hidden, gone.sum())
        fresh = VectorInputs(folder, knowledge.edges.without(triples[gone]))
        asked = Queries.of(query.texts, knowledge.mentions, knowledge.relations)
        assert knowledge.inputs.ends_of(query)[0] == pytest.approx(
            fresh.mentions(ends)[0], abs=1e-5
        )
        for own, wanted in zip(
            knowledge.inputs.pairs(query)[0], fresh.pairs(asked)[0], strict=True
        ):
            assert own == pytest.approx(wanted)
    assert (most_hidden > 1) == unlinked


def test_links_are_hidden_where_validation_has_none(film_model):
    """In this graph, a second relation links each pair that the first one does."""
    knowledge = copy(scorer_of(film_model).knowledge)
    pairs = np.arange(40).reshape(-1, 2)
    triples = np.concatenate([np.insert(pairs, 1, relation, 1) for relation in (0, 1)])
    knowledge.edges = Edges.of(triples, len(knowledge.mentions))

    def share(ends):
        rows = [Row(s, "knows", o) for s, o in map(knowledge.mentions.keys, ends)]
        return unlinked_share(knowledge, list(cases_of(rows)))

    strangers = pairs.ravel()[1:-1].reshape(-1, 2)
    assert share(pairs) == 0
    assert share(strangers[:1]) <= 0.5 < 0.9 < share(strangers)


@pytest.mark.parametrize(
    ("rowwise", "whole"),
    [(RowAdamW, keras.optimizers.Adam), (RowAdagrad, keras.optimizers.Adagrad)],
)
def test_a_step_moves_only_the_rows_that_it_uses(rowwise, whole):
    def tables(optimizer, *batches):
        layer = RowEmbedding(3, 2, embeddings_initializer="ones")
        layer.build()
        for rows in batches:
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(layer(np.array(rows)) ** 2)
            (gradient,) = tape.gradient(loss, layer.weights)
            is_rowwise = isinstance(optimizer, rowwise)
            optimizer.apply(
                [gradient if is_rowwise else tf.convert_to_tensor(gradient)], layer.weights
            )
            yield layer.embeddings.numpy()

    first, second, third = tables(rowwise(0.1), [0, 1, 1], [0, 1], [0])
    assert (first[:2] < 1).all() and (third[0] < second[0]).all()
    assert (third[1:] == second[1:]).all() and (third[2] == 1).all()
    *_, wanted = tables(whole(0.1), [0, 1, 1], [0, 1])
    assert second == pytest.approx(wanted, abs=1e-5)


class Interrupting(Progress):
    """Stops a run in its second epoch, as Ctrl-C would."""

    def track(self, items, description, total):
        for done, item in enumerate(items):
            if description.startswith("Epoch 2") and done == 7:
                raise KeyboardInterrupt
            yield item


def test_the_papers_model_learns_and_resumes_exactly(films, tmp_path, monkeypatch):
    def train(name, seed=0, **options):
        settings = {"size": 32, "epochs": 8, "patience": 8, "learning_rate": 0.1, "seed": seed}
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


def test_training_and_predicting_read_a_phrase_alike():
    encoder = PhraseLSTM(5, preset_settings("paper", {"size": 4}))
    tokens = np.array([[2, 0, 0], [4, 3, 2], [3, 0, 0], [2, 3, 0]])
    padded = np.array(encoder.padded(tokens))
    packed = tf.function(encoder.packed, input_signature=[tf.TensorSpec((None, None), tf.int64)])
    assert np.array(packed(tokens)) == pytest.approx(padded, abs=1e-6)
