"""What is refused at once, since it would take gigabytes to find out more. See docs/limits.md."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

from kbqa.errors import KBQAError
from kbqa.sources.texts import batches

MAX_TABLE_FILE_BYTES = 2 * 2**30
MAX_FILE_BYTES = 16 * 2**30
MAX_LINE_CHARACTERS = 4_000_000
MAX_VALUE_CHARACTERS = 1_000_000
MAX_ROW_CELLS = 16_384  # the width of a sheet, to which Excel may pad a CSV
MAX_TABLE_CELLS = 100_000_000
_LINES_AT_ONCE = 32


def check_file_size(path: Path, limit: int) -> None:
    if path.is_file() and (size := path.stat().st_size) > limit:
        raise KBQAError(
            f"{path.name} has {size / 2**30:.1f} GB, and the limit for its format is "
            f"{limit // 2**30} GB, since it is read in memory. Give only the part that you need."
        )


def check_cell_count(place: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_TABLE_CELLS:
        raise KBQAError(
            f"{place} has at least {rows:,} rows of {columns:,} columns, and the limit is "
            f"{MAX_TABLE_CELLS:,} cells. Give only the part that you need."
        )


def check_value_lengths(place: str, texts: Iterable[str], remedy: str) -> None:
    longest = max(texts, key=len, default="")
    if len(longest) > MAX_VALUE_CHARACTERS:
        raise long_value_error(f"{place}, at {longest[:30]!r}", remedy)


def long_value_error(place: str, remedy: str) -> KBQAError:
    return KBQAError(
        f"{place}: a value has over {MAX_VALUE_CHARACTERS:,} characters, the limit. {remedy}"
    )


def bounded_lines(text: TextIO, path: Path) -> Iterator[str]:
    """The lines of a format that has a row on each."""
    return chain.from_iterable(_bounded_batches(text, path))


def _bounded_batches(text: TextIO, path: Path) -> Iterator[list[str]]:
    lines = iter(partial(text.readline, MAX_LINE_CHARACTERS + 1), "")
    for done, batch in enumerate(batches(lines, _LINES_AT_ONCE)):
        if len(longest := max(batch, key=len)) > MAX_LINE_CHARACTERS:
            raise KBQAError(
                f"{path.name}, line {done * _LINES_AT_ONCE + batch.index(longest) + 1} has over "
                f"{MAX_LINE_CHARACTERS:,} characters, the limit. Put each row on a line of its own."
            )
        yield batch
