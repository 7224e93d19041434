"""Unpacking that writes only plain files, and only inside the folder that it is given."""

import gzip
import shutil
import tarfile
import zlib
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import IO

from kbqa.fetching.catalogue import Download
from kbqa.fetching.transfer import CHUNK_BYTES, BadCopyError, Progress

# Text shrinks 3 to 20 times. Far more than that is a decompression bomb.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 16 * 2**20


def unpack(
    source: Path, download: Download, folder: Path, unused: Collection[str], progress: Progress
) -> None:
    """An archive's one top folder is left out of the paths."""
    if download.packing == "kept":
        shutil.copyfile(source, folder / download.file_name)
        return
    try:
        with source.open("rb") as packed, gzip.GzipFile(fileobj=packed) as stream:
            copier = _Copier(packed, source.stat().st_size, download.file_name, progress)
            if download.packing == "gz":
                copier.copy(stream, folder / download.file_name.removesuffix(".gz"))
            else:
                _extract(stream, folder, unused, copier)
    except EOFError as error:
        raise BadCopyError("it is cut short") from error
    except (gzip.BadGzipFile, zlib.error, tarfile.TarError) as error:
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


def _extract(stream: gzip.GzipFile, folder: Path, unused: Collection[str], copier: _Copier) -> None:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            # Windows' rules are the stricter: both slashes separate, and a drive is a root.
            path = PureWindowsPath(member.name)
            if path.anchor or any(part == ".." or ":" in part for part in path.parts):
                raise BadCopyError(f"it holds {member.name!r}, a path that leaves its folder")
            if not (member.isfile() or member.isdir()):
                raise BadCopyError(f"it holds {member.name!r}, which is a link or a device")
            is_wanted = path.name not in unused and not path.name.startswith("._")  # macOS metadata
            if is_wanted and (content := archive.extractfile(member)):
                copier.copy(content, folder.joinpath(*path.parts))
    # gzip checks its CRC at the very end, which tar does not read.
    while stream.read(CHUNK_BYTES):
        pass


def _lift_top_folder(folder: Path) -> None:
    top, *others = folder.iterdir()
    if top.is_dir() and not others:
        top = top.rename(folder / ".top")  # a file inside may have the top folder's name
        for path in list(top.iterdir()):
            path.rename(folder / path.name)
        top.rmdir()
