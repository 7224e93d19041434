import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from kbqa import KBQAError, commonsense

TUPLES = [
    ("hammer", "UsedFor", "drive nails"),
    ("hammer", "UsedFor", "break glass"),
    ("hammer", "AtLocation", "tool box"),
    ("spoon", "UsedFor", "eat soup"),
    ("spoon", "AtLocation", "kitchen"),
    ("pillow", "UsedFor", "sleep"),
    ("pillow", "AtLocation", "bed"),
    ("pillow", "smells of", "=soap"),
    ("personx apologises", "xIntent", "to make peace"),
    ("personx apologises", "xReact", "relieved"),
    ("personx wins", "xReact", "<b>proud</b>"),
    ("personx wins", "xIntent", "none"),
]
PHRASES = "is used for found at because they wanted and then feels"
WIDTH, DEPTH = 32, 2


@pytest.fixture(scope="session")
def tuples():
    return TUPLES


@pytest.fixture(scope="session")
def tuple_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("tuples") / "tuples.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in TUPLES), "utf-8")
    return path


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """A random GPT-2 in the hub's layout, whose tokens are whole words."""
    folder = tmp_path_factory.mktemp("tiny-gpt")
    words = sorted({word for row in TUPLES for cell in row for word in cell.split()})
    tokens = list(dict.fromkeys(["<end>", "<unk>", *words, *PHRASES.split()]))
    vocabulary = {token: number for number, token in enumerate(tokens)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
    }
    config = {
        "model_type": "gpt2",
        "architectures": ["GPT2LMHeadModel"],
        "n_layer": DEPTH,
        "n_head": 2,
        "n_embd": WIDTH,
        "n_positions": 128,
        "resid_pdrop": 0.0,
        "eos_token_id": 0,
        "vocab_size": len(tokens),
    }
    for name, content in (("tokenizer", tokenizer), ("config", config)):
        (folder / f"{name}.json").write_text(json.dumps(content))
    kernels = {
        "ln_1": (WIDTH,),
        "attn.c_attn": (WIDTH, 3 * WIDTH),
        "attn.c_proj": (WIDTH, WIDTH),
        "ln_2": (WIDTH,),
        "mlp.c_fc": (WIDTH, 4 * WIDTH),
        "mlp.c_proj": (4 * WIDTH, WIDTH),
    }
    layers = {f"h.{n}.{name}": shape for n in range(DEPTH) for name, shape in kernels.items()}
    rng = np.random.default_rng(0)
    weights = {
        "wte.weight": rng.normal(0, 0.4, (len(tokens), WIDTH)),
        "wpe.weight": rng.normal(0, 0.1, (128, WIDTH)),
    }
    for name, shape in (layers | {"ln_f": (WIDTH,)}).items():
        weights[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.1, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[-1])
    save_file({k: v.astype(np.float32) for k, v in weights.items()}, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def tiny_settings(tiny_base):
    pytest.importorskip("keras_hub", reason="the train extra is not installed")
    return {"base": str(tiny_base), "epochs": 12, "patience": 12, "learning_rate": 0.01}


@pytest.fixture(scope="session")
def tiny_model(tuple_file, tiny_settings):
    return commonsense.train(tuple_file, tuple_file.with_name("model"), settings=tiny_settings)


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "samples" / "commonsense-1"


@pytest.fixture(scope="session")
def bundled():
    model = commonsense.CommonsenseModel()
    try:
        model.generate("hammer", "UsedFor", top=1)
    except KBQAError as error:
        if "cannot be downloaded" not in str(error):
            raise
        pytest.skip("distilgpt2 cannot be downloaded")
    return model
