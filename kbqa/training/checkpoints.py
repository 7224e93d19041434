"""Checkpoints, from which a killed run goes on. They are of no use once it has finished."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.numpy import save_file

from kbqa.errors import KBQAError
from kbqa.folders import replacing


@dataclass
class RunState:
    epoch: int = 0  # those finished
    batch: int = 0  # those of the next one that are done
    seconds: float = 0.0  # spent on them
    loss_sum: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    mistakes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def best_epoch(self) -> int:
        """Counted from 1. The later of equal epochs has trained more."""
        return max(self.history, key=lambda e: (e["accuracy"], e["epoch"]))["epoch"]

    @property
    def epochs_without_gain(self) -> int:
        scores = [figures["accuracy"] for figures in self.history]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


class Checkpoints:
    """Kept in a folder beside the output, so that an earlier model there stays whole."""

    def __init__(self, out: Path, identity: dict[str, Any]) -> None:
        self.folder = out.resolve().with_name(f"{out.resolve().name}.checkpoint")
        self._identity = json.dumps(identity, sort_keys=True)

    def save(self, name: str, variables: Sequence[Any], state: RunState) -> None:
        arrays = {str(number): variable.numpy()[None] for number, variable in enumerate(variables)}
        with replacing(self._path(name)) as draft:
            save_file(
                arrays, draft, {"identity": self._identity, "state": json.dumps(asdict(state))}
            )

    def load(self, name: str, variables: Sequence[Any]) -> RunState | None:
        if not self._path(name).is_file():
            return None
        with safe_open(self._path(name), "numpy") as file:
            if file.metadata()["identity"] != self._identity:
                raise KBQAError(
                    f"The checkpoint in {self.folder} is of other data or settings. "
                    "Repeat the first command with --resume, or leave --resume out to start again."
                )
            for number, variable in enumerate(variables):
                variable.assign(file.get_tensor(str(number))[0])
            return RunState(**json.loads(file.metadata()["state"]))

    def remove(self) -> None:
        for name in ("last", "best"):
            self._path(name).unlink(missing_ok=True)
        if self.folder.is_dir() and all(f.suffix == ".part" for f in self.folder.iterdir()):
            shutil.rmtree(self.folder)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"
