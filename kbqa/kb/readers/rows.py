"""Plain files of triples or queries, which models train on or are asked."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from kbqa.kb.readers.files import open_text, read_head
from kbqa.kb.readers.options import ReadOptions
from kbqa.kb.readers.triples import (
    HEADER_SEARCH_ROWS,
    Row,
    delimiter_of,
    header_places,
    split_rows,
)


def filled_rows(path: Path, options: ReadOptions, delimiter: str | None = None) -> Iterator[Row]:
    """The cells of each line that has any."""
    head = read_head(path, options) if path.is_file() else "\t"  # a pipe can be read only once
    # Raw phrases are full of commas, and lists of mentions of bars.
    delimiter = delimiter or ("\t" if "\t" in head else delimiter_of(head, options))
    with open_text(path, options) as text:
        yield from (line for line in split_rows(text, delimiter, path) if any(line[1]))


def below_header(rows: Iterator[Row], least: int, extra: re.Pattern | None = None) -> Iterator[Row]:
    """A header names at least `least` of the three columns, and gives their order.

    Of its other columns, those that `extra` finds are kept.
    """
    first = list(islice(rows, HEADER_SEARCH_ROWS))
    for position, (_, names) in enumerate(first):
        places = header_places(names)
        order = [found[0] for found in places if found]
        if all(places[:least]) and all(len(names[i]) > 1 for i in order):
            order += [i for i, name in enumerate(names) if extra and extra.search(name)]
            for number, cells in chain(first[position + 1 :], rows):
                yield number, [cells[i] if i < len(cells) else "" for i in order]
            return
    yield from chain(first, rows)


def shown(cells: list[str]) -> str:
    return f"{'<TAB>'.join(cells)!r:.100}"
