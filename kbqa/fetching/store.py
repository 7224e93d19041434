"""The fetched data sets on disk. A data set's folder is there whole, or not at all."""

from collections.abc import Callable
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.fetching.catalogue import BUNDLES, DATA_SETS, NAMES, ROLES, SAMPLE, Download
from kbqa.folders import data_folder, resource


def fetch(
    name: str,
    archive: Path | None = None,
    progress: Callable[[str, int, int | None], None] | None = None,
) -> Path:
    """Return the data set's folder, fetching it unless it is there. For a bundle, its first set's.

    `archive` is a published file that the user has, or a folder of them. `progress` is called
    with what is being done, the bytes done and their total.
    """
    # Answering looks for fetched files too, and should not wait for the HTTP modules to load.
    from kbqa.fetching.installing import install

    if name not in NAMES:
        raise KBQAError(f"{name!r} is not a data set. Use {', '.join(NAMES)}.")
    if name == SAMPLE:
        return resource("freebase", "sample")
    parts = BUNDLES.get(name, (name,))
    downloads = [download for part in parts for download in DATA_SETS[part].downloads]
    own_copies = _own_copies(Path(archive), downloads) if archive else {}
    for part in parts:
        is_given = any(download in own_copies for download in DATA_SETS[part].downloads)
        if is_given or not is_fetched(part):
            install(DATA_SETS[part], _folder(part), own_copies, progress or (lambda *_: None))
    return _folder(parts[0])


def fetched_file(role: str) -> Path:
    """The file for one of the catalogue's `ROLES`, such as "fb2m", "test" or "test-pools"."""
    name_to_fetch, data_set, file = ROLES[role]
    path = _folder(data_set) / file
    if not path.is_file():
        raise KBQAError(f"{path.name} has not been downloaded. Run `kbqa fetch {name_to_fetch}`.")
    return path


def fetched_folder(name: str) -> Path:
    if not is_fetched(name):
        raise KBQAError(f"{name} has not been downloaded. Run `kbqa fetch {name}`.")
    return _folder(name)


def is_fetched(name: str) -> bool:
    """Whether the data set's folder is there, with its files."""
    folder = _folder(name)
    has_files = all((folder / file).is_file() for file in DATA_SETS[name].files)
    return folder.is_dir() and any(folder.iterdir()) and has_files


def _folder(name: str) -> Path:
    return data_folder() / "datasets" / name


def _own_copies(archive: Path, downloads: list[Download]) -> dict[Download, Path]:
    if not archive.exists():
        raise KBQAError(f"{archive}: no such file. Check the path given to --archive.")
    if archive.is_dir():
        copies = {d: archive / d.file_name for d in downloads if (archive / d.file_name).is_file()}
    else:
        copies = {
            d: archive for d in downloads if len(downloads) == 1 or d.file_name == archive.name
        }
    if not copies:
        names = ", ".join(download.file_name for download in downloads)
        raise KBQAError(
            f"{archive} is not a file of this data set, nor a folder that holds one. "
            f"Give a file under its published name: {names}."
        )
    return copies
