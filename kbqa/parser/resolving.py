"""From a program to a query: the root, the paths and the grouping follow from its columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

from kbqa.catalog.schema import Catalog
from kbqa.parser.binding import Binder
from kbqa.parser.program import (
    AGGREGATES,
    COMPARATORS,
    CONSTANTS,
    DATE_PARTS,
    OPERATORS,
    ORDERS,
    SEARCHES,
    Category,
    Given,
    Program,
    ProgramError,
    Rows,
    Token,
    Words,
)
from kbqa.parser.references import ends_of, inferred_root, route
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import (
    SELF,
    Aggregate,
    Compare,
    Condition,
    Exists,
    Not,
    Path,
    Query,
    Step,
    Value,
    all_of,
    conjuncts,
    has_aggregate,
)

Item = TypeVar("Item")
_SETS = ("also", "except", "without")


def resolve(program: Program, catalog: Catalog, binder: Binder) -> Query:
    """Raises ProgramError for one that is not well formed, or that adds up names."""
    if program[:1] == ("missing",) and len(program) == 2:
        missing = tree.Missing(binder.typed(program[1]), span=binder.span(program[1]))
        return Query(next(iter(catalog.types)), missing=missing)
    return _Resolver(program, catalog, binder).query()


def _is_constant(token: Token | None) -> bool:
    return isinstance(token, Words | Given | Category) or token in CONSTANTS


class _Resolver:
    def __init__(self, program: Program, catalog: Catalog, binder: Binder) -> None:
        self._tokens, self._catalog, self._binder = program, catalog, binder
        self._at, self._root = 0, inferred_root(program, catalog)

    def query(self) -> Query:
        start = self._take()
        select = self._selection(start)
        conditions = self._clauses(select) if self._accept("where") else []
        by = self._several(self._value) if self._accept("by") else []
        ranking = self._ranking()
        if self._accept("from"):
            self._take()
        if self._peek() is not None:
            raise ProgramError("the program goes on past its end")
        having = all_of([c for c in conditions if has_aggregate(c)])
        where = all_of([c for c in conditions if not has_aggregate(c)])
        query = Query(self._root, tuple(dict.fromkeys(select)), where, (), having, **ranking)
        if by or query.is_aggregated:
            return self._grouped(query, by)
        if start == "unique":
            return replace(query, distinct=True)
        return replace(query, select=tuple(dict.fromkeys(map(self._as_row, select))))

    def _selection(self, start: Token) -> list[Value]:
        if start in ("show", "unique"):
            return self._several(self._value)
        if start == "whether":
            every = self._accept("all")
            return [tree.Verdict(cast(Condition, all_of(self._conjunction())), every)]
        if start != "rows" or self._path() != SELF:
            raise ProgramError("a program starts with what it shows")
        kind = self._catalog.type(self._root)
        own = [r for r in self._catalog.owned[kind.name] if r.key != kind.name_key]
        cells = [tree.Listed(r.step) if r.many else Path((r.step,)) for r in own]
        return [*[SELF] * kind.is_named, *cells]

    def _ranking(self) -> dict[str, Any]:
        order, ranking = [], dict[str, Any]()
        while self._peek() in ORDERS:
            word = self._take()
            order.append(tree.Sort(self._value(), word in ("highest", "descending")))
            if word in ("highest", "lowest"):
                ranking["limit"] = 1
        if self._accept("take"):
            ranking = {"limit": self._binder.whole_number(self._take())}
        elif order and self._accept("nth"):
            ranking = {"nth": self._binder.whole_number(self._take())}
        if ranking and self._accept("per"):
            ranking["within"] = tuple(self._several(self._value))
        return ranking | {"order": tuple(order)}

    def _grouped(self, query: Query, by: list[Value]) -> Query:
        def key(value: Value) -> Value:
            return row if (row := self._as_row(value)) != SELF else value

        select = tuple(dict.fromkeys(map(key, query.select)))
        within = tuple(map(key, query.within))
        plain = [value for value in (*select, *map(key, by), *within) if not has_aggregate(value)]
        ranks_rows = query.is_ranked and not any(
            has_aggregate(sort) or key(sort.key) in plain for sort in query.order
        )
        if ranks_rows and not query.having and (query.order or not plain):
            # "The total of the top five" ranks the rows first.
            best = Compare(SELF, "=", replace(query, select=(SELF,)))
            query = Query(query.root, where=all_of([*conjuncts(query.where), best]))
            within = ()
        elif query.order and not plain:
            raise ProgramError("one figure has no order")
        return replace(query, select=select, group=tuple(dict.fromkeys(plain)), within=within)

    def _as_row(self, value: Value) -> Value:
        """A name column stands for its row, so that namesakes stay apart."""
        relation = self._catalog.last(value) if isinstance(value, Path) else None
        if relation and relation.key == self._catalog.type(relation.owner).name_key:
            return Path(cast(Path, value).steps[:-1])
        return value

    def _clauses(self, select: list[Value]) -> list[Condition]:
        conditions = [] if self._peek() in _SETS else self._conjunction()
        while self._peek() in ("else", *_SETS):
            joint = self._take()
            clause = cast(Condition, all_of(self._conjunction()))
            if joint == "else":
                conditions = [tree.Or((cast(Condition, all_of(conditions)), clause))]
                continue
            held = Exists(clause) if joint == "without" else self._also(select[0], clause)
            conditions.append(held if joint == "also" else Not(held))
        return conditions

    def _also(self, shown: Value, clause: Condition) -> Condition:
        """Whether what is shown has rows, any rows, that meet the clause."""
        if isinstance(shown, Aggregate):
            shown = shown.of if shown.function == "count" else SELF
        if has_aggregate(shown):
            shown = SELF
        relation = self._catalog.last(shown) if isinstance(shown, Path) else None
        is_row = shown == SELF
        if relation and relation.owner == self._root:
            # Namesakes have their own linked rows.
            is_linked = any(step.inverse for path in tree.paths_in(clause) for step in path.steps)
            is_row = relation.unique or (relation.role == "name" and is_linked)
        if is_row and not has_aggregate(clause):
            return Exists(clause)
        where = all_of([c for c in conjuncts(clause) if not has_aggregate(c)])
        having = all_of([c for c in conjuncts(clause) if has_aggregate(c)])
        return Compare(
            shown, "=", Query(self._root, (shown,), where, (shown,) * bool(having), having)
        )

    def _conjunction(self) -> list[Condition]:
        conditions: list[Condition] = []
        for condition in self._several(self._alternatives, "and"):
            # "English and French" are two values of one list.
            is_second = isinstance(condition, Compare) and any(
                isinstance(other, Compare)
                and other.left == condition.left
                and other.comparator == condition.comparator == "="
                for other in conditions
            )
            conditions += [Exists(condition)] if is_second else conjuncts(condition)
        return conditions

    def _alternatives(self) -> Condition:
        options = self._several(self._condition, "or")
        return tree.Or(tuple(options)) if len(options) > 1 else options[0]

    def _condition(self) -> Condition:
        if self._peek() in ("present", "blank"):
            is_blank, path = self._take() == "blank", self._path()
            if path == SELF:
                raise ProgramError("a row is always there")
            present: Condition = tree.Present(path)
            if is_blank and any(map(self._catalog.is_many, path.steps)):
                present = Exists(present)
            return Not(present) if is_blank else present
        left, word, binder = self._value(), self._take(), self._binder
        if word in SEARCHES:
            token = self._take()
            text = tree.Text((binder.typed(token),), span=binder.span(token))
            if kind_of(left, self._catalog) == "date" and text.values[0].isalpha():
                return binder.comparison(self._root, left, "=", token)
            return tree.Contains(left, text, cast(Any, word))
        if word == "between":
            return binder.range(self._root, left, self._take(), self._take())
        if word not in COMPARATORS:
            raise ProgramError("a comparison is expected")
        sign = binder.typed_sign(self._peek()) or cast(tree.Comparator, word)
        left = self._as_row(left) if sign in ("=", "!=") and self._peek() != "(" else left
        relation = self._catalog.last(left) if isinstance(left, Path) else None
        if sign == "!=" and relation and relation.many:  # none of its values is that one
            return Not(Exists(self._comparison(left, "=")))
        return self._comparison(left, sign)

    def _comparison(self, left: Value, sign: tree.Comparator) -> Condition:
        if _is_constant(self._peek()):
            return self._binder.comparison(self._root, left, sign, self._take())
        if self._peek() == "(":
            inner = _Resolver(self._bracketed(), self._catalog, self._binder).query()
            return Compare(left, sign, inner)
        right = self._value()
        if isinstance(right, Aggregate) and not has_aggregate(left):
            return Compare(left, sign, Query(self._root, (right,)))
        return Compare(left, sign, right)

    def _value(self) -> Value:
        word = self._peek()
        if _is_constant(word):
            return self._binder.number(self._take(), None)
        if not isinstance(word, str) or word in ("via", "back"):
            return self._path()
        self._take()
        if word == "position":
            return tree.Position()
        if word == "cell":
            path = self._path()
            return tree.Cell(path) if self._catalog.last(path) else path
        if word in DATE_PARTS:
            return self._date_part(word, self._path())
        if word in AGGREGATES:
            return self._aggregate(word)
        if word == "share" and self._peek() in ("count", "sum"):
            return tree.Share(self._aggregate(cast(str, self._take())))
        if word in OPERATORS:
            left, right = self._value(), self._value()
            kinds = {kind_of(side, self._catalog) for side in (left, right)}
            is_duration = kinds == {"date"} and word in ("minus", "gap")
            if not (kinds <= {"number", "flag"} or is_duration) or left == right:
                raise ProgramError("arithmetic takes two numbers")
            return tree.Arithmetic(cast(tree.Operator, word), left, right)
        raise ProgramError("a value is expected")

    def _date_part(self, part: str, path: Path) -> Value:
        relation = self._catalog.last(path)
        if relation and relation.kind == "date":
            return tree.DatePart(cast(tree.Part, part), path)
        if relation and relation.role == "time" and part == "year":
            return path
        raise ProgramError("only a date has parts")

    def _aggregate(self, function: str) -> Aggregate:
        of = self._value()
        if function == "count" and of == SELF:
            of = self._binder.counted(self._root)
        kind = kind_of(of, self._catalog)
        relation = self._catalog.last(of) if isinstance(of, Path) else None
        is_key = relation is not None and relation.role == "key"
        is_empty = relation is not None and not relation.samples
        allowed = {"number", "flag"} | ({"date"} if function == "median" else set())
        if has_aggregate(of) or (
            function not in ("count", "min", "max") and (kind not in allowed or is_key or is_empty)
        ):
            raise ProgramError("only amounts add up")
        where = None
        if self._accept("("):
            where = all_of(self._conjunction())
            if not self._accept(")") or has_aggregate(cast(Condition, where)):
                raise ProgramError("a bracket is open")
        return Aggregate(cast(tree.Function, function), of, where)

    def _path(self) -> Path:
        links = []
        while self._peek() in ("via", "back"):
            is_back, link = self._take() == "back", self._take()
            if not isinstance(link, Step) or not self._catalog.relation(link).target:
                raise ProgramError("only a link can be followed")
            links.append(link.reversed() if is_back else link)
        end = self._take()
        if not isinstance(end, Step | Rows):
            raise ProgramError("a column is expected")
        steps = route(self._root, links, ends_of(end, self._catalog)[0], self._catalog)
        return Path((*steps, end) if isinstance(end, Step) else steps)

    def _bracketed(self) -> Program:
        start, depth = self._at + 1, 0
        while True:
            token = self._take()
            depth += (token == "(") - (token == ")")
            if not depth:
                return self._tokens[start : self._at - 1]

    def _several(self, read: Callable[[], Item], joint: str = ",") -> list[Item]:
        items = [read()]
        while self._accept(joint):
            items.append(read())
        return items

    def _peek(self) -> Token | None:
        return self._tokens[self._at] if self._at < len(self._tokens) else None

    def _take(self) -> Token:
        if self._at >= len(self._tokens):
            raise ProgramError("the program stops short")
        self._at += 1
        return self._tokens[self._at - 1]

    def _accept(self, keyword: str) -> bool:
        found = self._peek() == keyword
        self._at += found
        return found
