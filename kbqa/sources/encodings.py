"""The encodings in which Excel and Windows save text."""

import math
from pathlib import Path

from kbqa.sources.files import open_binary
from kbqa.sources.formats import BINARY_STARTS

# One accent may be anywhere, so a file is judged whole. A larger one is taken to be UTF-8.
MAX_DETECTED_BYTES = 64 * 2**20
_NAMES = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


def detect_encoding(path: Path) -> str | None:
    """The encoding of a text file that is not UTF-8, if it is one of the other two."""
    from charset_normalizer import from_bytes

    if not path.is_file():  # a pipe can be read only once
        return None
    with open_binary(path) as file:
        content = file.read(MAX_DETECTED_BYTES)
    if len(content) == MAX_DETECTED_BYTES or content.startswith(BINARY_STARTS):
        return None
    if content.isascii() and b"\0" not in content:
        return None
    # The library's ranking is for prose, and takes some tables in UTF-8 for Windows-1252.
    matches = from_bytes(content, cp_isolation=list(_NAMES), threshold=math.inf)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    best = next((name for name in _NAMES if name in fitting), None)
    return None if best == "utf_8" else best


def encoding_notice(encoding: str) -> str:
    return f"Read as {_NAMES[encoding]} text. If its letters look wrong, give --encoding."
