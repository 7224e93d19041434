"""Three columns: subject, relation and object, from a file or from memory."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path

from kbqa.english.words import identifier_words
from kbqa.errors import KBQAError
from kbqa.sources.files import open_text, read_head
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.statements import Statements, Text
from kbqa.sources.graphs.vocabulary import Role
from kbqa.sources.limits import bounded_lines
from kbqa.sources.options import ReadOptions

DELIMITERS = ("\t", "|", ",", ";")
HEADER_SEARCH_ROWS = 10

_HEADERS = tuple(
    re.compile(rf"(?:{words})(?: (?:id|name|label|type|entity|node))?")
    for words in (
        "subject|subj|s|head|h|source|from|entity|(?:entity|node) ?1",
        "predicate|pred|p|relation|relationship|rel|r|property|attribute|edge|verb",
        "object|obj|o|tail|t|target|to|value|(?:entity|node) ?2",
    )
)
_TAKE_TEXT = (Role.LABEL, Role.NAME, Role.ALIAS, Role.GIVEN_NAME, Role.FAMILY_NAME, Role.NICKNAME)

Triple = tuple[str, str, str]
Row = tuple[int, list[str]]  # with its line number


def read(path: Path, options: ReadOptions, graph: Graph) -> None:
    delimiter = delimiter_of(read_head(path, options), options)
    report = SourceReport(path.name, "triples", {"delimiter": delimiter})
    with open_text(path, options) as file:
        triples = list(
            _triples(split_rows(bounded_lines(file, path), delimiter, path), options, path)
        )
    _write(triples, graph, report)


def read_triples(triples: Iterable[Iterable[object]]) -> Graph:
    """Items that are not text are read as `str` gives them. An object of None or NaN is empty."""
    checked = []
    for number, triple in enumerate(triples, 1):
        is_sequence = isinstance(triple, Iterable) and not isinstance(
            triple, str | bytes | dict | set
        )
        cells = [_text(item) for item in triple] if is_sequence else []
        if len(cells) != 3 or not cells[0] or not cells[1]:
            raise KBQAError(
                f"Triple {number} is {triple!r:.100}. Give (subject, relation, object)."
            )
        checked.append((cells[0], cells[1], cells[2]))
    if not any(target for _, _, target in checked):
        raise KBQAError("There are no triples. Give at least one (subject, relation, object).")
    graph = Graph()
    _write(checked, graph, SourceReport("triples in memory", "triples"))
    return graph


def _text(item: object) -> str:
    return "" if item is None or (isinstance(item, float) and item != item) else str(item).strip()


def _write(triples: list[Triple], graph: Graph, report: SourceReport) -> None:
    statements = Statements(keys_are_names=True)
    subjects = {subject for subject, _, target in triples if target}
    for subject, predicate, target in triples:
        is_entity = target in subjects and statements.role(predicate) not in _TAKE_TEXT
        statements.add(subject, predicate, target if is_entity else Text(target))
    if empty := sum(not target for _, _, target in triples):
        report.notices.append(f"{empty:,} triples with an empty object were left out.")
    statements.unify_predicates(graph, report)
    statements.write(graph, report)


def delimiter_of(head: str, options: ReadOptions) -> str:
    if options.delimiter:
        given = "\t" if options.delimiter in ("\\t", "tab") else options.delimiter
        if len(given) != 1 or given in '"\r\n':
            raise KBQAError(f"--delimiter {given!r}: give one character, such as , or |.")
        return given
    lines = head.split("\n")[:200]

    def fit(delimiter: str) -> tuple[int, int]:
        widths = [len(_trimmed(split_line(line, delimiter))) for line in lines]
        return widths.count(3), len(widths) - widths.count(1)

    return max(DELIMITERS, key=fit)


def split_rows(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row]:
    if delimiter in "\t|":
        for number, line in enumerate(lines, 1):
            yield number, _trimmed(split_line(line.rstrip("\n"), delimiter))
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            # An unclosed quote would swallow the rest of the file into one cell.
            if any(_holds_rows(cell, delimiter) for cell in cells if "\n" in cell):
                raise csv.Error("a quote is never closed")
            yield number, _trimmed(cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise KBQAError(f"{path.name}, line {number}: {error}. Check its quotes.") from error


def _holds_rows(cell: str, delimiter: str) -> bool:
    later_lines = cell.partition("\n")[2]
    return later_lines.count(delimiter) > 1 and (
        cell.endswith(("\n", '"'))
        or all(line.count(delimiter) == 2 for line in later_lines.splitlines())
    )


def split_line(line: str, delimiter: str) -> list[str]:
    """Quotes count only around a whole cell, so that `"Weird Al" Yankovic` keeps its own."""
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    return line.split(delimiter)


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while len(cells) > 3 and not (cells[-1] and cells[0]):
        cells.pop(0 if cells[-1] else -1)
    return cells


def _triples(rows: Iterator[Row], options: ReadOptions, path: Path) -> Iterator[Triple]:
    filled = dropwhile(is_title, (row for row in rows if any(row[1])))
    first_rows = list(islice(filled, HEADER_SEARCH_ROWS))
    header_line, order = _find_header(first_rows, options.header_row)
    for number, cells in chain(first_rows, filled):
        is_comment = len(cells) != 3 and cells[0].startswith("#")
        if number <= header_line or is_comment:
            continue
        if len(cells) != 3:
            raise KBQAError(
                f"{path.name}, line {number}: {len(cells)} cells where a triple has 3, starting "
                f"with {cells[0][:60]!r}. Quote a cell that holds the delimiter, "
                "or give --delimiter."
            )
        subject, predicate, target = (cells[place] for place in order)
        if not subject or not predicate:
            raise KBQAError(
                f"{path.name}, line {number}: the subject or the relation is empty in "
                f"{cells!r:.100}. Fill it in, or remove the line."
            )
        yield subject, predicate, target


def is_title(row: Row) -> bool:
    """Excel's `sep=;` line counts as one too."""
    return not any(row[1][1:])


def _find_header(rows: list[Row], header_row: int | None) -> tuple[int, list[int]]:
    """The header's line, or 0, and the places of subject, relation and object."""
    for number, cells in rows:
        places = header_places(cells)
        if len(cells) == 3 and all(places) and header_row in (None, number):
            return number, [found[0] for found in places]
    return header_row or 0, [0, 1, 2]


def header_places(cells: list[str]) -> list[list[int]]:
    """The cells that could head the subjects, the relations and the objects."""
    words = list(map(identifier_words, cells))
    return [[i for i, word in enumerate(words) if role.fullmatch(word)] for role in _HEADERS]
