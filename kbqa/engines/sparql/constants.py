"""Numbers and moments in SPARQL, and the arithmetic of the calendar."""

import math

import numpy as np

from kbqa.engines.engine import QueryError

_FIRST_MOMENT, _LAST_MOMENT = -9e12, 9e12  # in seconds
_WEEKDAYS = ("Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "Monday")
_PARTS = {
    "year": "YEAR({0})",
    "quarter": 'CONCAT(STR(YEAR({0})), "-Q", STR(xsd:integer(FLOOR((MONTH({0}) + 2) / 3))))',
    "month": "SUBSTR(STR({0}), 1, 7)",
    "day": "SUBSTR(STR({0}), 1, 10)",
    "hour": "HOURS({0})",
    "month of year": "MONTH({0})",
    "quarter of year": "FLOOR((MONTH({0}) + 2) / 3)",
}


def number(value: float) -> str:
    """A decimal where that is short, since decimals add up exactly."""
    if not math.isfinite(value):
        raise QueryError(f"The query holds {value}, which is no number.")
    text = repr(float(value)).removesuffix(".0")
    return text + "e0" * (len(text) > 17 and "e" not in text)


def moment(seconds: float) -> str:
    milliseconds = round(1000 * min(max(seconds, _FIRST_MOMENT), _LAST_MOMENT))
    text = str(np.datetime64(milliseconds, "ms")).removesuffix(".000")
    year, rest = text[1:].split("-", 1)
    whole = int(text[0] + year)
    return f'"{"-" * (whole < 0)}{abs(whole):04d}-{rest}Z"^^xsd:dateTime'


def day_number(date: str) -> str:
    """Day 1 is 1 March of the year 0. A year that starts in March ends with its leap day."""
    is_early = f"MONTH({date}) < 3"
    year = f"(YEAR({date}) - IF({is_early}, 1, 0))"
    leaps = f"((FLOOR({year} / 4) - FLOOR({year} / 100)) + FLOOR({year} / 400))"
    months = f"FLOOR((153 * (MONTH({date}) + IF({is_early}, 9, -3)) + 2) / 5)"
    return f"(365 * {year} + {leaps} + {months} + DAY({date}))"


def weekday(day: str) -> str:
    """The name, for a day's number."""
    names = "".join(name.ljust(9) for name in _WEEKDAYS)
    start = f"xsd:integer(9 * ({day} - 7 * FLOOR({day} / 7))) + 1"
    return f'REPLACE(SUBSTR("{names}", {start}, 9), " ", "")'


def date_part(part: str, date: str) -> str:
    """Any but the weekday."""
    return _PARTS[part].format(date)
