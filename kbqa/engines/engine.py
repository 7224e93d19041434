"""What runs a query, and the layout of what it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from kbqa.catalog.schema import Catalog
from kbqa.engines.lookup import Facts
from kbqa.errors import KBQAError
from kbqa.query.columns import Column
from kbqa.query.tree import Query
from kbqa.result import MAX_ROWS

Record = tuple[Any, ...]


class QueryError(KBQAError):
    """The engine cannot run this query, such as one that adds up names."""


class Outputs(NamedTuple):
    """Where a column's value, text and row stand among those selected. A row is a node of the
    index or, from a database or an endpoint, an entity's id."""

    value: int
    text: int | None
    row: int | None

    @property
    def places(self) -> list[int]:
        return [place for place in self if place is not None]


@dataclass(frozen=True)
class Statement:
    """The last thing selected is the root's row. For a group it is a list of rows, or nothing."""

    sql: str
    parameters: list[Any]
    shown: str  # with the values written in
    outputs: list[Outputs]


@dataclass(frozen=True)
class Fetched:
    """What the engine gave for a query. `records` are laid out as the statement says."""

    columns: list[Column]
    statement: Statement
    records: list[Record]
    is_cut: bool


class Engine(ABC):
    """Threads may share one. `place` counts a result's columns, and the methods that take it look
    at the whole result, also where `fetched` holds only its start."""

    catalog: Catalog

    @abstractmethod
    def run(self, query: Query, limit: int = MAX_ROWS) -> Fetched:
        """Raises QueryError if the query cannot be run."""

    @abstractmethod
    def count_rows(self, fetched: Fetched) -> int: ...

    @abstractmethod
    def count_distinct(self, fetched: Fetched, place: int) -> int: ...

    @abstractmethod
    def first_distinct(self, fetched: Fetched, place: int, limit: int) -> list[Record]:
        """Each holds only that column's outputs."""

    @abstractmethod
    def sorted_by(self, fetched: Fetched, place: int, descending: bool) -> list[Record]:
        """The first `MAX_ROWS` in that order, with blanks last."""

    @abstractmethod
    def facts(self, query: Query, fetched: Fetched) -> Facts: ...

    def sparql(self, query: Query, fetched: Fetched) -> str | None:
        """The query in SPARQL, if the KB is a graph on which that gives the same result."""
        return None

    def is_costly(self, query: Query) -> bool:
        """Whether it may take so long that it should not be run only to be compared."""
        return False
