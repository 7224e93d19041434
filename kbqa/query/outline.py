"""A query as a subject, a path from it, constraints and an operation: a result's oldest fields."""

from typing import NamedTuple

from kbqa.catalog.schema import Catalog
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Compare, Condition, Path, Query, Step, Text, Things, Value
from kbqa.query.wording import Wording
from kbqa.result import Constraint, PathStep, Subject

_OPERATIONS = {"mean": "average", "min": "list", "max": "list"}
_NOWHERE = (0, 0)


class Outline(NamedTuple):
    subject: Subject
    path: tuple[PathStep, ...]
    constraints: tuple[Constraint, ...] = ()
    operation: str = "list"
    is_named: bool = True  # the subject is something that the question names, and not a type
    is_chain: bool = True  # the subject and the path say all that the query asks


def outline_of(query: Query, catalog: Catalog) -> Outline:
    return _Outliner(query, catalog).outline()


def shown_path(value: Value) -> Path:
    """The first path in a value. A verdict's is what it checks."""
    if isinstance(value, tree.Listed):
        return Path((value.step,))
    return next(iter(tree.paths_in(value)), SELF)


def _operation(value: Value) -> str:
    match value:
        case tree.Aggregate(function):
            return _OPERATIONS.get(function, function)
        case tree.Verdict():
            return "verify"
        case tree.Share():
            return "share"
        case tree.Arithmetic():
            return "calculate"
    return "list"


def _joined(before: tuple[PathStep, ...], after: tuple[PathStep, ...]) -> tuple[PathStep, ...]:
    """To a row and straight back along the same link is no journey."""
    while before and after and before[-1] == (after[0].relation, not after[0].inverse):
        before, after = before[:-1], after[1:]
    return (*before, *after)


class _Outliner:
    def __init__(self, query: Query, catalog: Catalog) -> None:
        self._query, self._catalog = query, catalog
        self._wording = Wording(catalog, query.root)

    def outline(self) -> Outline:
        query, noun = self._query, self._catalog.type(self._query.root).noun
        conditions = tree.conjuncts(query.where)
        starts = [(start, c) for c in conditions if (start := self._start(c))]
        start, used = min(starts, key=lambda pair: len(pair[0].path), default=(None, None))
        start = start or Outline(Subject(noun, noun, _NOWHERE), (), is_named=False, is_chain=False)
        rest = [c for c in conditions if c is not used and not self._leaves_out(c, start.subject)]
        shown, level = query.select[0], len(start.path)
        onward = self._steps(shown_path(shown).steps)
        path = (*start.path, *onward)
        if (onward and onward[0].inverse) or len(start.path) > 1:
            path = _joined(start.path, onward)
        constraints = [*start.constraints, *(self._constraint(c, level) for c in rest)]
        if isinstance(shown, tree.Verdict):
            checked = (self._constraint(c, len(path)) for c in tree.conjuncts(shown.condition))
            constraints += [constraint._replace(path=()) for constraint in checked]
        if query.is_ranked and query.order:
            constraints.append(self._extreme(query.order[0], level))
        is_plain = isinstance(shown, Path) and len(query.select) == 1
        is_plain &= not (constraints or query.order or query.is_ranked or query.is_aggregated)
        operation = "list" if query.group and not tree.has_aggregate(shown) else _operation(shown)
        is_chain = start.is_chain and is_plain and bool(path)
        return Outline(start.subject, path, tuple(constraints), operation, start.is_named, is_chain)

    def _start(self, condition: Condition) -> Outline | None:
        """The way from what a condition names to the root's rows."""
        match condition:
            case Compare(Path() as left, "=", Things() | Text() as named):
                return Outline(self._subject(named), self._back(left))
            case Compare(Path() as left, "=", Query() as inner):
                found = outline_of(inner, self._catalog)
                if found.is_named and found.operation == "list":
                    return found._replace(path=(*found.path, *self._back(left)))
        return None

    @staticmethod
    def _leaves_out(condition: Condition, subject: Subject) -> bool:
        match condition:
            case Compare(_, "!=", Things() | Text() as named):
                return named.span == subject.span
        return False

    @staticmethod
    def _subject(named: Things | Text) -> Subject:
        if isinstance(named, Things):
            return Subject(named.ids[0], named.label, named.span or _NOWHERE, True)
        return Subject(named.values[0], named.values[0], named.span or _NOWHERE)

    def _constraint(self, condition: Condition, level: int) -> Constraint:
        while isinstance(condition, tree.Exists):
            condition = condition.condition
        left = next(iter(tree.paths_in(condition)), SELF)
        match condition:
            case Compare(_, "=", Things() | Text() as named):
                kind = "entity" if isinstance(named, Things) else "value"
                return Constraint(kind, self._subject(named), self._back(left), level)
        spans = [n.span for n in condition.walk() if isinstance(n, tree.Constant) and n.span]
        words = self._wording.condition(condition)
        kind = "flag" if kind_of(left, self._catalog) == "flag" else "comparison"
        subject = Subject(words, words, spans[0] if spans else _NOWHERE)
        return Constraint(kind, subject, self._back(left), level)

    def _extreme(self, sort: tree.Sort, level: int) -> Constraint:
        is_date = kind_of(sort.key, self._catalog) == "date"
        word = ("lowest", "highest", "earliest", "latest")[sort.descending + 2 * is_date]
        path = self._back(shown_path(sort.key))
        return Constraint("extreme", Subject(word, word, _NOWHERE), path, level)

    def _back(self, path: Path) -> tuple[PathStep, ...]:
        return self._steps(tuple(step.reversed() for step in reversed(path.steps)))

    def _steps(self, steps: tuple[Step, ...]) -> tuple[PathStep, ...]:
        """A name column is no relation of the index."""
        own = (step for step in steps if step.relation != self._catalog.type(step.owner).name_key)
        return tuple(PathStep(step.relation, step.inverse) for step in own)
