"""Opening a file, compressed or not, so that whatever goes wrong names the file and the cause."""

import bz2
import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from kbqa.errors import KBQAError
from kbqa.sources.limits import MAX_FILE_BYTES
from kbqa.sources.options import ReadOptions

COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bz2", ".bzip2")
HEAD_CHARACTERS = 64 * 1024
# Real data shrinks 5 to 50 times. Far more than that is a decompression bomb.
MAX_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 8 * 2**20

_GZIP_START = b"\x1f\x8b"
_BZIP2_START = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")
_WIDE_TEXT = re.compile(r"(?:[^\0]\0{1,3}){3}")


def plain_path(path: Path) -> Path:
    """The path without its compression suffix: `a.csv` for `a.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path


def format_suffix(path: Path) -> str:
    """`.csv` for `a.CSV` and for `a.csv.gz`."""
    return plain_path(path).suffix.lower()


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed. Errors met while the caller reads are translated too."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            start = file.peek(10)
            if start.startswith(_GZIP_START):
                yield _limited(stack.enter_context(gzip.GzipFile(fileobj=file)), path)
            elif _BZIP2_START.match(start):
                yield _limited(stack.enter_context(bz2.BZ2File(file)), path)
            else:
                yield file
    except FileNotFoundError as error:
        raise KBQAError(f"{path}: no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise KBQAError(f"{path} is a folder. Name the files in it.") from error
    except EOFError as error:
        raise KBQAError(
            f"{path.name}: the compressed file is cut short. Download or compress it again."
        ) from error
    except (OSError, zlib.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise KBQAError(f"{path} cannot be read: {error.strerror}.") from error
        raise KBQAError(
            f"{path.name}: the compressed data is damaged ({error}). Download or compress it again."
        ) from error


@contextmanager
def open_text(path: Path, options: ReadOptions, newline: str | None = None) -> Iterator[TextIO]:
    """The file's text, without a byte-order mark. Line ends become "\\n" unless `newline` is ""."""
    with open_binary(path) as binary:
        try:
            yield io.TextIOWrapper(binary, encoding=_codec(options.encoding), newline=newline)
        except UnicodeError as error:
            raise encoding_error(path, options) from error


def read_head(path: Path, options: ReadOptions) -> str:
    """The start of the text, from which a format is recognised."""
    with open_text(path, options) as text:
        head = text.read(HEAD_CHARACTERS)
    # UTF-16 without a byte-order mark decodes as UTF-8, with a NUL beside each letter.
    # A lone NUL is no such sign: RDF allows it in a literal.
    if _WIDE_TEXT.search(head):
        raise encoding_error(path, options)
    return head


def encoding_error(path: Path, options: ReadOptions) -> KBQAError:
    return KBQAError(
        f"{path.name} is not {options.encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
        "encoding, such as --encoding cp1252 or --encoding utf-16."
    )


def _codec(encoding: str | None) -> str:
    try:
        name = codecs.lookup(encoding or "utf-8").name
        "a".encode(name)  # refuses codecs such as "hex" that are not for text
    except (LookupError, UnicodeError) as error:
        raise KBQAError(
            f"--encoding {encoding}: no such encoding. Try utf-8, cp1252, latin-1 or utf-16."
        ) from error
    return "utf-8-sig" if name == "utf-8" else name


def _limited(stream: io.BufferedIOBase, path: Path) -> IO[bytes]:
    return io.BufferedReader(_LimitedStream(stream, path), buffer_size=2**16)


class _LimitedStream(io.RawIOBase):
    """Decompressed bytes, up to the limit for a file of this size."""

    def __init__(self, stream: io.BufferedIOBase, path: Path) -> None:
        self._stream = stream
        self._path = path
        in_proportion = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size)
        self._limit = min(MAX_FILE_BYTES, in_proportion)
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._count += count
        if self._count > self._limit:
            raise KBQAError(
                f"{self._path.name} expands to over {self._limit // 2**20:,} MB, the limit for a "
                "compressed file of its size. If you trust it, decompress it first."
            )
        return count
