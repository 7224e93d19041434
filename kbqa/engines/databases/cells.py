"""SQL that reads a server's column as the catalog does: as text, a number, a date or a flag."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from kbqa.catalog.cells import Cells
from kbqa.catalog.schema import Kind
from kbqa.sources.databases.reflection import StoredColumn
from kbqa.sources.databases.statements import Values
from kbqa.sources.quoting import quoted

Typing = Callable[[str, Values], str]  # from SQL for the cell's text to SQL for its value

_MOST_SPELLINGS = 100
_DIGITS = "([0-9]{1,20}|[0-9]{1,3}(,[0-9]{3}){1,6})?([.][0-9]{0,18})?"
_AFFIXES = re.compile(r"-?([^0-9.,\[\]\\^-]*)[0-9.,]+([^0-9.,\[\]\\^-]*)")
_NOT_OF_A_NUMBER = "[^0-9.-]"
_PLAIN_TIME = re.compile(r"(?!0000)\d{4}-(?!00)\d\d-(?!00)\d\d( [\d:]+)?")
_FIELDS = {"%Y": "[0-9]{4}", "%B": "[A-Z][a-z]{2,8}", "%b": "[A-Z][a-z]{2}"}
_FIELDS |= dict.fromkeys(("%m", "%d", "%H", "%M", "%S"), "[0-9]{1,2}")
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y%m%d"]
_DAYS += ["%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"]
_LAYOUTS = [day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S")]
_LAYOUTS += ["%B %Y", "%b %Y", "%Y-%m", "%Y"]


@dataclass(frozen=True)
class Reader:
    """`typing` is None where the server's own type is the value."""

    column: StoredColumn
    is_padded: bool = False
    typing: Typing | None = None
    has_odd_times: bool = False  # such as "infinity" or 0000-00-00, which Python has no date for

    @property
    def is_typed(self) -> bool:
        return self.typing is None and self.column.storage in ("number", "single", "time")

    def bare(self, alias: str) -> str:
        return f"{alias}.{quoted(self.column.name)}"

    def text(self, alias: str) -> str:
        text = f"_text({self.bare(alias)})"
        if self.column.storage not in ("text", "other"):
            return text
        if self.is_padded:  # TRIM would leave line breaks and tabs
            text = rf"_without({text}, '^\s+|\s+$')"
        return f"nullif({text}, '')"

    def value(self, alias: str, values: Values) -> str:
        bare = self.bare(alias)
        if self.typing:
            return self.typing(self.text(alias), values)
        if self.has_odd_times:
            return (
                f"CASE WHEN {bare} BETWEEN DATE '0001-01-01' AND DATE '9999-12-31' THEN {bare} END"
            )
        if self.column.storage == "boolean":
            return f"CASE WHEN {bare} THEN 1 WHEN NOT {bare} THEN 0 END"
        if self.column.storage == "single":  # widened, 22.7 would become 22.700001
            return f"CAST(_text({bare}) AS DOUBLE)"
        return bare if self.is_typed else self.text(alias)


def reader_of(column: StoredColumn, cells: Cells, is_padded: bool) -> tuple[Reader, Kind]:
    """With the kind that the server can read it as. The cells are the sample's."""
    own: dict[str, Kind] = {"boolean": "flag", "time": "date", "number": "number"}
    declared = own.get("number" if column.storage == "single" else column.storage)
    if cells.kind == "link" or (declared, cells.kind) == ("number", "flag"):
        return Reader(column, is_padded), cells.kind
    if cells.numbers is not None and not cells.problem and declared in (None, "number"):
        read = dict(zip(cells.texts, cells.numbers.tolist(), strict=True))
        finders = {"date": _dates} if declared else {"date": _dates, "flag": _flags}
        find = finders.get(cells.kind, None if declared else _amounts)
        if typing := find and find(read):
            return Reader(column, is_padded, typing), cells.kind
    if declared:
        is_odd = declared == "date" and not all(map(_PLAIN_TIME.fullmatch, cells.texts))
        return Reader(column, has_odd_times=is_odd), declared
    return Reader(column, is_padded, _one_spelling(cells)), "text"


def as_number(text: str, values: Values, prefix: str = "", suffix: str = "") -> str:
    """Blank for a text that is no number, since a failed cast would fail the whole query."""
    fits = f"_matches({text}, {values.mark(_amount_pattern(prefix, suffix))})"
    digits = f"_without({text}, '{_NOT_OF_A_NUMBER}')"
    return f"CASE WHEN {fits} THEN CAST({digits} AS DECIMAL(30, 8)) END"


