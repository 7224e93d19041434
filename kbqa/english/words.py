"""Words, as names, questions and training examples are all split into them."""

import re
import unicodedata
from typing import NamedTuple

PLACEHOLDER = "<e>"

# A combining mark belongs to its letter; "C++" and "C#" are not "C".
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963])+(?:\+\+|#(?!\w))?|&")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?!\w))?|&")
_KEY_BYTES = re.sub(rb"[^a-z0-9\n]", b" ", bytes(range(256)).lower())
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Letters that Unicode does not decompose into a base and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}  # noqa: RUF001
)


class Word(NamedTuple):
    """A folded word, and where it stands in the text as typed."""

    text: str
    start: int
    end: int


def fold(text: str) -> str:
    """Remove case and accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(c for c in letters if not unicodedata.combining(c)).translate(_PLAIN_LETTERS)


def split_words(text: str) -> list[Word]:
    found = (
        Word(fold(match[0]).replace(" ", "").replace("&", "and"), *match.span())
        for match in _WORD.finditer(text)
    )
    return [word for word in found if word.text]


def name_key(name: str) -> str:
    """The spelling under which a name is indexed and looked up."""
    if name.isascii():
        return " ".join(_ASCII_WORD.findall(name.lower())).replace("&", "and")
    return " ".join(word.text for word in split_words(name))


def name_keys(names: list[str]) -> list[str]:
    """`name_key` of each. Those of plain ASCII are spelled at once."""
    whole = "\n".join(names)
    if whole.count("\n") != len(names) - 1:
        return list(map(name_key, names))
    lines = f"\n{whole}\n".encode("ascii", "replace").translate(_KEY_BYTES)
    while b"  " in lines:
        lines = lines.replace(b"  ", b" ")
    keys = lines.replace(b" \n", b"\n").replace(b"\n ", b"\n")[1:-1].decode().split("\n")
    if not whole.isascii() or any(sign in whole for sign in ("&", "++", "#")):
        for at, name in enumerate(names):
            if not name.isascii() or "&" in name or "++" in name or "#" in name:
                keys[at] = name_key(name)
    return keys


def identifier_words(identifier: str) -> str:
    """Spell `birthPlace`, `birth_place` or `Birth Place` as "birth place"."""
    spaced = _CAMEL_JOINT.sub(" ", identifier).replace("%", " percent ").replace("#", " number ")
    return name_key(spaced)
