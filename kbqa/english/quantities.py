"""The numbers and dates that a question names."""

import re
from typing import NamedTuple

from kbqa.english.columns import PLAUSIBLE_YEARS, ambiguous_date_message
from kbqa.english.dates import MONTH, is_ambiguous, parse_date, years_period
from kbqa.english.numbers import CURRENCY_SIGNS, SCALE_WORDS, parse_amount
from kbqa.english.words import fold

_UNDER_TWENTY = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORD_VALUES = {
    **{word: value for value, word in enumerate(_UNDER_TWENTY.split("|"))},
    **{word: 20 + 10 * place for place, word in enumerate(_TENS.split("|"))},
    **{"a": 1, "half": -0.5},  # "half a" adds up to a half
}
_ORDINALS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth"
_COUNTING_WORDS = {word: value for value, word in enumerate(_ORDINALS.split("|"), 1)}
_COUNTING_WORDS |= {"once": 1, "single": 1, "twice": 2, "thrice": 3}
_MULTIPLIERS = {"dozen": 12, "hundred": 100}
_SCALE = rf"(?:{'|'.join(SCALE_WORDS)})"
_BELOW_100 = rf"(?:(?:{_TENS})(?:[- ](?:{_UNDER_TWENTY}))?|{_UNDER_TWENTY})\b"
_BELOW_1000 = rf"{_BELOW_100}(?: dozen| hundred(?: (?:and )?{_BELOW_100}(?! hundred))?)?"
_FIRST_GROUP = rf"(?:{_BELOW_1000}|(?:half )?a (?:dozen|hundred)|(?:half )?a(?= {_SCALE}))"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_QUANTITY = re.compile(
    rf"""(?<!\w)(?<!\d[.,])(?:
      (?P<date>
          \d{{4}}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?
        | \d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)
        | {_DAY}(?:[ ]of[ ]|[- ]){MONTH}\.?,?[- ]\d{{4}} | \d\d?-{MONTH}-\d\d
        | {MONTH}\.?[ ]{_DAY},?[ ]\d{{4}} | {MONTH}\.?(?:,|[ ]of)?[ ]\d{{4}}
        | \d{{4}}-(?:0\d|1[012]) | (?:0?\d|1[012])/\d{{4}}
        | Q[1-4][- ]\d{{4}} | \d{{4}}[- ]Q[1-4])
    | (?P<decade>(?:1\d|20)\d0|[2-9]0)['\u2019]?s
    | (?P<before_era>\d{{1,6}})[ ]?BCE?
    | (?P<clock>\d+:\d\d(?::\d\d)?(?:[ ]?[ap]m)?)
    | (?P<words>(?-x:{_FIRST_GROUP}(?: {_SCALE}(?: {_BELOW_1000})?)*))
    )(?!\w)
    | (?<!\w)(?<!\d[.,])(?<![^\W\d]-)(?P<digits>
        [-\u2212]?(?:[{CURRENCY_SIGNS}][ ]?)?(?:\d+(?:[.,]\d+)*|\.\d+)
        (?:(?:[ ]?(?:{_SCALE}|bn|mn)|k|(?-i:[MB]))\b|%)?)(?P<unit>[^\W\d_]{{1,6}}\b)?(?!\w)""",
    re.VERBOSE | re.IGNORECASE,
)


class Quantity(NamedTuple):
    """A span of the question. `dates` is a half-open interval in POSIX seconds."""

    start: int
    end: int
    number: float | None = None
    dates: tuple[float, float] | None = None
    problem: str | None = None


def find_quantities(question: str, date_order: str | None = None) -> list[Quantity]:
    """In order, and never overlapping. A plausible year is both a number and a date."""
    found = (_quantity(match, date_order) for match in _QUANTITY.finditer(question))
    return [quantity for quantity in found if quantity is not None]


def counting_word(word: str) -> int | None:
    """The number in "third" or "twice", which are no quantities elsewhere."""
    return _COUNTING_WORDS.get(word)


def _quantity(match: re.Match[str], date_order: str | None) -> Quantity | None:
    start, end = match.span()
    if text := match["date"]:
        if dates := parse_date(text, date_order) or parse_date(text, None):
            return Quantity(start, end, dates=dates)
        if is_ambiguous(text):
            return Quantity(start, end, problem=ambiguous_date_message(text))
        return None
    if text := match["decade"]:
        year = int(text) + (1900 if len(text) == 2 else 0)
        is_century = year % 100 == 0 and year < 2000
        return Quantity(start, end, dates=years_period(year, 100 if is_century else 10))
    if text := match["before_era"]:
        return Quantity(start, end, -float(text), years_period(-int(text)))
    if text := match["words"]:
        return Quantity(start, end, _spelled_number(text))
    amount = parse_amount(match[0]) or parse_amount(match[0], decimal_comma=True)
    if amount is None:
        return None
    is_year = len(match[0]) == 4 and match[0].isdigit() and int(match[0]) in PLAUSIBLE_YEARS
    return Quantity(start, end, amount.number, years_period(int(match[0])) if is_year else None)


def _spelled_number(text: str) -> float:
    total = group = 0.0
    for word in re.split("[- ]", fold(text)):
        if word in SCALE_WORDS:
            total, group = total + group * SCALE_WORDS[word], 0.0
        else:
            group = group * _MULTIPLIERS.get(word, 1) + _WORD_VALUES.get(word, 0)
    return total + group
