"""A commonsense model's folder: an adapter that names its base, or a whole GPT."""

import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from kbqa.commonsense.base import (
    CONFIG,
    FOLDER_VARIABLE,
    TOKENIZER,
    WEIGHTS,
    BaseModel,
    OpenBase,
    Weights,
    fingerprint,
)
from kbqa.commonsense.gpt import GPT
from kbqa.commonsense.prompts import Prompts
from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.formats import FolderFormat

COMMONSENSE_FORMAT = FolderFormat("commonsense-model", 1, "kbqa commonsense train")
_ADAPTER = "adapter.safetensors"


class TrainedModel:
    """The weights are read when they are first needed."""

    def __init__(self, path: Path, open_base: OpenBase) -> None:
        self.path, self._open_base = path, open_base
        manifest = COMMONSENSE_FORMAT.read_manifest(path)
        try:
            self.phrases: dict[str, str] = dict(manifest["relations"])
            self.counts: dict[str, int] = dict(manifest["counts"])
            self.length_penalty = float(manifest["length_penalty"])
            self.training: dict[str, Any] = manifest["training"]
            self.learned_relations: bool = manifest["learned_relations"]
            self.base_name, self.base_fingerprint = manifest["base"], manifest["base_fingerprint"]
        except (ValueError, KeyError, TypeError) as error:
            raise COMMONSENSE_FORMAT.damaged(path, "its manifest is incomplete") from error

    @cached_property
    def base(self) -> BaseModel:
        if self.base_name is None:
            return BaseModel(self.path)
        base = self._open_base(os.environ.get(FOLDER_VARIABLE) or self.base_name)
        if fingerprint(base.weights) != self.base_fingerprint:
            raise KBQAError(
                f"The adapter {self.path.name} was trained on {self.base_name}, and {base.folder} "
                f"has other weights. Set {FOLDER_VARIABLE} to a copy of the right model."
            )
        return base

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self.base, self.phrases, self.learned_relations)

    @cached_property
    def adapter(self) -> Weights:
        """Empty for a whole GPT."""
        try:
            adapter = {} if self.base_name is None else load_file(self.path / _ADAPTER)
        except SafetensorError as error:
            raise COMMONSENSE_FORMAT.damaged(self.path, f"{_ADAPTER} cannot be read") from error
        return {name: value.astype(np.float32) for name, value in adapter.items()}

    @cached_property
    def gpt(self) -> GPT:
        return GPT({**self.base.weights, **self.adapter}, self.base.heads)


def write_model(
    out: Path, base: BaseModel, base_name: str | None, trained: Weights, content: dict[str, Any]
) -> None:
    """Without `base_name`, `trained` is the whole GPT, and the folder can itself be a base."""
    with replacing(out) as draft:
        draft.mkdir()
        if base_name is None:
            for name in (CONFIG, TOKENIZER):
                shutil.copyfile(base.folder / name, draft / name)
            (draft / WEIGHTS).write_bytes(save(dict(trained)))
        else:
            halved = {name: value.astype(np.float16) for name, value in trained.items()}
            (draft / _ADAPTER).write_bytes(save(halved))  # save_file would hide it from other users
        origin = {"base": base_name, "base_fingerprint": base_name and fingerprint(base.weights)}
        COMMONSENSE_FORMAT.write_manifest(draft, origin | content)
