"""The names of months, quarters and weekdays."""

import re

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH_NUMBERS = {
    form: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for form in (name, name[:3], name[:4])
}
_QUARTER = re.compile(
    r"q([1-4])|([1-4])(?:st|nd|rd|th) quarter|(first|second|third|fourth) quarter"
)


def month_number(word: str) -> int | None:
    return _MONTH_NUMBERS.get(word)


def quarter_number(words: str) -> int | None:
    match = _QUARTER.match(words)
    if match is None:
        return None
    return int(match[1] or match[2] or 1 + ("first", "second", "third", "fourth").index(match[3]))


def weekdays(word: str) -> tuple[str, ...]:
    """The days that "Mondays" or "weekend" stands for."""
    word = word.removesuffix("s")
    spans = {"weekend": _WEEKDAYS[5:], "weekday": _WEEKDAYS[:5]}
    return spans.get(word) or tuple(day for day in _WEEKDAYS if day.lower() == word)
