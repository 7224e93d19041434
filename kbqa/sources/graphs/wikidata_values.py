"""Wikidata's times and quantities as plain text. KGTK spells them nearly the same way."""

import re

from kbqa.sources.graphs.vocabulary import wikidata_labels

DECADE_PRECISION, MONTH_PRECISION, DAY_PRECISION = 8, 10, 11
_SPANS = {7: (100, "century"), 6: (1000, "millennium")}

_NO_UNIT = "Q199"  # the number 1
_TIME = re.compile(r"([-+]?)0*(\d+)-(\d\d)-(\d\d)(?:T(.*))?")


def time_text(time: str, precision: int | None) -> str:
    """Only as exact as it is known: `20th century`, `1950s`, `1952`, `1952-03` or `1952-03-11`."""
    match = _TIME.fullmatch(time)
    if match is None:
        return time
    sign, year, month, day, clock = match.groups("")
    era = " BC" if sign == "-" else ""
    if precision == DECADE_PRECISION:
        return f"{int(year) // 10 * 10}s{era}"
    if precision in _SPANS:
        years, name = _SPANS[precision]
        return f"{_ordinal(max(1, -(-int(year) // years)))} {name}{era}"
    year = sign.strip("+") + year.zfill(4)
    if precision is None:
        precision = DAY_PRECISION + bool(clock.strip("0:Z"))
    if precision < MONTH_PRECISION or month == "00":
        return year
    if precision == MONTH_PRECISION or day == "00":
        return f"{year}-{month}"
    return f"{year}-{month}-{day}" + (f"T{clock}" if precision > DAY_PRECISION and clock else "")


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def quantity_text(amount: str, unit: str) -> str:
    """`1.96 m`. A rarer unit keeps its id, so that it is not added to another."""
    symbol = "" if unit == _NO_UNIT else wikidata_labels().get(unit, unit)
    return f"{amount.removeprefix('+')} {symbol}".strip()
