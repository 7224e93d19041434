import numpy as np
import pytest
from tokenizers import Tokenizer, models, processors

from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import MODEL_FORMAT, ModelFolder
from kbqa.mhmn.network.export import export_network
from kbqa.mhmn.network.mhmn import MHMN
from kbqa.mhmn.network.settings import load_settings
from kbqa.mhmn.training.batches import Batcher
from kbqa.mhmn.training.examples import Example
from kbqa.mhmn.training.starting import start_from_model
from kbqa.mhmn.views import freebase_step, plain_step
from kbqa.mhmn.vocabulary import Vocabulary

BORN, BOSS = freebase_step("people.person.place_of_birth"), plain_step("boss", inverse=True)
SHORT = Example(("where", "was", "<e>", "born"), [(BORN,)], [(BOSS,)])
LONG = Example(
    ("who", "was", "the", "boss", "of", "the", "boss", "of", "<e>"),
    [(BOSS, BOSS, BORN)],
    [(BOSS,), (BORN, BOSS)],
)
WORDY = Example(
    ("who", "was", "<e>"), [(plain_step("person who was the boss of place"),)], [(BORN,)]
)
SMALL = {"size": 8, "attention_size": 6, "hidden_size": 7, "quantize": False}
VARIANTS = {
    "paper": ("paper", {}),
    "pooled, one view": ("paper", {"matching": "pooled", "views": 1}),
    "attentive, concatenated": ("paper", {"matching": "attentive", "merge": "concatenation"}),
    "transfer": ("transfer", {}),
}


@pytest.fixture(scope="module", params=VARIANTS)
def started(request):
    preset, overrides = VARIANTS[request.param]
    words = ["[PAD]", "[UNK]", "[MASK]", "where", "who", "was", "born", "boss", "place", "person"]
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    if preset == "transfer":  # a BERT's texts have an opening token, which matching skips
        tokenizer.post_processor = processors.TemplateProcessing(
            [{"ids": [0]}, {"seq": "A"}, {"ids": [0]}]
        )
    vocabulary = Vocabulary(tokenizer, [BORN.freebase_key])
    shape = {"word_size": 12, "heads": 2, "inner_size": 16, "depth": 2}
    network = MHMN(load_settings(preset, SMALL | overrides), vocabulary, shape)
    rng = np.random.default_rng(0)
    for weight in network.weights:  # none stays at zero; and fp16 keeps these exactly
        weight.assign(rng.normal(0, 0.3, weight.shape).astype("float16"))
    return network, vocabulary


def scores(network, vocabulary, examples):
    batcher = Batcher(network, vocabulary)
    batcher.encode_views(examples)
    return np.array(network(batcher.arrays(examples))["scores"])


def test_padding_and_batch_order_change_no_score(started):
    alone = scores(*started, [SHORT])[0]
    assert abs(alone[0] - alone[1]) > 1e-4
    np.testing.assert_allclose(scores(*started, [SHORT, LONG])[0, :2], alone, atol=1e-5)
    np.testing.assert_allclose(scores(*started, [LONG, SHORT])[1, :2], alone, atol=1e-5)


def test_the_export_and_a_reload_give_the_same_scores(started, tmp_path):
    network, vocabulary = started
    expected = scores(*started, [LONG])[0]
    MODEL_FORMAT.write_manifest(tmp_path, export_network(network, vocabulary, tmp_path))
    model = ModelFolder(tmp_path)
    encoded, paths = Matcher(model).encode(LONG.pattern), [*LONG.gold, *LONG.wrong]
    encoded.score(paths)
    np.testing.assert_allclose(
        [encoded.scores[path].relation for path in paths], expected, atol=1e-4
    )
    encoded, paths = Matcher(model).encode(WORDY.pattern), [*WORDY.gold, *WORDY.wrong]
    encoded.score(paths)  # a view that is longer than its pattern
    np.testing.assert_allclose(
        [encoded.scores[path].relation for path in paths], scores(*started, [WORDY])[0], atol=1e-4
    )
    reloaded = start_from_model(network.settings, ["a.new.relation"], model)
    np.testing.assert_allclose(scores(*reloaded, [LONG])[0], expected, atol=1e-5)
