"""Plain files of triples or queries, which models train on or are asked."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text, read_head
from kbqa.sources.graphs.triples import (
    HEADER_SEARCH_ROWS,
    Row,
    delimiter_of,
    header_places,
    is_title,
    split_line,
    split_rows,
)
from kbqa.sources.options import ReadOptions

# Raw phrases are full of commas, and lists of mentions of bars, so those two lose a tie.
_DELIMITERS = ("\t", ";", ",", "|")


def filled_rows(path: Path, options: ReadOptions, least: int) -> Iterator[Row]:
    """The cells of each line that has any. Most lines should have `least` of them."""
    return _without_row_numbers(_rows(path, options, _delimiter(path, options, least)))


def tab_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    return _rows(path, options, "\t")


def _rows(path: Path, options: ReadOptions, delimiter: str) -> Iterator[Row]:
    with open_text(path, options) as text:
        yield from (line for line in split_rows(text, delimiter, path) if any(line[1]))


def _delimiter(path: Path, options: ReadOptions, least: int) -> str:
    if options.delimiter:
        return delimiter_of("", options)
    if not path.is_file():  # a pipe can be read only once
        return "\t"
    lines = read_head(path, options).split("\n")[:200]

    def fit(delimiter: str) -> tuple[int, int]:
        widths = [sum(map(bool, map(str.strip, split_line(line, delimiter)))) for line in lines]
        return sum(width >= least for width in widths), sum(width > 1 for width in widths)

    return max(_DELIMITERS, key=fit)


def _without_row_numbers(rows: Iterator[Row]) -> Iterator[Row]:
    """pandas and R write them in a first column that has no name."""
    first = list(islice(rows, HEADER_SEARCH_ROWS))
    header, *below = [cells for _, cells in first] or [[]]
    is_numbered = bool(below) and not any(map(str.isdigit, header[:1]))
    if is_numbered and len(header) > 1 and all(cells[0].isdigit() for cells in below):
        if not header[0]:
            yield from ((number, cells[1:]) for number, cells in chain(first, rows))
            return
        if len(below[0]) == len(header) + 1:
            yield first[0]
            yield from ((number, cells[1:]) for number, cells in chain(first[1:], rows))
            return
    yield from chain(first, rows)


def below_header(
    rows: Iterator[Row], path: Path, least: int, extra: re.Pattern | None = None
) -> Iterator[Row]:
    """A header names at least `least` of the three columns, and gives their order.

    Of its other columns, those that `extra` finds are kept.
    """
    first = list(islice(rows, HEADER_SEARCH_ROWS))
    top = next((row for row in first if not is_title(row)), None)
    for position, row in enumerate(first):
        number, names = row
        places = [[i for i in found if len(names[i]) > 1] for found in header_places(names)]
        extras = [i for i, name in enumerate(names) if extra and extra.search(name)]
        if row is top and places[1] and sum(map(bool, places)) == 2 and not all(places[:least]):
            others = set(range(len(names))).difference(extras, *places)
            if len(others) != 1:
                raise KBQAError(
                    f"{path.name}, line {number}: the header {shown(names)} lacks a column. "
                    "Name them subject, relation and object, or head, relation and tail."
                )
            places = [found or list(others) for found in places]
        if all(places[:least]):
            order = [found[0] for found in places if found] + extras
            for number, cells in chain(first[position + 1 :], rows):
                yield number, [cells[i] if i < len(cells) else "" for i in order]
            return
    yield from chain(first, rows)


def shown(cells: list[str]) -> str:
    return f"{'<TAB>'.join(cells)!r:.100}"
