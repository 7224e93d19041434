"""The spellings of a date, each read as the stretch of time that it names."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple

from kbqa.english.words import fold

DAY_SECONDS = 86_400
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DECADE = re.compile(r"[12]\d\d0s")

_MONTH_STARTS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_DAYS_IN_400_YEARS = 146_097
_TIME = (
    r"(?:(?:T|,? | at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half_day>[ap]m)?)? ?(?:Z|UTC|GMT|(?P<zone>[-+]\d\d:?\d\d))?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAMED = rf"(?P<month>{MONTH})\.?"
_YEAR_LAST = re.compile(
    rf"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?{_YEAR}{_TIME}", re.I
)
_SPELLINGS = tuple(
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<year>[-+]?\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}",
        r"(?P<year>[-+]?\d{4})(?:[-/](?P<month>\d\d))?",
        rf"{_WEEKDAY}{_DAY}(?: of |\. |[- /])?{_NAMED}(?:, |[- /])?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAMED}[- ]{_DAY}(?:, ?|[- ]){_YEAR}{_TIME}",
        rf"{_NAMED}(?:, | of |[- /])(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_NAMED}(?:[- ]{_DAY})?",
        r"(?P<month>\d\d?)/(?P<year>\d{4})",
        rf"{_NAMED}(?:-| ?')(?P<year>\d\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"Q(?P<quarter>[1-4])[- ](?P<year>\d{4})",
        r"(?P<year>\d{4})[- ]?Q(?P<quarter>[1-4])",
    )
)
_WORDY_TIMESTAMP = re.compile(rf"{_WEEKDAY}{MONTH} +\d\d? [\d:]+ (?:UTC |GMT )?\d{{4}}", re.I)


class Period(NamedTuple):
    """POSIX seconds, from `start` up to but not including `end`."""

    start: float
    end: float


def parse_date(text: str, date_order: str | None) -> Period | None:
    """Without an order, a date such as 03/04/2020 that could be either of two gives None."""
    if match := _match_year_last(text):
        first, second = match["a"], match["b"]
        order = date_order or _only_order(match) or ("dmy" if int(first) == int(second) else None)
        if order is None:
            return None
        day, month = (first, second) if order == "dmy" else (second, first)
        return _period(match.groupdict() | {"day": day, "month": month})
    if DECADE.fullmatch(text):
        return years_period(int(text[:-1]), 10)
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            return _period(match.groupdict())
    return _wordy_timestamp(text) if _WORDY_TIMESTAMP.fullmatch(text) else None


def in_the_past(text: str, start: float) -> float:
    """The date's start, a century earlier if its year has two digits and it is yet to come."""
    if start <= datetime.now(UTC).timestamp() or re.search(r"\d{4}", text):
        return start
    moment = datetime.fromtimestamp(start, UTC)
    return moment.replace(year=moment.year - 100).timestamp()


def is_ambiguous(text: str) -> bool:
    readings = {parse_date(text, "dmy"), parse_date(text, "mdy")}
    return len(readings) == 2 and None not in readings


def evident_orders(texts: Iterable[str]) -> set[str]:
    """The orders that some text proves, as 25/12/2020 proves "dmy"."""
    matches = filter(None, map(_match_year_last, texts))
    return set(filter(None, map(_only_order, matches)))


def years_period(year: int, count: int = 1) -> Period:
    return Period(_midnight(year, 1), _midnight(year + count, 1))


def _match_year_last(text: str) -> re.Match[str] | None:
    match = _YEAR_LAST.fullmatch(text)
    is_version = match and match["mark"] == "." and len(match["year"]) == 2 and len(text) < 8
    return None if is_version else match


def _only_order(match: re.Match[str]) -> str | None:
    first, second = int(match["a"]), int(match["b"])
    if second <= 12 < first <= 31:
        return "dmy"
    return "mdy" if first <= 12 < second <= 31 else None


def _period(parts: dict[str, str]) -> Period | None:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX's strptime has it
    if quarter := parts.get("quarter"):
        return _months_period(year, 3 * int(quarter) - 2, 3)
    spelled = parts.get("month")
    if not spelled:
        return years_period(year)
    month = int(spelled) if spelled.isdigit() else _MONTH_STARTS.index(fold(spelled)[:3]) + 1
    try:
        if not parts.get("day"):
            return _months_period(year, month, 1)
        midnight = _midnight(year, month, int(parts["day"]))
    except ValueError:
        return None
    if not parts.get("hour"):
        return Period(midnight, midnight + DAY_SECONDS)
    moment = midnight + _seconds_since_midnight(parts)
    return Period(moment, moment + (1 if parts["second"] else 60))


def _seconds_since_midnight(parts: dict[str, str]) -> float:
    hour, minute = int(parts["hour"]), int(parts["minute"])
    if half_day := parts["half_day"]:
        hour = hour % 12 + 12 * (half_day.lower() == "pm")
    if zone := parts["zone"]:
        minute -= (int(zone[1:3]) * 60 + int(zone[-2:])) * (-1 if zone[0] == "-" else 1)
    return hour * 3600 + minute * 60 + float(parts["second"] or 0)


def _months_period(year: int, month: int, count: int) -> Period:
    later_years, later_month = divmod(month - 1 + count, 12)
    return Period(_midnight(year, month), _midnight(year + later_years, later_month + 1))


def _midnight(year: int, month: int, day: int = 1) -> float:
    # `date` has no years before 1, but the calendar repeats every 400 years.
    cycles, year_in_cycle = divmod(year - 1, 400)
    days = date(year_in_cycle + 1, month, day).toordinal() + cycles * _DAYS_IN_400_YEARS
    return float((days - _EPOCH_DAY) * DAY_SECONDS)


def _wordy_timestamp(text: str) -> Period | None:
    # dateutil is slow to import and slow for each value, so it gets only this rare spelling.
    from dateutil import parser

    try:
        moment: datetime = parser.parse(text, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    start = moment.replace(tzinfo=UTC).timestamp()
    return Period(start, start + 1)
