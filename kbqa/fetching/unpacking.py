"""Unpacking that writes only plain files, and only inside the folder that it is given."""

import gzip
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import IO

from kbqa.fetching.catalogue import Download
from kbqa.fetching.transfer import CHUNK_BYTES, BadCopyError, Progress

# Text shrinks 3 to 20 times. Far more than that is a decompression bomb.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 16 * 2**20
_PLAIN_KINDS = (0, stat.S_IFREG, stat.S_IFDIR)  # a zip file from Windows records none


def unpack(
    source: Path, download: Download, folder: Path, unused: Collection[str], progress: Progress
) -> None:
    """An archive's one top folder is left out of the paths."""
    if download.packing == "kept":
        shutil.copyfile(source, folder / download.file_name)
        return
    try:
        with source.open("rb") as packed:
            copier = _Copier(packed, source.stat().st_size, download.file_name, progress)
            if download.packing == "zip":
                _extract_zip(packed, folder, unused, copier)
            elif download.packing == "tar.gz":
                _extract_tar(packed, folder, unused, copier)
            else:
                with gzip.GzipFile(fileobj=packed) as stream:
                    copier.copy(stream, folder / download.file_name.removesuffix(".gz"))
    except EOFError as error:
        raise BadCopyError("it is cut short") from error
    except (gzip.BadGzipFile, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        raise BadCopyError(f"it is not a whole {download.packing} file ({error})") from error
    if not any(path.is_file() and path.stat().st_size for path in folder.rglob("*")):
        raise BadCopyError("it is empty")
    _lift_top_folder(folder)


class _Copier:
    """Reports progress through the packed file, and holds the limit on what it expands to."""

    def __init__(self, packed: IO[bytes], size: int, name: str, progress: Progress) -> None:
        self._report = lambda: progress(f"Unpacking {name}", packed.tell(), size)
        self._allowance = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * size)

    def copy(self, stream: IO[bytes] | gzip.GzipFile, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            while chunk := stream.read(CHUNK_BYTES):
                self._allowance -= len(chunk)
                if self._allowance < 0:
                    raise BadCopyError(f"it expands to over {MAX_EXPANSION} times its size")
                file.write(chunk)
                self._report()


def _extract_tar(packed: IO[bytes], folder: Path, unused: Collection[str], copier: _Copier) -> None:
    with gzip.GzipFile(fileobj=packed) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            target = _target(member.name, member.isfile() or member.isdir(), folder, unused)
            if target and (content := tar.extractfile(member)):
                copier.copy(content, target)
        # gzip checks its CRC at the very end, which tar does not read.
        while stream.read(CHUNK_BYTES):
            pass


def _extract_zip(packed: IO[bytes], folder: Path, unused: Collection[str], copier: _Copier) -> None:
    try:
        with zipfile.ZipFile(packed) as archive:
            for member in archive.infolist():
                is_plain = stat.S_IFMT(member.external_attr >> 16) in _PLAIN_KINDS
                target = _target(member.filename, is_plain, folder, unused)
                if target and not member.is_dir():
                    with archive.open(member) as content:
                        copier.copy(content, target)
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise BadCopyError("it is encrypted, or packed by an unknown method") from error


def _target(name: str, is_plain: bool, folder: Path, unused: Collection[str]) -> Path | None:
    """Where an archive's member goes, if it is wanted."""
    # Windows' rules are the stricter: both slashes separate, and a drive is a root.
    path = PureWindowsPath(name)
    if path.anchor or any(part == ".." or ":" in part for part in path.parts):
        raise BadCopyError(f"it holds {name!r}, a path that leaves its folder")
    if not is_plain:
        raise BadCopyError(f"it holds {name!r}, which is a link or a device")
    is_wanted = path.name not in unused and not path.name.startswith("._")  # macOS metadata
    return folder.joinpath(*path.parts) if is_wanted and path.parts else None


def _lift_top_folder(folder: Path) -> None:
    top, *others = folder.iterdir()
    if top.is_dir() and not others:
        top = top.rename(folder / ".top")  # a file inside may have the top folder's name
        for path in list(top.iterdir()):
            path.rename(folder / path.name)
        top.rmdir()
