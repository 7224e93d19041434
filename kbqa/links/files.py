"""The tab-separated files of link prediction: triples, clusters and queries."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from kbqa.errors import KBQAError
from kbqa.kb.readers import ReadOptions
from kbqa.kb.readers.files import open_text, read_head
from kbqa.links.phrases import mention_key

OPEN = "?"
_BETWEEN_MENTIONS = "|||"
_HEADER = ["subject", "relation", "object"]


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
    for number, cells in _lines(path, options):
        if not 3 <= len(cells) <= 5 or not (cells[0] and cells[1] and cells[2]):
            raise KBQAError(
                f"{path.name}, line {number}: {_shown(cells)} is not a triple. Give a subject, a "
                "relation and an object, then at most two lists of mentions, with tabs between."
            )
        yield Row(*cells)


def read_clusters(path: Path, options: ReadOptions) -> list[list[str]]:
    """A line lists the mentions of one entity."""
    lines = (_BETWEEN_MENTIONS.join(cells) for _, cells in _lines(path, options))
    return [mentions for mentions in map(split_mentions, lines) if mentions]


def read_queries(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str | None]]]:
    """Each line's number and cells, with None for the open side."""
    for number, cells in _lines(path, options):
        yield number, open_sides(cells)


def open_sides(cells: Iterable[str]) -> list[str | None]:
    return [None if cell.strip() in ("", OPEN) else cell for cell in cells]


def _lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line that has any, less a header."""
    if path.is_file():  # a pipe can be read only once
        read_head(path, options)
    is_first = True
    with open_text(path, options) as text:
        for number, line in enumerate(text, 1):
            if not (line := line.rstrip()):
                continue
            cells = list(map(_unquoted if '"' in line else str.strip, line.split("\t")))
            names = [cell.lower() for cell in cells[:3]] if is_first else None
            is_first = False
            if names not in (_HEADER, _HEADER[:2]):
                yield number, cells


def _unquoted(cell: str) -> str:
    """Spreadsheets quote whole cells. Raw phrases hold stray quotes, which `csv` would pair up."""
    cell = cell.strip()
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    if is_quoted and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def _shown(cells: list[str]) -> str:
    return f"{'<TAB>'.join(cells)!r:.100}"
