"""An exported model's files, opened when they are first needed."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from kbqa.folders import resource
from kbqa.formats import FolderFormat
from kbqa.mhmn.vocabulary import Vocabulary
from kbqa.store.arrays import Floats, Ints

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
            self._words = np.asarray(np.load(self.path / "words.npy", mmap_mode="r"))
            self._word_scales = np.load(self.path / "word_scales.npy")
        except (OSError, ValueError, KeyError) as error:
            raise MODEL_FORMAT.damaged(self.path, "its vocabulary cannot be read") from error
        self._sessions: dict[str, tuple[Any, list[str]]] = {}
        self._opening = threading.Lock()

    def word_vectors(self, ids: Ints | list[int]) -> Floats:
        return self._words[ids] * self._word_scales[ids][:, None]

    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """The graphs' inputs are named in order, and one that a graph does not use is dropped."""
        session, names = self._sessions.get(graph) or self._open(graph)
        feed = {name: inputs[int(name[-1]) if name[-1].isdigit() else 0] for name in names}
        return session.run(None, feed)

    def _open(self, graph: str) -> tuple[Any, list[str]]:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Only an encoder has enough work to repay a second thread.
        options.intra_op_num_threads = _encoder_threads() if graph in ("patterns", "views") else 1
        options.add_session_config_entry("session.force_spinning_stop", "1")
        shared = graph == "views" and "views.onnx" not in self.manifest["files"]
        file = self.path / f"{'patterns' if shared else graph}.onnx"
        with self._opening:
            if graph not in self._sessions:
                try:
                    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
                except Exception as error:  # ONNX Runtime's errors share no narrower base
                    raise MODEL_FORMAT.damaged(self.path, f"{file.name} cannot be read") from error
                self._sessions[graph] = session, [spec.name for spec in session.get_inputs()]
        return self._sessions[graph]


def _encoder_threads() -> int:
    """Ray, like users who run a process for each core, sets OMP_NUM_THREADS to 1."""
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else min(2, os.cpu_count() or 1)
