"""The spellings of a number: separators, signs, currencies, multipliers, units and durations."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪₦₫฿₱"
CURRENCY_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|KES"
SCALE_WORDS = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}

_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, **SCALE_WORDS}
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_AMOUNT = re.compile(
    rf"""(?:~|≈|c\.|ca\.|about|approx\.?)?\s?(?P<sign>[-+])?\s?
    (?P<currency>[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|{CURRENCY_CODES}|Rs\.?|kr\.?)?\s?(?P<late_sign>-)?
    (?P<digits>[0-9]+(?:[.,' ][0-9]+)*|[.,][0-9]+)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?
    (?:(?P<scale>[kKMB]|\s?(?i:mn|bn|{"|".join(SCALE_WORDS)}))\b)?
    \s?(?P<unit>Q[0-9]{{2,}}  # a Wikidata unit that has no label
        |(?:sq\.?\ |fl\ |per\ )?(?:[^\W\d_]|[%°/{CURRENCY_SIGNS}]){{1,14}}[23]?\.?)?
    (?P<last_sign>-)?""",
    re.VERBOSE,
)
# Groups of two are Indian: 12,34,567.
_WITH_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:[,' ]\d{2,3})*[,' ]\d{3}|\d*)(?:\.\d+)?")
_WITH_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?")
DIGITS = re.compile(r"[.,]?[0-9]+(?:[.,' ][0-9]+)*")
_FROM_POINT = str.maketrans("", "", ",' ")
_FROM_COMMA = str.maketrans(",", ".", ".' ")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ")
_FOOTNOTES = re.compile(r"(?<=\S)(?: ?(?:[*†‡§]|\[[\w ]{1,20}\])){1,6}$|^[*†‡](?=\d)")
_SIGN = rf"(?:[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|{CURRENCY_CODES})"
# An accountant's minus is a pair of brackets, and Excel sets the currency outside them.
_BRACKETED = re.compile(rf"({_SIGN}?) ?\( ?([^()]+?) ?\) ?({_SIGN}?|%)")
_ACCOUNTING_ZERO = re.compile(rf"({_SIGN}) ?[-\u2013\u2014]|[-\u2013\u2014] ?({_SIGN})")
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?(?:\s?([ap])\.?m\.?)?", re.I)
_HOURS_AND_MINUTES = re.compile(
    r"(?:PT)?(?:(\d{1,6}) ?h[a-z]*,? ?)?(?:(\d{1,6}) ?m[a-z]*,? ?)?(?:(\d{1,6}) ?s[a-z]*)?", re.I
)
_SAME_UNIT = {
    **{"usd": "$", "us$": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£"},
    **{"percent": "%", "per cent": "%", "st": "th", "nd": "th", "rd": "th"},
}
# Each table gives the sizes of units that one column may mix.
_UNIT_SIZES: tuple[dict[str, float], ...] = (
    {"mg": 1e-3, "g": 1, "gram": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mile": 1609.344},
    {"ml": 1e-3, "cl": 0.01, "l": 1, "litre": 1, "liter": 1},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
    | {"h": 3600, "hr": 3600, "hour": 3600, "day": 86400, "week": 604800}
    | {"month": 2629800, "yr": 31557600, "year": 31557600},
)


class Amount(NamedTuple):
    number: float
    unit: str = ""


def parse_amount(text: str, decimal_comma: bool = False) -> Amount | None:
    if not decimal_comma and _PLAIN.fullmatch(text):
        return Amount(float(text))
    text = without_footnotes(" ".join(text.split()))
    if ":" in text:
        clock = _clock(text.removeprefix("-"))
        return Amount(-clock.number) if clock and text.startswith("-") else clock
    if zero := _ACCOUNTING_ZERO.fullmatch(text):
        return Amount(0.0, _unit_key(zero[1] or zero[2]))
    text = text if text.isascii() else text.translate(_TYPOGRAPHY)
    in_brackets = _BRACKETED.fullmatch(text)
    match = _AMOUNT.fullmatch("".join(in_brackets.groups()) if in_brackets else text)
    if match is None:
        return _hours_and_minutes(text)
    sign, currency, late_sign, digits, exponent, scale, unit, last_sign = match.groups("")
    if not (_WITH_COMMA if decimal_comma else _WITH_POINT).fullmatch(digits):
        return None
    if currency and unit == "m":  # "£5m" is millions, "5m" is metres
        scale, unit = "m", ""
    number = float(plain_digits(digits, decimal_comma) + exponent)
    if scale:
        number = round(number * _SCALES[scale.strip().lower()], 6)
    if not math.isfinite(number):
        return None
    negative = in_brackets or "-" in (sign, late_sign, last_sign)
    return Amount(-number if negative else number, _unit_key(currency or unit))


def plain_digits(digits: str, decimal_comma: bool) -> str:
    """`1234.5` for `1,234.5`."""
    return digits.translate(_FROM_COMMA if decimal_comma else _FROM_POINT)


def without_footnotes(text: str) -> str:
    """`900` for `900*` and `900[1]`."""
    is_marked = text.endswith(("*", "†", "‡", "§", "]")) or text.startswith(("*", "†", "‡"))
    return _FOOTNOTES.sub("", text) if is_marked else text


def is_accounting(texts: Iterable[str]) -> bool:
    """Whether the texts show a spreadsheet's accounting format, in which a lone dash is 0."""
    marked = (" ".join(text.split()) for text in texts if "(" in text or "-" in text)
    return any(
        (_BRACKETED.fullmatch(text) or _ACCOUNTING_ZERO.fullmatch(text))
        and (parse_amount(text) or parse_amount(text, True))
        for text in marked
    )


def uses_decimal_comma(texts: Iterable[str]) -> bool:
    """Whether more texts need a decimal comma than a point. `1,234` alone is read as in English."""
    return decimal_comma_votes(texts) > 0


def decimal_comma_votes(texts: Iterable[str]) -> int:
    """How many more texts need a decimal comma than a point."""
    votes = 0
    for text in texts:
        if ("," in text or "." in text) and (digits := DIGITS.search(text)):
            votes += bool(_WITH_COMMA.fullmatch(digits[0])) - bool(_WITH_POINT.fullmatch(digits[0]))
    return votes


def conversion_factor(unit: str, wanted: str) -> float | None:
    """What turns a number in `unit` into one in `wanted`. A bare number fits any unit."""
    if unit in ("", wanted):
        return 1.0
    for sizes in _UNIT_SIZES:
        if unit in sizes and wanted in sizes:
            return sizes[unit] / sizes[wanted]
    return None


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(rf"\w*[{CURRENCY_SIGNS}]|{CURRENCY_CODES}", unit, re.I))


def _unit_key(unit: str) -> str:
    unit = unit.lower().rstrip(".")
    singular = unit.removesuffix("s") if len(unit) > 2 else unit
    return _SAME_UNIT.get(singular, singular)


def _clock(text: str) -> Amount | None:
    """`3:45` is 225 and `1:02:03` is 3723: a count of the last field's unit."""
    match = _CLOCK.fullmatch(text)
    if match is None:
        return None
    first, second, third, fraction, half_day = match.groups()
    leading = int(first) % 12 + 12 * (half_day.lower() == "p") if half_day else int(first)
    count = leading * 60 + int(second)
    return Amount((count * 60 + int(third) if third else count) + float(fraction or 0))


def _hours_and_minutes(text: str) -> Amount | None:
    match = _HOURS_AND_MINUTES.fullmatch(text)
    if match is None or not any(match.groups()):
        return None
    hours, minutes, seconds = map(int, match.groups("0"))
    return Amount(hours * 60 + minutes + seconds / 60, "min")
