"""Running a link model's ONNX graphs."""

from pathlib import Path

import numpy as np
import onnxruntime

from kbqa.formats import FolderFormat

LINKS_FORMAT = FolderFormat("link-model", 2, "kbqa links train")


class Graph:
    """Takes a list of arrays and gives one. Threads may share it."""

    def __init__(self, path: Path, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 3, threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise LINKS_FORMAT.damaged(path.parent, f"{path.name} cannot be read") from error
        self._names = [spec.name for spec in self._session.get_inputs()]

    def __call__(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(self._names, inputs, strict=True)))
