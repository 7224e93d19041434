"""The files of link prediction: triples, clusters and queries."""

from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from kbqa.errors import KBQAError
from kbqa.kb.readers import ReadOptions
from kbqa.kb.readers.files import open_text, read_head
from kbqa.kb.readers.triples import (
    HEADER_SEARCH_ROWS,
    delimiter_of,
    header_places,
    is_title,
    split_rows,
)
from kbqa.links.phrases import mention_key

OPEN = "?"
_BETWEEN_MENTIONS = "|||"

_Line = tuple[int, list[str]]  # with its number


class Row(NamedTuple):
    """A line of OLPBench's five columns. The last two list a side's mentions, or are empty."""

    subject: str
    relation: str
    object: str
    subjects: str = ""
    objects: str = ""


def split_mentions(cell: str) -> list[str]:
    return [key for key in map(mention_key, cell.split(_BETWEEN_MENTIONS)) if key]


def join_mentions(mentions: Iterable[str]) -> str:
    return _BETWEEN_MENTIONS.join(sorted(mentions))


def read_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    for number, cells in dropwhile(is_title, _below_header(_lines(path, options), 3)):
        if not 3 <= len(cells) <= 5 or not (cells[0] and cells[1] and cells[2]):
            raise KBQAError(
                f"{path.name}, line {number}: {_shown(cells)} is not a triple. Give a subject, a "
                "relation and an object, then at most two lists of mentions, with tabs between."
            )
        yield Row(*cells)


def read_clusters(path: Path, options: ReadOptions) -> list[list[str]]:
    """A line lists the mentions of one entity."""
    lines = (_BETWEEN_MENTIONS.join(cells) for _, cells in _lines(path, options, "\t"))
    return [mentions for mentions in map(split_mentions, lines) if mentions]


def read_queries(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str | None]]]:
    """Each line's number and cells, with None for the open side."""
    for number, cells in _below_header(_lines(path, options), 2):
        yield number, open_sides(cells)


def open_sides(cells: Iterable[str]) -> list[str | None]:
    return [None if cell.strip() in ("", OPEN) else cell for cell in cells]


def _lines(path: Path, options: ReadOptions, delimiter: str | None = None) -> Iterator[_Line]:
    """The cells of each line that has any."""
    head = read_head(path, options) if path.is_file() else "\t"  # a pipe can be read only once
    # Raw phrases are full of commas, and lists of mentions of bars.
    delimiter = delimiter or ("\t" if "\t" in head else delimiter_of(head, options))
    with open_text(path, options) as text:
        yield from (line for line in split_rows(text, delimiter, path) if any(line[1]))


def _below_header(lines: Iterator[_Line], least: int) -> Iterator[_Line]:
    """A header names at least `least` of the three columns, and gives their order."""
    first = list(islice(lines, HEADER_SEARCH_ROWS))
    for position, (_, names) in enumerate(first):
        places = header_places(names)
        order = [found[0] for found in places if found]
        if all(places[:least]) and all(len(names[i]) > 1 for i in order):
            order += [i for i, name in enumerate(names) if "mention" in name.lower()]
            for number, cells in chain(first[position + 1 :], lines):
                yield number, [cells[i] if i < len(cells) else "" for i in order]
            return
    yield from chain(first, lines)


def _shown(cells: list[str]) -> str:
    return f"{'<TAB>'.join(cells)!r:.100}"
