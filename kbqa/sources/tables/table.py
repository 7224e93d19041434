"""A table of texts, whichever format it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kbqa.english.words import identifier_words
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.coded import Coded
from kbqa.sources.texts import Ints

# Parts the items of a list cell, so that every cell is one string.
ITEM_BREAK = "\x1f"
MAX_COLUMNS = 2_000
# Guesses look at this many cells of a column, spread over its length.
SAMPLE_SIZE = 400

Item = TypeVar("Item")


class Row(NamedTuple):
    number: int
    cells: list[str]


class Column:
    """Its cells are trimmed, and "" is a blank."""

    def __init__(self, header: str, cells: Iterable[str] | Coded, is_list: bool = False) -> None:
        self.header, self.is_list = header, is_list
        self.coded = cells if isinstance(cells, Coded) else Coded.of(cells)
        # The table of the objects nested in this column. Its cells are then row positions there.
        self.nested: Table | None = None

    def __len__(self) -> int:
        return len(self.coded.codes)

    def rewrite(self, texts: dict[str, str]) -> None:
        """Replace these texts, wherever they stand."""
        self._hold(self.coded.rewritten([texts.get(text, text) for text in self.coded.texts]))

    def clear(self) -> None:
        self._hold(Coded.of(()))

    def _hold(self, coded: Coded) -> None:
        self.coded = coded
        for derived in ("cells", "distinct", "sample", "filled_count"):
            vars(self).pop(derived, None)

    @cached_property
    def words(self) -> list[str]:
        return identifier_words(self.header).split()

    @cached_property
    def cells(self) -> list[str]:
        return self.coded.cells()

    @cached_property
    def distinct(self) -> list[str]:
        """The filled cells, without repeats."""
        texts = self.coded.texts
        return texts if self.coded.blank < 0 else list(filter(None, texts))

    @cached_property
    def filled_count(self) -> int:
        return int(np.count_nonzero(self.coded.filled()))

    @cached_property
    def sample(self) -> list[str]:
        """Some filled cells, evenly spaced."""
        rows = np.flatnonzero(self.coded.filled())
        return self.coded.cells(rows[:: -(-len(rows) // SAMPLE_SIZE) or 1])

    def distinct_items(self) -> list[str]:
        return self.items()[1].texts if self.is_list else self.distinct

    def items(self) -> tuple[Ints, Coded]:
        """The filled cells' rows and texts, with each item of a list on its own."""
        rows = np.flatnonzero(self.coded.filled())
        filled = self.coded if len(rows) == len(self) else self.coded.take(rows)
        if not (self.is_list and len(rows)):
            return rows, filled
        sizes = np.array([text.count(ITEM_BREAK) + 1 for text in filled.texts])[filled.codes]
        return np.repeat(rows, sizes), Coded.of(ITEM_BREAK.join(filled.cells()).split(ITEM_BREAK))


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
    row_ids: Sequence[str] | None = None  # of a server's rows, which have keys and no numbers
    folder: str = ""  # the name of the file's folder
    parts: list["Table"] = field(default_factory=list)  # those that were combined into this one
    hidden_headers: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        """How a message names this table."""
        return f"{self.file}, {self.part}" if self.part else self.file


def spread(items: Sequence[Item], size: int = SAMPLE_SIZE) -> Sequence[Item]:
    """At most `size` of the items, evenly spaced."""
    return items[:: -(-len(items) // size) or 1]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
