"""What calamine does not tell about a sheet, read from the XML of an xlsx or ods file."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from kbqa.sources.tables.grid import Merge

PERCENT = "%"
# A format that changes what a number says: a percentage, or padding such as 000 for 007.
_PADDING = re.compile(r"0{2,20}")
_QUOTED = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
_DECIMALS = re.compile(r"[.,]([\d#]{1,12})\s?%")
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}

Attributes = dict[str, str]


@dataclass
class Layout:
    """Rows are counted from 1 and columns from 0."""

    hidden_columns: list[range] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    formulas_without_value: int = 0
    filled: int = 0
    height: int = 0
    width: int = 0


def xlsx_layout(archive: ZipFile, sheet: str) -> Layout:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(e.attrib["Target"] for e in links if e.get("Id") == link)
    member = target[1:] if target.startswith("/") else target
    if not member.startswith("xl/"):
        member = posixpath.normpath(f"xl/{member}")
    scanner = _XlsxScanner(_xlsx_formats(archive))
    _scan(archive, member, scanner.start, scanner.end, scanner.text)
    return scanner.layout


def ods_layouts(archive: ZipFile) -> dict[str, Layout]:
    scanner = _OdsScanner()
    _scan(archive, "content.xml", scanner.start, scanner.end, scanner.text)
    return scanner.layouts


def _scan(
    archive: ZipFile,
    member: str,
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None],
    text: Callable[[str], None],
) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text
    with archive.open(member) as file:
        parser.ParseFile(file)


def _xlsx_formats(archive: ZipFile) -> dict[str, str]:
    """The formats that matter, by the number of the cell style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = dict(_BUILT_IN_FORMATS)
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = custom.get("formatCode", "")
        if _PADDING.fullmatch(code):
            formats[custom.get("numFmtId", "")] = code
        elif PERCENT in _QUOTED.sub("", code):
            formats[custom.get("numFmtId", "")] = _percent_format(_QUOTED.sub("", code))
    return {
        str(number): formats[style.attrib["numFmtId"]]
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }


def _percent_format(shown: str) -> str:
    """`0.0%` for a format or a cell's text with one decimal."""
    decimals = _DECIMALS.search(shown.split(";")[0])
    return f"0.{'0' * len(decimals[1])}%" if decimals else "0%"


class _XlsxScanner:
    def __init__(self, formats: dict[str, str]) -> None:
        self.layout = Layout()
        self._formats = formats
        self._row, self._column = 0, -1
        self._awaits_value = self._in_value = self._is_text = False

    def start(self, name: str, attributes: Attributes) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            self._column += 1
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                self._row, self._column = int(reference[len(letters) :]), _position(letters)
            self._is_text = attributes.get("t") == "str"
            if code := self._formats.get(attributes.get("s", "")):
                self.layout.formats[self._row, self._column] = code
        elif name in ("v", "is"):
            self._in_value = True
            self.layout.filled += 1
            self.layout.height = max(self.layout.height, self._row)
            self.layout.width = max(self.layout.width, self._column + 1)
        elif name == "f":
            self._awaits_value = not self._is_text  # a text formula may well give ""
        elif name == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), -1
        elif name == "col" and attributes.get("hidden") in ("1", "true"):
            first, last = int(attributes["min"]), int(attributes["max"])
            self.layout.hidden_columns.append(range(first - 1, last))

    def text(self, _: str) -> None:
        if self._in_value:
            self._awaits_value = False

    def end(self, name: str) -> None:
        self._in_value = False
        if self._awaits_value and name.rpartition(":")[2] == "c":
            self.layout.formulas_without_value += 1
            self._awaits_value = False


def _position(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


class _OdsScanner:
    def __init__(self) -> None:
        self.layouts: dict[str, Layout] = {}
        self._layout = Layout()
        self._row = self._next_row = 1
        self._column = self._declared_columns = 0
        self._number_at: tuple[int, int] | None = None
        self._percentages: list[tuple[int, int]] = []

    def start(self, name: str, attributes: Attributes) -> None:
        repeated = int(attributes.get("table:number-columns-repeated", 1))
        if name == "table:table":
            self._layout = self.layouts[attributes.get("table:name", "")] = Layout()
            self._next_row, self._declared_columns = 1, 0
        elif name == "table:table-column":
            columns = range(self._declared_columns, self._declared_columns + repeated)
            self._declared_columns = columns.stop
            if attributes.get("table:visibility", "visible") != "visible":
                self._layout.hidden_columns.append(columns)
        elif name == "table:table-row":
            self._row, self._column = self._next_row, 0
            self._next_row += int(attributes.get("table:number-rows-repeated", 1))
        elif name in ("table:table-cell", "table:covered-table-cell"):
            self._cell(attributes, repeated)
            self._column += repeated

    def _cell(self, attributes: Attributes, repeated: int) -> None:
        layout, row, column = self._layout, self._row, self._column
        rows = int(attributes.get("table:number-rows-spanned", 1))
        columns = int(attributes.get("table:number-columns-spanned", 1))
        if rows > 1 or columns > 1:
            layout.merges.append(Merge(row, column, row + rows - 1, column + columns - 1))
        kind = attributes.get("office:value-type")
        if kind:
            layout.filled += 1
            layout.height = self._next_row - 1
            layout.width = max(layout.width, column + repeated)
        span = range(column, column + min(repeated, 1024)) if kind == "percentage" else ()
        self._percentages = [(row, position) for position in span]
        layout.formats.update(dict.fromkeys(self._percentages, PERCENT))
        self._number_at = (row, column) if kind == "float" else None

    def text(self, shown: str) -> None:
        if PERCENT in shown:
            self._layout.formats.update(dict.fromkeys(self._percentages, _percent_format(shown)))
        if self._number_at and shown.startswith("0") and shown.isdigit() and len(shown) > 1:
            self._layout.formats[self._number_at] = "0" * len(shown)

    def end(self, name: str) -> None:
        if name == "table:table-cell":
            self._number_at, self._percentages = None, []
