"""Frozen phrase vectors, from the encoder of a question-answering model."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from kbqa.links.graphs import Graph
from kbqa.links.phrases import stored, words_of
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.vocabulary import Vocabulary
from kbqa.progress import Progress
from kbqa.store.arrays import Floats

MAX_PIECES = 16
_PHRASES_AT_ONCE = 200


def copy_encoder(model: ModelFolder, folder: Path) -> None:
    """A link model keeps its own copy, since its weights fit no other release's encoder."""
    for name in ("tokenizer.json", "words.npy", "word_scales.npy"):
        shutil.copyfile(model.path / name, folder / f"encoder_{name}")
    graph = "views.onnx" if "views.onnx" in model.manifest["files"] else "patterns.onnx"
    shutil.copyfile(model.path / graph, folder / "encoder.onnx")


class PhraseEncoder:
    def __init__(self, folder: Path) -> None:
        self._vocabulary = Vocabulary(Tokenizer.from_file(folder / "encoder_tokenizer.json"), ())
        self._words = stored(folder, "encoder_words")
        self._scales = stored(folder, "encoder_word_scales")
        self._graph = Graph(folder / "encoder.onnx", threads=1)
        self.vector = lru_cache(maxsize=2000)(self._vector)

    def vectors(self, keys: Sequence[str], description: str, progress: Progress) -> Floats:
        """In half precision. The graph takes one phrase at a time, so each core gets a share."""

        def encode(start: int) -> Floats:
            part = keys[start : start + _PHRASES_AT_ONCE]
            return np.array(list(map(self._vector, part)), np.float16)

        starts = range(0, len(keys), _PHRASES_AT_ONCE)
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            parts = progress.track(pool.map(encode, starts), description, len(starts))
            return np.concatenate(list(parts))
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the rest

    def _vector(self, key: str) -> Floats:
        ids = self._vocabulary.pattern_ids(words_of(key)[:MAX_PIECES], MAX_PIECES)
        states = self._graph([(self._words[ids] * self._scales[ids][:, None])[None]])[0][0]
        return unit(states.mean(0))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
