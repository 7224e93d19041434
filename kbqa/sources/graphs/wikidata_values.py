"""Wikidata's times and quantities as plain text. KGTK spells them nearly the same way."""

import re

from kbqa.sources.graphs.vocabulary import wikidata_labels

MONTH_PRECISION, DAY_PRECISION = 10, 11

_TIME = re.compile(r"([-+]?)0*(\d+)-(\d\d)-(\d\d)(?:T(.*))?")


def time_text(time: str, precision: int | None) -> str:
    """Only as exact as it is known: `1952`, `1952-03` or `1952-03-11`."""
    match = _TIME.fullmatch(time)
    if match is None:
        return time
    sign, year, month, day, clock = match.groups("")
    year = sign.strip("+") + year.zfill(4)
    if precision is None:
        precision = DAY_PRECISION + bool(clock.strip("0:Z"))
    if precision < MONTH_PRECISION or month == "00":
        return year
    if precision == MONTH_PRECISION or day == "00":
        return f"{year}-{month}"
    return f"{year}-{month}-{day}" + (f"T{clock}" if precision > DAY_PRECISION and clock else "")


def quantity_text(amount: str, unit: str) -> str:
    """`1.96 m`. A unit that is not a common one is left out, as its id would say nothing."""
    symbol = wikidata_labels().get(unit, "") if re.fullmatch(r"Q\d+", unit) else unit
    return f"{amount.removeprefix('+')} {symbol}".strip()
