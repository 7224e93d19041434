"""A program: the short form of a query that the parser writes.

It names no joins and seldom a grouping. resources/worked/README.md describes the language.
"""

from dataclasses import dataclass
from typing import TypeAlias

from kbqa.query.tree import Step

AGGREGATES = ("count", "sum", "mean", "min", "max", "median", "deviation")
DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour")
OPERATORS = ("minus", "gap", "ratio", "times", "plus")
COMPARATORS = ("=", "!=", ">", ">=", "<", "<=")
SEARCHES = ("contains", "starts", "ends")
CONSTANTS = {"yes": 1.0, "no": 0.0, "zero": 0.0, "one": 1.0}
JOINTS = ("and", "or", "else", "also", "except", "without")
ORDERS = ("highest", "lowest", "ascending", "descending")
# A parser's weights depend on this order.
KEYWORDS = (
    *("end", "show", "unique", "rows", "whether", "all", "missing", "unclear", ",", "(", ")"),
    *("where", "by", "take", "nth", "per", "from", "share", "position", "via", "back", "cell"),
    *("between", "present", "blank"),
    *(*AGGREGATES, *DATE_PARTS, *OPERATORS, *COMPARATORS, *SEARCHES, *CONSTANTS, *JOINTS, *ORDERS),
)


class ProgramError(ValueError):
    """The tokens make no query over this KB."""


@dataclass(frozen=True)
class Rows:
    type: str


@dataclass(frozen=True)
class Words:
    """The question's words from `start` up to but not including `end`."""

    start: int
    end: int


@dataclass(frozen=True)
class Category:
    """One of a relation's few values, which the question means and does not spell."""

    relation: Step
    text: str


@dataclass(frozen=True)
class Given:
    """A value from SQL or from a worked program, not yet found in the question."""

    text: str


Token: TypeAlias = str | Rows | Step | Words | Category | Given
Program: TypeAlias = tuple[Token, ...]
