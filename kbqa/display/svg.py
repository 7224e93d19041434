"""A chart as SVG. It has attributes and no styles, which a content security policy would bar."""

import math
import re
import unicodedata
from collections.abc import Iterator
from html import escape

from kbqa.display.chart import Chart, Point
from kbqa.display.figures import with_unit

WIDE, NARROW = 700, 320
_COLOURS = ("#17897d", "#d9822b", "#5b78d6", "#c2527f", "#7f9a2e", "#8a6bb8")
_INK, _QUIET, _GRID = "#1c2423", "#5c6664", "#e2e1da"
_LETTER = 7.2  # about the width of one, at the size of the labels
_MARGIN, _TOP, _BAR_STEP, _PLOT_HEIGHT, _LINE_HEIGHT = 8, 36, 30, 220, 20
_MOST_DOTS = 60
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def chart_svg(chart: Chart, width: int = WIDE) -> str:
    shapes, height = (_bars if chart.kind == "bar" else _lines)(chart, width)
    title = _fitted(chart.title, (width - 2 * _MARGIN) / 1.1)
    shapes.insert(0, _text(_MARGIN, 20, title, _INK, ' font-weight="600" font-size="14"'))
    if chart.note:
        height += _LINE_HEIGHT
        shapes.append(_text(_MARGIN, height - 8, chart.note, _QUIET))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" role="img" font-family="Inter, system-ui, sans-serif" font-size="13" '
        f'aria-label="{chart.kind.capitalize()} chart of {_safe(chart.title)}">'
        f'<rect class="paper" width="{width}" height="{height}" rx="6" fill="#fff"/>'
        f"{''.join(shapes)}</svg>"
    )


def _bars(chart: Chart, width: int) -> tuple[list[str], int]:
    (points,) = chart.series.values()
    left = _MARGIN + min(max(_width(point.label) for point in points), width * 0.36) + 10
    figures = min(max(_width(point.text) for point in points), width * 0.36)
    room = width - left - figures - 6 - _MARGIN
    low, high = min(0.0, *(p.value for p in points)), max(0.0, *(p.value for p in points))

    def across(value: float) -> float:
        return left + _share(value, low, high) * room

    shapes, bottom = [], _TOP + len(points) * _BAR_STEP
    for number, point in enumerate(points):
        top = _TOP + number * _BAR_STEP
        start, end = sorted((across(0), across(point.value)))
        shapes += [
            _text(left - 10, top + 19, _fitted(point.label, width * 0.36), _INK, _anchor("end")),
            f'<rect class="mark" x="{start:.1f}" y="{top + 4}" width="{end - start:.1f}" '
            f'height="{_BAR_STEP - 8}" rx="3" fill="{_COLOURS[0]}">{_tip(point)}</rect>',
            _text(end + 6, top + 19, _fitted(point.text, width * 0.36), _QUIET),
        ]
    return [_rule(across(0), _TOP, across(0), bottom), *shapes], bottom + _MARGIN


def _lines(chart: Chart, width: int) -> tuple[list[str], int]:
    points = sorted((p for line in chart.series.values() for p in line), key=lambda p: p.moment)
    ticks = _ticks(min(p.value for p in points), max(p.value for p in points), chart.unit)
    left = _MARGIN + min(max(map(_width, ticks.values())), width * 0.36) + 8
    right, bottom = width - _MARGIN - 6, _TOP + 8 + _PLOT_HEIGHT

    def across(point: Point) -> float:
        return left + _share(point.moment, points[0].moment, points[-1].moment) * (right - left)

    def down(value: float) -> float:
        return bottom - _share(value, min(ticks), max(ticks)) * _PLOT_HEIGHT

    shapes = []
    for value, text in ticks.items():
        shapes.append(_rule(left, down(value), right, down(value)))
        shapes.append(_text(left - 8, down(value) + 4, text, _QUIET, _anchor("end")))
    free = 0.0
    for point in points:
        half = _width(point.label) / 2
        middle = min(max(across(point), half), width - half - _MARGIN / 2)
        if middle - half >= free:
            shapes.append(_rule(across(point), bottom, across(point), bottom + 5))
            shapes.append(_text(middle, bottom + 20, point.label, _QUIET, _anchor("middle")))
            free = middle + half + 16
    for colour, (name, line) in zip(_COLOURS, chart.series.items(), strict=False):
        course = " ".join(f"{across(p):.1f},{down(p.value):.1f}" for p in line)
        shapes.append(
            f'<polyline points="{course}" fill="none" stroke="{colour}" stroke-width="2.25" '
            'stroke-linejoin="round"/>'
        )
        shapes += [
            f'<circle class="mark" cx="{across(p):.1f}" cy="{down(p.value):.1f}" r="3.5" '
            f'fill="{colour}">{_tip(p, name)}</circle>'
            for p in (line if len(line) <= _MOST_DOTS else ())
        ]
    height = bottom + 30
    for colour, (name, x, row) in zip(_COLOURS, _legend(chart, width), strict=False):
        y = bottom + 44 + row * _LINE_HEIGHT
        shapes.append(f'<circle cx="{x + 5:.1f}" cy="{y - 4}" r="5" fill="{colour}"/>')
        shapes.append(_text(x + 16, y, name, _INK))
        height = y + 10
    return shapes, height


def _legend(chart: Chart, width: int) -> Iterator[tuple[str, float, int]]:
    x, row = float(_MARGIN), 0
    for name in chart.series if any(chart.series) else ():
        name = _fitted(name, width - 40)
        if x + 16 + _width(name) > width:
            x, row = _MARGIN, row + 1
        yield name, x, row
        x += _width(name) + 32


def _ticks(low: float, high: float, unit: str) -> dict[float, str]:
    """Round values that span the range. They start from 0 unless that would flatten the line."""
    low = 0.0 if 0 < low <= high / 2 else low
    rough = max(high / 4 - low / 4 or abs(high) / 4 or 1.0, abs(high) * 1e-12, 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next((m * power for m in (1, 2, 5) if m * power >= rough), 10 * power)
    decimals = max(0, -math.floor(math.log10(step)))
    values = (n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1))
    form = f",.{decimals}f" if 1e-6 <= step < 1e12 else ".3g"
    return {v: with_unit(f"{v:{form}}", unit) for v in values if math.isfinite(v)}


def _share(value: float, low: float, high: float) -> float:
    """Halved, so that no difference overflows."""
    return (value / 2 - low / 2) / (high / 2 - low / 2 or 1.0)


def _width(text: str) -> float:
    return _LETTER * sum(1.8 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text[:200])


def _fitted(text: str, room: float) -> str:
    if _width(text) <= room:
        return text
    text = text[: int(room / _LETTER)]
    while text and _width(f"{text}…") > room:
        text = text[:-1]
    return f"{text}…"


def _safe(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _anchor(place: str) -> str:
    return f' text-anchor="{place}"'


def _text(x: float, y: float, text: str, colour: str, more: str = "") -> str:
    look = "ink" if colour == _INK else "faint"
    return (
        f'<text class="{look}" x="{x:.1f}" y="{y:.1f}" fill="{colour}"{more}>{_safe(text)}</text>'
    )


def _rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path class="rule" d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{_GRID}"/>'


def _tip(point: Point, series: str = "") -> str:
    name = f"{series}, {point.label}" if series else point.label
    return f"<title>{_safe(name[:200])}: {_safe(point.text)}</title>"
