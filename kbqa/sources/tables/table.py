"""A table of texts, whichever format it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from kbqa.english.words import identifier_words
from kbqa.sources.options import ReadOptions

# Parts the items of a list cell, so that every cell is one string.
ITEM_BREAK = "\x1f"
MAX_COLUMNS = 2_000
# Guesses look at this many cells of a column, spread over its length.
SAMPLE_SIZE = 400

Item = TypeVar("Item")


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(eq=False)
class Column:
    header: str
    cells: list[str]  # trimmed; "" is a blank
    is_list: bool = False
    # The table of the objects nested in this column. Its cells are then row positions there.
    nested: "Table | None" = None

    @cached_property
    def words(self) -> list[str]:
        return identifier_words(self.header).split()

    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    def items(self) -> list[str]:
        """The filled cells, with each item of a list on its own."""
        filled = self.filled()
        return ITEM_BREAK.join(filled).split(ITEM_BREAK) if self.is_list and filled else filled


@dataclass(eq=False)
class Table:
    file: str
    format: str
    name: str  # of the sheet or the JSON member, else of the file without its suffix
    columns: list[Column]
    row_numbers: Sequence[int]  # as the user's editor counts them
    options: ReadOptions
    part: str | None = None  # the sheet or JSON member, if the file can hold several tables
    is_nested: bool = False
    # From a database: rows and cells are as their owner meant them, and keys may be given.
    is_declared: bool = False
    primary_key: list[Column] = field(default_factory=list)
    foreign_keys: dict[Column, tuple["Table", Column]] = field(default_factory=dict)
    folder: str = ""  # the name of the file's folder
    parts: list["Table"] = field(default_factory=list)  # those that were combined into this one
    hidden_headers: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        """How a message names this table."""
        return f"{self.file}, {self.part}" if self.part else self.file


def spread(items: list[Item], size: int = SAMPLE_SIZE) -> list[Item]:
    """At most `size` of the items, evenly spaced."""
    return items[:: -(-len(items) // size) or 1]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
