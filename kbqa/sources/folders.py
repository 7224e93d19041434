"""The files that a folder stands for."""

import re
from collections.abc import Iterable
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import format_suffix, plain_path

_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".psv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"}
    | {".json", ".jsonl", ".ndjson", ".geojson", ".sqlite", ".sqlite3", ".db", ".kgtk"}
    | {".nt", ".ttl", ".n3", ".nq", ".trig", ".rdf", ".owl", ".jsonld"}
)
_NOT_DATA = frozenset({"readme", "license", "licence", "notice", "changelog", "thumbs"})
_HIDDEN = (".", "~$")  # Excel writes ~$name.xlsx while a workbook is open


def source_files(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the data files directly in it."""
    return [file for path in paths for file in (_data_files(path) if path.is_dir() else [path])]


def passed_over(paths: Iterable[Path]) -> list[str]:
    """The names of what else the folders hold."""
    folders = filter(Path.is_dir, paths)
    return [path.name for folder in folders for path in _entries(folder) if not _is_data(path)]


def _data_files(folder: Path) -> list[Path]:
    files = list(filter(_is_data, _entries(folder)))
    if not files:
        raise KBQAError(
            f"{folder} is not a kbqa index, and holds no data file such as a CSV. "
            "Name a file, or the folder that the files are directly in."
        )
    return files


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted((p for p in folder.iterdir() if not p.name.startswith(_HIDDEN)), key=_order)
    except OSError as error:
        raise KBQAError(f"{folder} cannot be read: {error.strerror}.") from error


def _order(path: Path) -> str:
    """`week2` comes before `week10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)


def _is_data(path: Path) -> bool:
    is_named_so = (
        format_suffix(path) in _SUFFIXES and plain_path(path).stem.lower() not in _NOT_DATA
    )
    return is_named_so and path.is_file()
