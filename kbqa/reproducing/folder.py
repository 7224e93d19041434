"""A reproduction's folder. Each stage leaves one whole file, so a file's presence means "done"."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.formats import FolderFormat

RUN_FORMAT = FolderFormat("reproduction", 1, "kbqa reproduce")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.setup: dict[str, Any] = RUN_FORMAT.read_manifest(path).get("setup", {})
        if not self.setup:
            raise RUN_FORMAT.damaged(path, "its set-up is not recorded")

    @classmethod
    def start(cls, path: Path, setup: dict[str, Any]) -> "RunFolder":
        """Make the folder, or open an earlier one if its variants are comparable with new ones."""
        RUN_FORMAT.check_replaceable(path)
        if not RUN_FORMAT.manifest_path(path).is_file():
            with replacing(path) as draft:
                draft.mkdir()
                RUN_FORMAT.write_manifest(draft, {"setup": setup})
        folder = cls(path)
        changed = [n for part in setup for n in differing(setup[part], folder.setup.get(part, {}))]
        if changed:
            raise KBQAError(
                f"{path} was started with other values of: {', '.join(changed)}. All variants must "
                "share one set-up. Repeat the first command, or give another --out."
            )
        return folder

    def variant(self, name: str) -> Path:
        return self.path / "variants" / name

    def finished(self) -> list[str]:
        return sorted(file.parent.name for file in self.path.glob("variants/*/relations.json"))

    def read(self, variant: str, stage: str) -> Any:
        """None where the stage has not finished."""
        file = self.variant(variant) / f"{stage}.json"
        try:
            return json.loads(file.read_text(encoding="utf-8")) if file.is_file() else None
        except ValueError as error:
            raise KBQAError(
                f"{file} is damaged. Delete it, and repeat the command that started the run."
            ) from error

    def write(self, variant: str, stage: str, content: Any) -> None:
        with replacing(self.variant(variant) / f"{stage}.json") as draft:
            draft.write_text(json.dumps(content) + "\n", encoding="utf-8")


def started_without_pools(path: Path) -> bool:
    """Such a run goes on as it began, though the pools have been fetched since."""
    is_started = RUN_FORMAT.manifest_path(path).is_file()
    return is_started and not RunFolder(path).setup.get("data", {}).get("train_pools")


def differing(values: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != others.get(name)}