def _amount_pattern(prefix: str, suffix: str) -> str:
    before, after = (
        f"({''.join(f'[{c}]' for c in affix)})?" * bool(affix) for affix in (prefix, suffix)
    )
    return f"^[-+]?{before}(?=[.]?[0-9]){_DIGITS}{after}$"


def _amounts(read: dict[str, float]) -> Typing | None:
    """Each of these is taken only if it reads every cell of the sample as kbqa did."""
    affixes = Counter(found.groups() for found in map(_AFFIXES.fullmatch, read) if found)
    prefix, suffix = next((own for own, _ in affixes.most_common() if any(own)), ("", ""))
    pattern = re.compile(_amount_pattern(prefix, suffix))

    def number(text: str) -> float:
        digits = re.sub(_NOT_OF_A_NUMBER, "", text)
        return float(round(Decimal(digits), 8)) if pattern.match(text) else math.nan

    if not all(_is_same(number(text), wanted) for text, wanted in read.items()):
        return None
    return lambda text, values: as_number(text, values, prefix, suffix)


def _flags(read: dict[str, float]) -> Typing:
    yes, no = "'yes', 'y', 'true', '1', '1.0'", "'no', 'n', 'false', '0', '0.0'"
    return lambda text, _: (
        f"CASE WHEN lower({text}) IN ({yes}) THEN 1 WHEN lower({text}) IN ({no}) THEN 0 END"
    )


def _dates(read: dict[str, float]) -> Typing | None:
    layouts: list[str] = []
    for text, wanted in read.items():
        if not math.isnan(wanted) and not any(_fits(text, layout) for layout in layouts):
            right = (own for own in _LAYOUTS if _is_same(_moment(text, own), wanted))
            if (layout := next(right, None)) is None:
                return None
            layouts.append(layout)
    impossible = []  # such as 31 June, which would fail the whole query
    for text, wanted in read.items():
        taken = next((layout for layout in layouts if _fits(text, layout)), None)
        if taken and math.isnan(wanted):
            impossible.append(text)
        elif taken and not _is_same(_moment(text, taken), wanted):
            return None

    def typing(text: str, values: Values) -> str:
        cases = [f"WHEN {text} = {values.mark(own)} THEN NULL" for own in impossible]
        cases += (
            f"WHEN _matches({text}, '{_layout_pattern(own)}') THEN {_parsing(text, own)}"
            for own in layouts
        )
        return f"CAST(CASE {' '.join(cases)} END AS TIMESTAMP)"

    return typing if layouts and len(impossible) <= _MOST_SPELLINGS else None


def _parsing(text: str, layout: str) -> str:
    """A month or a year is its first day. Left to itself, MariaDB would make that day 0."""
    lacking = [field for field in ("%d", "%m") if field not in re.sub("%[bB]", "%m", layout)]
    start = f"'{'1 ' * len(lacking)}' || " * bool(lacking)
    return f"strptime({start}{text}, '{' '.join([*lacking, layout])}')"


def _layout_pattern(layout: str) -> str:
    return f"^{re.sub('%.', lambda field: _FIELDS[field[0]], layout.replace('.', '[.]'))}$"


def _fits(text: str, layout: str) -> bool:
    return bool(re.match(_layout_pattern(layout), text))


def _moment(text: str, layout: str) -> float:
    try:
        moment = datetime.datetime.strptime(text, layout).replace(tzinfo=datetime.UTC)
    except ValueError:
        return math.nan
    return moment.timestamp() if _fits(text, layout) else math.nan


def _is_same(one: float, other: float) -> bool:
    return (math.isnan(one) and math.isnan(other)) or math.isclose(one, other, rel_tol=1e-9)


def _one_spelling(cells: Cells) -> Typing | None:
    """So that `Finance` and `finance` group together, as they do in a file."""
    pairs = zip(cells.texts, cells.values, strict=True)
    usual = list(dict.fromkeys(value for text, value in pairs if text != value))[:_MOST_SPELLINGS]

    def typing(text: str, values: Values) -> str:
        cases = (f"WHEN lower({mark}) THEN {mark}" for mark in map(values.mark, usual))
        return f"CASE lower({text}) {' '.join(cases)} ELSE {text} END"

    return typing if usual else None
