"""Getting a published file's bytes, and making sure that they are the right ones."""

import hashlib
from collections.abc import Callable, Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from kbqa.fetching.catalogue import Download

# What is being done, the bytes done so far, and their total where it is known.
Progress = Callable[[str, int, int | None], None]

CHUNK_BYTES = 2**20
TIMEOUT_SECONDS = 60
MAX_DOWNLOAD_BYTES = 8 * 2**30


class BadCopyError(Exception):
    """Why this copy of a file will not do. Another copy may."""


def download_from(url: str, download: Download, target: Path, progress: Progress) -> None:
    with target.open("wb") as file:
        for chunk in _chunks(url, download, progress):
            file.write(chunk)


def _chunks(url: str, download: Download, progress: Progress) -> Iterator[bytes]:
    """A generator, so that a full disk in the caller is not blamed on the server."""
    limit = download.size or MAX_DOWNLOAD_BYTES
    received = 0
    try:
        request = Request(url, headers={"User-Agent": "kbqa"})
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            announced = response.length
            while chunk := response.read(CHUNK_BYTES):
                if not received:
                    _refuse_web_page(chunk)
                received += len(chunk)
                if received > limit:
                    raise BadCopyError(f"it is larger than {limit:,} bytes")
                progress(f"Downloading {download.file_name}", received, announced or download.size)
                yield chunk
    except (OSError, HTTPException) as error:
        raise BadCopyError(str(error) or type(error).__name__) from error
    if announced and received < announced:
        raise BadCopyError(f"it was cut short at {received:,} of {announced:,} bytes")


def verify(path: Path, download: Download, progress: Progress) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        _refuse_web_page(file.peek())
        if download.size not in (None, size):
            raise BadCopyError(f"it has {size:,} bytes instead of {download.size:,}")
        if download.checksum is None:
            return
        algorithm, expected = download.checksum
        if algorithm == "git-blob":
            digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
        else:
            digest = hashlib.new(algorithm, usedforsecurity=False)
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
            progress(f"Checking {download.file_name}", file.tell(), size)
    if digest.hexdigest() != expected:
        raise BadCopyError(f"its {algorithm} checksum is {digest.hexdigest()}, not {expected}")


def _refuse_web_page(start: bytes) -> None:
    # No file in the catalogue starts with a tag.
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise BadCopyError("it is a web page, not the data")
