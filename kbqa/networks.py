"""A folder's exported networks, each opened in ONNX Runtime when it is first needed."""

import os
import threading
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from kbqa.deadline import check_time, off_the_clock
from kbqa.formats import FolderFormat


class Networks:
    """Only the `encoders` have enough work to repay a second thread."""

    def __init__(self, folder: Path, kind: FolderFormat, encoders: Container[str]) -> None:
        self._folder, self._kind, self._encoders = folder, kind, encoders
        self._opened: dict[str, tuple[Any, list[str]]] = {}
        self._opening = threading.Lock()

    def run(self, name: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """A network's inputs are named in order, and one that it does not use is dropped."""
        check_time()
        network, names = self._opened.get(name) or self._open(name)
        feed = {name: inputs[int(name[-1]) if name[-1].isdigit() else 0] for name in names}
        return network.run(None, feed)

    @off_the_clock()
    def _open(self, name: str) -> tuple[Any, list[str]]:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = _encoder_threads() if name in self._encoders else 1
        options.add_session_config_entry("session.force_spinning_stop", "1")
        file = self._folder / f"{name}.onnx"
        with self._opening:
            if name not in self._opened:
                try:
                    network = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
                except Exception as error:  # ONNX Runtime's errors share no narrower base
                    raise self._kind.damaged(self._folder, f"{file.name} cannot be read") from error
                self._opened[name] = network, [spec.name for spec in network.get_inputs()]
        return self._opened[name]


def _encoder_threads() -> int:
    """Ray, like users who run a process for each core, sets OMP_NUM_THREADS to 1."""
    if os.environ.get("OMP_NUM_THREADS") == "1":
        return 1
    # Two threads on one core wait for each other, and a container may be given only one.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(2, cores or 1)
