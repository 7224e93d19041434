"""The examples of docs/reproduce.md, run as they are written."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, processors

from kbqa import KBQA
from kbqa.evaluation.question_files import read_questions

ROOT = Path(__file__).parents[2]


def test_gold_candidates(run, fetched, documented):
    report = json.loads(run(*documented("--candidates gold"), "--no-rerank", "--json").out)
    assert (report["accuracy"], report["entity_recall"]["linker"]["1"]) == (1, 1)


def test_yins_candidates(run, fetched, documented):
    """The gold subject comes second, behind its namesake, and the last line lacks it."""
    subjects = [question.subject for question in read_questions(fetched["test"])]
    namesakes = [subject.translate(str.maketrans("bf", "fb")) for subject in subjects]
    lines = [f"{s}\t{n} 0.9\t{s} 0.8\tm.none 0.7" for s, n in zip(subjects, namesakes, strict=True)]
    Path("yin-test.txt").write_text("\n".join([*lines[:-1], subjects[-1]]))
    report = json.loads(run(*documented("yin-test.txt"), "--json").out)
    recall = report["entity_recall"]
    assert (recall["linker"]["1"], recall["linker"]["5"]) == (0, round(11 / 12, 4))
    assert report["errors"] == {"not_linked": 1}


def test_another_linker(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = Path("docs/reproduce.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})


def write_bert(folder, size=32):
    """A one-layer BERT in the hub's layout. Gives its word vectors."""
    words = ["[PAD]", "[UNK]", "[MASK]", "[CLS]", "[SEP]", "who", "wrote", "book", "film", "author"]
    folder.mkdir()
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.post_processor = processors.TemplateProcessing(
        [{"ids": [3]}, {"seq": "A"}, {"ids": [4]}]
    )
    tokenizer.save(folder / "tokenizer.json")
    config = {
        "model_type": "bert",
        "vocab_size": len(words),
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "hidden_size": size,
        "intermediate_size": size,
        "max_position_embeddings": 512,
    }
    (folder / "config.json").write_text(json.dumps(config))
    rows = {"word": len(words), "position": 512, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, size) for name, n in rows.items()}
    layer = "encoder.layer.0."
    dense = [f"{layer}attention.self.{part}" for part in ("query", "key", "value")]
    dense += [f"{layer}{part}.dense" for part in ("attention.output", "intermediate", "output")]
    for name in (*dense, "pooler.dense"):
        shapes |= {f"{name}.weight": (size, size), f"{name}.bias": (size,)}
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        shapes |= {f"{name}.LayerNorm.{part}": (size,) for part in ("weight", "bias")}
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.3, shape).astype("f") for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    return weights["embeddings.word_embeddings.weight"]


@pytest.mark.usefixtures("untraced")
def test_another_encoder(run, fetched, documented):
    vectors = write_bert(Path("my-bert"))
    done = run(*documented("--encoder"), "--set", "invented_share=0")
    assert done.status == 0, done.err
    stored = np.load("my-model/words.npy") * np.load("my-model/word_scales.npy")[:, None]
    np.testing.assert_allclose(stored, vectors, atol=0.01)
    assert (
        len(set(KBQA.open(None, "my-model").score_relations("who wrote <e>", ["author", "film"])))
        == 2
    )
