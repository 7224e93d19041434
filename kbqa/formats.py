"""The manifest that gives each stored folder its kind and its format version."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError


@dataclass(frozen=True)
class FolderFormat:
    kind: str
    version: int
    made_by: str  # the command that writes such a folder

    def manifest_path(self, folder: Path) -> Path:
        return folder / f"{self.kind}.json"

    def write_manifest(self, folder: Path, content: dict[str, Any]) -> None:
        """Call this last: it records each file's size, so that a cut copy is noticed."""
        path = self.manifest_path(folder)
        sizes = {
            f.name: f.stat().st_size for f in sorted(folder.iterdir()) if f != path and f.is_file()
        }
        manifest = {"format": f"kbqa-{self.kind}", "version": self.version, "files": sizes}
        path.write_text(json.dumps(manifest | content, indent=1) + "\n", encoding="utf-8")

    def read_manifest(self, folder: Path) -> dict[str, Any]:
        path = self.manifest_path(folder)
        if not path.is_file():
            cause = f"it has no {path.name}" if folder.is_dir() else "there is no such folder"
            raise KBQAError(
                f"{folder} is not a kbqa {self.kind}: {cause}. Make one with `{self.made_by}`."
            )
        try:
            manifest = json.loads(path.read_text(encoding="utf-8"))
            if manifest["version"] > self.version:
                raise KBQAError(
                    f"{folder} has {self.kind} format {manifest['version']}, from a newer kbqa; "
                    f"this one reads up to {self.version}. Upgrade kbqa."
                )
            for name, size in manifest["files"].items():
                if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                    raise self.damaged(folder, f"{name} is missing or truncated")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self.damaged(folder, f"{path.name} cannot be read") from error
        return manifest

    def damaged(self, folder: Path, cause: str) -> KBQAError:
        return KBQAError(
            f"The {self.kind} {folder} is damaged: {cause}. "
            f"Copy it again, or rebuild it with `{self.made_by}`."
        )

    def check_replaceable(self, folder: Path) -> None:
        """Refuse to write over anything but an empty folder or an earlier one of this kind."""
        if not folder.exists() or self.manifest_path(folder).is_file():
            return
        if not folder.is_dir() or any(folder.iterdir()):
            raise KBQAError(
                f"{folder} exists and is not a kbqa {self.kind}, so it is left alone. "
                "Name a new or empty folder."
            )
