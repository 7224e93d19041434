"""A query, as a frozen tree. It holds no joins: each reference is a path from the root type."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

Span: TypeAlias = tuple[int, int]  # of the question's characters
Function: TypeAlias = Literal["count", "sum", "mean", "min", "max", "median", "deviation"]
Part: TypeAlias = Literal[
    "year", "quarter", "month", "day", "weekday", "hour", "month of year", "quarter of year"
]
Comparator: TypeAlias = Literal["=", "!=", ">", ">=", "<", "<="]
Operator: TypeAlias = Literal["minus", "gap", "ratio", "times", "plus"]


@dataclass(frozen=True)
class Node:
    @cached_property
    def children(self) -> tuple["Node", ...]:
        values = (getattr(self, name) for name in self.__dataclass_fields__)
        items = (item for v in values for item in (v if isinstance(v, tuple) else (v,)))
        return tuple(item for item in items if isinstance(item, Node))

    @cached_property
    def descendants(self) -> tuple["Node", ...]:
        """Itself first."""
        return (self, *(node for child in self.children for node in child.descendants))

    def walk(self, stop: tuple[type, ...] = ()) -> list["Node"]:
        """This node and those below it, without what lies inside a subquery or a `stop` node."""
        found: list[Node] = [self]
        for child in () if isinstance(self, stop) else self.children:
            found += (child,) if isinstance(child, Query) else child.walk(stop)
        return found


@dataclass(frozen=True)
class Step(Node):
    """A relation of the type `owner`, followed from its rows or, if `inverse`, back to them."""

    owner: str
    relation: str
    inverse: bool = False

    def reversed(self) -> "Step":
        return Step(self.owner, self.relation, not self.inverse)


@dataclass(frozen=True)
class Path(Node):
    """The thing or the value at the end of the steps. With none, the root's row itself."""

    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Cell(Node):
    """The key in a link's cell, where the path alone gives the row that it points at."""

    of: Path


@dataclass(frozen=True)
class Listed(Node):
    """All the values of a relation in one cell, so that whole rows are not repeated."""

    step: Step


@dataclass(frozen=True)
class Position(Node):
    """The row's place in its file."""


@dataclass(frozen=True)
class DatePart(Node):
    part: Part
    of: Path


@dataclass(frozen=True)
class Aggregate(Node):
    """`count` counts different rows or values. The others take each cell once."""

    function: Function
    of: "Value"
    where: "Condition | None" = None


@dataclass(frozen=True)
class Share(Node):
    """In percent: the aggregate's part with its own condition, or else each group's part."""

    of: Aggregate


@dataclass(frozen=True)
class Arithmetic(Node):
    """`gap` is the difference without its sign."""

    operator: Operator
    left: "Value"
    right: "Value"


@dataclass(frozen=True)
class Verdict(Node):
    """Yes or no: whether any row, or `every` row, meets the condition."""

    condition: "Condition"
    every: bool = False


@dataclass(frozen=True, kw_only=True)
class Constant(Node):
    """`span` is where the question says it."""

    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Text(Constant):
    """Any of these texts, in any letter case."""

    values: tuple[str, ...]


@dataclass(frozen=True)
class Number(Constant):
    value: float


@dataclass(frozen=True)
class Period(Constant):
    """From `start` up to but not including `end`: POSIX seconds, or years in a year column."""

    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Things(Constant):
    """Any of these entities, which share the label."""

    ids: tuple[str, ...]
    label: str


@dataclass(frozen=True)
class Compare(Node):
    """Against a subquery, `=` means "one of", and `>` "more than all of"."""

    left: "Value"
    comparator: Comparator
    right: "Value | Query"


@dataclass(frozen=True)
class Contains(Node):
    left: "Value"
    text: Text
    place: Literal["contains", "starts", "ends"] = "contains"


@dataclass(frozen=True)
class Present(Node):
    """The cell is filled, or the path leads to a row."""

    of: Path


@dataclass(frozen=True)
class Not(Node):
    condition: "Condition"


@dataclass(frozen=True)
class And(Node):
    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class Or(Node):
    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class Exists(Node):
    """The root's row meets this through some linked rows, whichever the other conditions use."""

    condition: "Condition"


@dataclass(frozen=True)
class Sort(Node):
    key: "Value"
    descending: bool = False


@dataclass(frozen=True)
class Missing(Constant):
    """Something that the question names and the KB lacks. A query that holds one declines."""

    text: str


@dataclass(frozen=True)
class Query(Node):
    """`limit` keeps the first so many and their ties, `nth` only those in that place, and
    `within` starts that count anew for each of its values."""

    root: str
    select: tuple["Value", ...] = ()
    where: "Condition | None" = None
    group: tuple["Value", ...] = ()
    having: "Condition | None" = None
    order: tuple[Sort, ...] = ()
    limit: int | None = None
    nth: int | None = None
    within: tuple["Value", ...] = ()
    distinct: bool = False
    missing: Missing | None = None

    @property
    def is_aggregated(self) -> bool:
        parts = (*self.select, *self.order)
        return bool(self.group or self.having) or any(map(has_aggregate, parts))

    @property
    def is_ranked(self) -> bool:
        return self.limit is not None or self.nth is not None


Value: TypeAlias = (
    Path | Cell | Listed | Position | DatePart | Aggregate | Share | Arithmetic | Verdict
) | (Text | Number | Period | Things)
Condition: TypeAlias = Compare | Contains | Present | Not | And | Or | Exists
SELF = Path()


def has_aggregate(node: Node) -> bool:
    return any(isinstance(part, Aggregate | Verdict) for part in node.walk())


def paths_in(node: Node, stop: tuple[type, ...] = ()) -> list[Path]:
    return [part for part in node.walk(stop) if isinstance(part, Path)]


def conjuncts(condition: Condition | None) -> list[Condition]:
    if isinstance(condition, And):
        return [part for inner in condition.conditions for part in conjuncts(inner)]
    return [] if condition is None else [condition]


def all_of(conditions: list[Condition]) -> Condition | None:
    return And(tuple(conditions)) if len(conditions) > 1 else next(iter(conditions), None)


def every_node(query: Query) -> tuple[Node, ...]:
    """Also those inside subqueries."""
    return query.descendants
