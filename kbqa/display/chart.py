"""Which chart suits a result, if any does, and the points that it shows."""

import datetime
import re
from typing import Literal, NamedTuple

from kbqa.display.figures import cell_texts, is_label
from kbqa.english.words import identifier_words
from kbqa.result import Cell, Column, Result

MAX_BARS = 25
MAX_LINES = 6
_LEAST_MOMENTS = 3
_PERIOD = re.compile(r"([0-9]{4})-(?:Q([1-4])|(0[1-9]|1[0-2]))")
_TIME_WORDS = {"year", "month", "quarter", "week", "day", "hour"}
_BLANK = "(blank)"


class Point(NamedTuple):
    label: str
    value: float
    text: str  # the value, with its unit
    moment: float = 0.0  # its place along a line


class Chart(NamedTuple):
    kind: Literal["bar", "line"]
    title: str
    unit: str
    series: dict[str, list[Point]]  # by name; a bar chart has one
    note: str = ""  # what was left out


def chart_of(result: Result) -> Chart | None:
    """It shows the first column of figures, against the columns that name the rows."""
    if result.source != "kb" or len(result.rows) < 2:
        return None
    columns, keys = result.columns, _keys(result)
    amounts = [n for n, c in enumerate(columns) if n not in keys and _is_amount(c, result)]
    if not keys or not amounts:
        return None
    amount = min(amounts, key=lambda place: not columns[place].asked)
    rows = [row for row in result.rows if isinstance(row[amount], int | float)]
    if len(rows) < 2:
        return None
    texts = cell_texts([row[amount] for row in rows], columns[amount])
    points = [
        Point(_label(row, keys), float(row[amount] or 0), text)
        for row, text in zip(rows, texts, strict=True)
    ]
    title = f"{columns[amount].name} by {' and '.join(columns[key].name for key in keys)}"
    lines = _lines(rows, points, keys, columns)
    if not lines and not (result.tree or {}).get("group") and len(points) > 4 * MAX_BARS:
        return None  # the first few rows of a long list show nothing of it
    series = lines or {"": points[:MAX_BARS]}
    drawn = sum(map(len, series.values()))
    note = f"Shows {drawn:,} of {result.total_rows:,} rows." * (drawn < result.total_rows)
    return Chart("line" if lines else "bar", title, columns[amount].unit, series, note)


def _keys(result: Result) -> list[int]:
    """The places of what the rows are grouped by, or else of the first column of names."""
    tree, columns = result.tree or {}, result.columns
    asked = [place for place, column in enumerate(columns) if column.asked]
    shown = zip(asked, tree.get("select", ()), strict=False)
    grouped = [place for place, value in shown if value in tree.get("group", ())]
    names = [place for place, column in enumerate(columns) if column.kind != "number"]
    times = [place for place, column in enumerate(columns) if _is_time(column)]
    return grouped or names[:1] or times[:1]


def _is_amount(column: Column, result: Result) -> bool:
    is_figure = bool((result.tree or {}).get("group")) or not is_label(column)
    return column.kind == "number" and is_figure


def _is_time(column: Column) -> bool:
    words = identifier_words(column.name).split()
    return not _TIME_WORDS.isdisjoint(words[:1] + words[-1:])


def _label(row: list[Cell], places: list[int]) -> str:
    return ", ".join(_BLANK if row[place] is None else str(row[place]) for place in places)


def _lines(
    rows: list[list[Cell]], points: list[Point], keys: list[int], columns: list[Column]
) -> dict[str, list[Point]]:
    """Empty unless one key is a time, at which each line has one value at most."""
    for time in keys:
        dated = [(row, p) for row, p in zip(rows, points, strict=True) if row[time] is not None]
        moments = [_moment(row[time], columns[time]) for row, _ in dated]
        if None in moments or len(set(moments)) < _LEAST_MOMENTS:
            continue
        lines: dict[str, dict[float, Point]] = {}
        for (row, point), moment in zip(dated, moments, strict=True):
            line = lines.setdefault(_label(row, [key for key in keys if key != time]), {})
            line[moment or 0.0] = point._replace(label=str(row[time]), moment=moment or 0.0)
        if len(lines) <= MAX_LINES and sum(map(len, lines.values())) == len(dated):
            return {name: [line[m] for m in sorted(line)] for name, line in lines.items()}
    return {}


def _moment(cell: Cell, column: Column) -> float | None:
    if not isinstance(cell, str):
        return cell if _is_time(column) else None
    if period := _PERIOD.fullmatch(cell):
        year, quarter, month = period.groups()
        return int(year) + ((int(quarter) - 1) / 4 if quarter else (int(month) - 1) / 12)
    try:
        moment = datetime.datetime.fromisoformat(cell).replace(tzinfo=None)
    except ValueError:
        return None
    days = (moment - datetime.datetime.min) / datetime.timedelta(days=1)
    return 1 + days / 365.2425 if "-" in cell else None
