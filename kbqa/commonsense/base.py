"""The pretrained GPT: finding it, downloading it once, and reading its files."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from kbqa.errors import KBQAError
from kbqa.progress import Progress
from kbqa.store.arrays import Floats

CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
FOLDER_VARIABLE = "KBQA_BASE_MODEL"
# The presets' bases. A later commit on the hub could change the weights or the tokens.
REVISIONS = {
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
}

Weights = Mapping[str, Floats]  # under the names that GPT-2's files use


class BaseModel:
    """A GPT-2 folder in the Hugging Face layout."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise self._unusable(f"it has no {missing[0]}")
        try:
            config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
            if config["model_type"] != "gpt2":
                raise self._unusable(f"it is a {config['model_type']} model")
            self.heads: int = config["n_head"]
            self.end: int = config["eos_token_id"]
            self.vocabulary_size: int = config["vocab_size"]
            self.positions: int = config["n_positions"]
            tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        except (ValueError, KeyError, TypeError) as error:
            raise self._unusable(f"{CONFIG} or {TOKENIZER} cannot be read") from error
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()

    @cached_property
    def weights(self) -> Weights:
        weights = {}
        try:
            with safe_open(self.folder / WEIGHTS, "numpy") as file:
                for name in file.keys():  # noqa: SIM118
                    if not name.endswith((".attn.bias", ".attn.masked_bias", "lm_head.weight")):
                        value = file.get_tensor(name).astype(np.float32, copy=False)
                        weights[name.removeprefix("transformer.")] = value
        except (SafetensorError, TypeError) as error:
            raise self._unusable(f"{WEIGHTS} cannot be read") from error
        if "wpe.weight" not in weights:
            raise self._unusable(f"{WEIGHTS} holds other weights than GPT-2's")
        return weights

    def _unusable(self, cause: str) -> KBQAError:
        return KBQAError(
            f"{self.folder} cannot be the base model: {cause}. "
            f"Give a GPT-2 folder with {', '.join(FILES)}."
        )


OpenBase = Callable[[str], BaseModel]  # takes a hub name or a folder


def base_opener(progress: Progress) -> OpenBase:
    """What it opens twice is read once."""
    return cache(lambda name: BaseModel(find_base(name, progress)))


def fingerprint(weights: Weights) -> str:
    """Tells an adapter's own base from another, without reading all of it."""
    starts = (weights[name].ravel()[:1000].tobytes() for name in sorted(weights))
    return hashlib.sha256(b"".join(starts)).hexdigest()[:16]


def find_base(name: str, progress: Progress) -> Path:
    """`name` is a folder, or a model on the Hugging Face hub."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise KBQAError(
            f"The base model {name} is not a folder. If it has moved, set {FOLDER_VARIABLE}."
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = REVISIONS.get(name)
    try:
        cached = [try_to_load_from_cache(name, file, revision=revision) for file in FILES]
        if not all(isinstance(path, str) for path in cached):
            progress.note(f"Downloading the base model {name}. This happens once.")
            cached = [hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
        raise KBQAError(
            f"The base model {name} cannot be downloaded ({type(error).__name__}). Check the name "
            f"and the connection. Offline, put its {', '.join(FILES)} in a folder, and name that "
            f"in {FOLDER_VARIABLE} or, for training, with --base."
        ) from error
    return Path(str(cached[-1])).parent
