"""What a cell looks like. Only the guesses use this: a cell's text is never rewritten."""

import re
from collections.abc import Callable, Sequence

from kbqa.english.columns import PLACEHOLDERS
from kbqa.english.numbers import without_footnotes

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?:\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{4}}-\d\d"
    rf"|{_DAY}[ -]{_MONTH}(?:,?[ -]\d{{2,4}})?|{_MONTH},?[ -]{_DAY}(?:,? \d{{4}})?"
    rf"|{_MONTH},?[ -]\d{{4}}|q[1-4][ -]?\d{{4}}|\d{{4}}[ -]?q[1-4])"
    rf"(?:,?[ T](?:at )?\d{{1,2}}:\d\d.{{0,20}})?|\d{{1,2}}:\d\d(?::\d\d)?(?: ?[ap]m)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"[-+\u2212(]?(?:[$€£¥₹]|USD|EUR|GBP|CHF)?\s*[-\u2212(]?[.,]?\d[\d.,'\u2019\s]*"
    r"(?:[eE][-+]?\d+)?(?:[%$€£¥₹]|USD|EUR|GBP|CHF)?[)-]?(?: ?[$€£¥₹])?"
    r"|[$€£¥₹]\s*-\s*|-\s*[$€£¥₹]"
)
_MEASURE = re.compile(r"[-+$€£]?\d[\d.,]*\s?[a-zµ°][a-zA-Z/²³]{0,5}")
_CODE = re.compile(r"[A-Z]{1,5}|(?=\S*\d)[^\W_][\w./#-]{0,39}|[A-Z]{1,5}[ -][A-Z\d-]{0,8}\d\w*")
_LINK = re.compile(r"(?:[a-z]+://|www\.)\S+|[^\s@]+@[^\s@]+\.\w+")
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
LONGEST_NAME_WORDS = 14


def is_number(text: str) -> bool:
    return len(text) < 60 and _NUMBER.fullmatch(without_footnotes(text)) is not None


def is_date(text: str) -> bool:
    return _DATE.fullmatch(without_footnotes(text)) is not None


def is_placeholder(text: str) -> bool:
    """Whether the cell is blank, or only says that it has no value."""
    return text.lower() in PLACEHOLDERS


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def is_figure(text: str) -> bool:
    """A number, with or without a unit, or a date."""
    return is_number(text) or is_date(text) or _MEASURE.fullmatch(text) is not None


def is_code(text: str) -> bool:
    """Such as `NA`, `E-104` or `006518548X`, but not a plain number or a date."""
    return len(text) <= 40 and _CODE.fullmatch(text) is not None and not is_figure(text)


def is_link(text: str) -> bool:
    return len(text) < 2_000 and _LINK.fullmatch(text) is not None


def is_prose(text: str) -> bool:
    words = text.count(" ") + 1
    return words > LONGEST_NAME_WORDS or (words > 4 and text.endswith(".") and text[-4:].islower())


def is_wordy(text: str) -> bool:
    """Whether the text could be something's name."""
    return any(map(str.isalpha, text)) and not (is_prose(text) or is_figure(text) or is_link(text))


def share(test: Callable[[str], object], texts: Sequence[str]) -> float:
    return sum(1 for text in texts if test(text)) / len(texts) if texts else 0.0
