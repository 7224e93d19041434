"""The files of link prediction: triples, clusters and queries."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from kbqa.errors import KBQAError
from kbqa.links.phrases import mention_key
from kbqa.sources import ReadOptions
from kbqa.sources.graphs.triples import is_title
from kbqa.sources.rows import below_header, filled_rows, shown, tab_rows

OPEN = "?"
_BETWEEN_MENTIONS = "|||"
_MENTIONS_COLUMN = re.compile("mention", re.IGNORECASE)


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
    rows = below_header(filled_rows(path, options, 3), path, 3, _MENTIONS_COLUMN)
    for number, cells in dropwhile(is_title, rows):
        if not 3 <= len(cells) <= 5 or not (cells[0] and cells[1] and cells[2]):
            raise KBQAError(
                f"{path.name}, line {number}: {shown(cells)} is not a triple. Give a subject, a "
                "relation and an object, then at most two lists of mentions, with tabs between."
            )
        yield Row(*cells)


def read_clusters(path: Path, options: ReadOptions) -> list[list[str]]:
    """A line lists the mentions of one entity."""
    lines = (_BETWEEN_MENTIONS.join(cells) for _, cells in tab_rows(path, options))
    return [mentions for mentions in map(split_mentions, lines) if mentions]


def read_queries(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str | None]]]:
    """Each line's number and cells, with None for the open side."""
    for number, cells in below_header(filled_rows(path, options, 2), path, 2, _MENTIONS_COLUMN):
        yield number, open_sides(cells)


def open_sides(cells: Iterable[str]) -> list[str | None]:
    return [None if cell.strip() in ("", OPEN) else cell for cell in cells]
