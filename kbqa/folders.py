"""Where kbqa keeps things, and how it replaces them without losing the old ones."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be built again."""
    return Path(os.environ.get("KBQA_CACHE") or platformdirs.user_cache_dir("kbqa"))


def data_folder() -> Path:
    """For downloads and corrections, which must outlive a cleared cache."""
    return Path(os.environ.get("KBQA_DATA") or platformdirs.user_data_dir("kbqa"))


def resource(*parts: str) -> Path:
    return Path(str(resources.files("kbqa_resources").joinpath(*parts)))


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`; the file or folder written there replaces it on success."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    earlier = draft.with_suffix(".old")
    try:
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(earlier)
        draft.replace(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        for leftover in (draft, earlier):
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            else:
                leftover.unlink(missing_ok=True)
