"""Filling a data set's folder, from the user's copies or from the first address that works."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kbqa.errors import KBQAError
from kbqa.fetching.catalogue import DataSet, Download
from kbqa.fetching.transfer import BadCopyError, Progress, download_from, verify
from kbqa.fetching.unpacking import unpack
from kbqa.folders import replacing


def install(
    data_set: DataSet, folder: Path, own_copies: Mapping[Download, Path], progress: Progress
) -> None:
    try:
        with _scratch_beside(folder) as scratch:
            whole = _emptied(scratch / "whole")
            for download in data_set.downloads:
                files = _obtain(download, own_copies.get(download), data_set, scratch, progress)
                for path in list(files.iterdir()):
                    path.rename(whole / path.name)
            if missing := [file for file in data_set.files if not (whole / file).is_file()]:
                raise KBQAError(
                    f"The archive of {folder.name} lacks {missing[0]}. Give the official one "
                    "with --archive."
                )
            with replacing(folder) as draft:
                whole.rename(draft)
    except Timeout as error:
        raise KBQAError(f"Another kbqa is fetching {folder.name}. Wait for it to end.") from error
    except OSError as error:
        raise KBQAError(
            f"{error.filename or folder}: {error.strerror or error}. Check its permissions and the "
            "free space, or set KBQA_DATA to another folder."
        ) from error


@contextmanager
def _scratch_beside(folder: Path) -> Iterator[Path]:
    """Always the same path, so that gigabytes left by a killed run are cleared by the next."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock"), timeout=0):
        scratch = _emptied(folder.with_name(f".{folder.name}.scratch"))
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _obtain(
    download: Download, own_copy: Path | None, data_set: DataSet, scratch: Path, progress: Progress
) -> Path:
    """Returns a folder of the unpacked files."""
    if not (own_copy or download.urls):
        raise KBQAError(
            f"kbqa has no address for {download.file_name}. Download it from {download.page} "
            "and give it with --archive."
        )
    failures = []
    for source in [own_copy] if own_copy else download.urls:
        path = own_copy or scratch / "download"
        files = _emptied(scratch / "files")
        try:
            if isinstance(source, str):
                download_from(source, download, path, progress)
            verify(path, download, progress)
            unpack(path, download, files, data_set.unused, progress)
        except BadCopyError as error:
            failures.append(f"  {source}: {error}")
        else:
            return files
    if not own_copy:
        remedy = "Try again later, or get the file another way and give it with --archive."
    elif download.urls:
        remedy = "Download it again, or leave out --archive."
    else:
        remedy = f"Download it again from {download.page}."
    raise KBQAError("\n".join([f"Found no good copy of {download.file_name}.", *failures, remedy]))


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
