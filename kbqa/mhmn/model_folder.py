"""An exported model's files, opened when they are first needed."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from kbqa.folders import resource
from kbqa.formats import FolderFormat
from kbqa.mhmn.vocabulary import Vocabulary
from kbqa.networks import Networks
from kbqa.store.arrays import Floats, Ints
from kbqa.store.mapping import open_array

MODEL_FORMAT = FolderFormat("model", 1, "kbqa train")


class ModelFolder:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or resource("model")
        self.is_bundled = path is None
        self.name = "bundled" if path is None else path.resolve().name
        self.manifest = MODEL_FORMAT.read_manifest(self.path)
        try:
            tokenizer = Tokenizer.from_file(self.path / "tokenizer.json")
            self.vocabulary = Vocabulary(tokenizer, self.manifest["remembered"])
            self._words = open_array(self.path / "words.npy")
            self._word_scales = np.load(self.path / "word_scales.npy")
        except (OSError, ValueError, KeyError) as error:
            raise MODEL_FORMAT.damaged(self.path, "its vocabulary cannot be read") from error
        self.word_count = len(self._words)
        self._networks = Networks(self.path, MODEL_FORMAT, ("patterns", "views"))

    def word_vectors(self, ids: Ints | list[int]) -> Floats:
        return self._words[ids] * self._word_scales[ids][:, None]

    def run(self, network: str, *inputs: np.ndarray) -> list[np.ndarray]:
        is_shared = network == "views" and "views.onnx" not in self.manifest["files"]
        return self._networks.run("patterns" if is_shared else network, *inputs)
