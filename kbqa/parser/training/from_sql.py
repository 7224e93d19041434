"""A question's SQL, in SQLite's dialect, as a program."""

from collections.abc import Iterator
from typing import Any

import sqlglot
from sqlglot import exp

from kbqa.catalog.schema import Catalog
from kbqa.parser.program import Given, Program, ProgramError, Rows, Token
from kbqa.parser.references import inferred_root, spelled
from kbqa.parser.training.sql_scope import Scope
from kbqa.query.tree import Step

_AGGREGATES = {exp.Sum: "sum", exp.Avg: "mean", exp.Min: "min", exp.Max: "max"}
_AGGREGATES |= {exp.Median: "median", exp.Stddev: "deviation"}
_OPERATORS = {exp.Sub: "minus", exp.Add: "plus", exp.Mul: "times", exp.Div: "ratio"}
_COMPARATORS = {exp.EQ: "=", exp.NEQ: "!=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}


def program_of(sql: str, catalog: Catalog) -> Program:
    """Raises ProgramError for SQL that no program can say."""
    try:
        statement = sqlglot.parse_one(sql, read="sqlite")
    except sqlglot.errors.SqlglotError as error:
        raise ProgramError(f"the SQL cannot be read: {str(error).splitlines()[0]}") from error
    return tuple(_statement(statement, catalog))


def _statement(statement: Any, catalog: Catalog) -> list[Token]:
    statement = statement.unnest()
    if isinstance(statement, exp.SetOperation):
        return _Select(statement.left, catalog).tokens(statement)
    return _Select(statement, catalog).tokens()


def _parts(node: Any, joint: type) -> list[Any]:
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if isinstance(node, joint):
        return [*_parts(node.left, joint), *_parts(node.right, joint)]  # type: ignore[attr-defined]
    return [node]


def _joined(parts: list[list[Token]], joint: str) -> list[Token]:
    return [token for part in parts if part for token in (joint, *part)][1:]


class _Select:
    def __init__(self, select: Any, catalog: Catalog) -> None:
        if not isinstance(select, exp.Select):
            raise ProgramError("only SELECT can be said")
        self._select, self._catalog = select, catalog
        self.scope = Scope(select, catalog)
        self._shown = [item.unalias().unnest() for item in select.expressions]
        self._aliases = {e.alias.lower(): e.this for e in select.expressions if e.alias}
        self._last: list[Token] = []  # a clause that must follow the others

    def tokens(self, operation: Any = None) -> list[Token]:
        arguments = self._select.args
        ranking = self._extreme_row() or self._ranking(operation or self._select)
        if isinstance(self._shown[0], exp.Star):
            shown: list[Token] = ["rows", Rows(self.scope.root_type)]
        else:
            start = "unique" if arguments.get("distinct") else "show"
            shown = [start, *_joined([self._value(item) for item in self._shown], ",")]
        by = _joined([self._key(key) for key in self._group() if not self._is_shown(key)], ",")
        where = self.conditions()
        if operation is not None:
            where = self._combined(where, operation)
        tokens = [*shown, *["where"] * bool(where), *where, *["by"] * bool(by), *by, *ranking]
        if inferred_root(tuple(tokens), self._catalog) != self.scope.root_type:
            tokens += ["from", Rows(self.scope.root_type)]
        return tokens

    @property
    def is_plain(self) -> bool:
        return not any(self._select.args.get(part) for part in ("group", "having", "limit")) and (
            not any(item.find(exp.AggFunc) for item in self._shown)
        )

    def conditions(self, must_exist: bool = False) -> list[Token]:
        having = self._select.args.get("having")
        nodes = [*self.scope.filters, *(_parts(having.this, exp.And) if having else ())]
        parts = [self._alternatives(node, len(nodes) == 1) for node in nodes]
        for alias in self.scope.unused(must_exist):
            parts.append(["present", *self.scope.rows(alias)])
        return [*_joined(parts, "and"), *self._last]

    def _group(self) -> list[Any]:
        group = self._select.args.get("group")
        return group.expressions if group and self._select.find(exp.AggFunc) else []

    def _is_shown(self, key: Any) -> bool:
        columns = [item for item in self._shown if isinstance(item, exp.Column)]
        return any(self.scope.identifies(column, key) for column in columns)

    def _key(self, key: Any) -> list[Token]:
        if isinstance(key, exp.Column):
            alias, relation = self.scope.column(key)
            if relation.unique and not relation.target and self.scope.paths[alias]:
                return self.scope.rows(alias)
        return [token for token in self._value(key) if token != "cell"]

    def _extreme_row(self) -> list[Token]:
        """`SELECT name, max(age)` and `WHERE age = (SELECT max(age) ...)` both rank the rows."""
        extremes = [item for item in self._shown if isinstance(item, exp.AggFunc)]
        filters, extreme = self.scope.filters, None
        if self._select.args.get("group") or self._select.args.get("order"):
            return []
        if len(extremes) == 1 < len(self._shown) and isinstance(extremes[0], exp.Min | exp.Max):
            extreme, key = extremes[0], extremes[0].this
            self._shown = [key if item is extreme else item for item in self._shown]
        elif len(filters) == 1 and isinstance(filters[0], exp.EQ) and not extremes:
            key, inner = filters[0].left, filters[0].right.unnest()
            if isinstance(inner, exp.Select) and not inner.args.get("where"):
                found = inner.expressions[0]
                if (
                    isinstance(found, exp.Min | exp.Max)
                    and found.this.name.lower() == key.name.lower()
                ):
                    extreme = found
                    filters.clear()
        if extreme is None:
            return []
        return ["highest" if isinstance(extreme, exp.Max) else "lowest", *self._value(key)]

    def _ranking(self, statement: Any) -> list[Token]:
        order, limit = statement.args.get("order"), statement.args.get("limit")
        tokens: list[Token] = []
        for sort in order.expressions if order else ():
            words = ("lowest", "highest") if limit else ("ascending", "descending")
            tokens += [words[bool(sort.args.get("desc"))], *self._value(sort.this)]
        if offset := statement.args.get("offset"):
            return [*tokens, "nth", Given(str(int(offset.expression.name) + 1))]
        if limit and not (limit.expression.name == "1" and order):
            tokens += ["take", Given(limit.expression.name)]
        return tokens

    def _combined(self, where: list[Token], operation: Any) -> list[Token]:
        other = _Select(operation.right.unnest(), self._catalog)
        key = self._shown[0]
        if other.is_plain and self.scope.adopt(key, other.scope, other._shown[0]):
            theirs = other.conditions(must_exist=True)
            if isinstance(operation, exp.Union) and self.is_plain and where and theirs:
                return [*where, "else" if "and" in (*where, *theirs) else "or", *theirs]
            if isinstance(operation, exp.Except) and theirs:
                return self._lacking(where, theirs, by_row=self._shows_rows())
            if isinstance(operation, exp.Intersect) and theirs:
                return _joined([where, theirs], "also")
        if isinstance(operation, exp.Union):
            raise ProgramError("a union of unlike queries")
        sign = "=" if isinstance(operation, exp.Intersect) else "!="
        inner = _statement(operation.right, self._catalog)
        return _joined([where, [*self._value(key), sign, "(", *inner, ")"]], "and")

    def _shows_rows(self) -> bool:
        first = self._shown[0]
        if not isinstance(first, exp.Column):
            return not first.find(exp.Distinct)
        relation = self.scope.column(first)[1]
        return relation.unique or relation.role == "name"

    def _lacking(self, where: list[Token], theirs: list[Token], by_row: bool) -> list[Token]:
        if by_row and theirs[0] == "present" and "and" not in theirs:
            return _joined([where, ["blank", *theirs[1:]]], "and")
        return [*where, "without" if by_row and not self._shows_rows() else "except", *theirs]

    def _alternatives(self, node: Any, is_alone: bool) -> list[Token]:
        options = [_parts(option, exp.And) for option in _parts(node, exp.Or)]
        parts = [_joined([self._condition(part) for part in own], "and") for own in options]
        if all(len(own) == 1 for own in options):
            return _joined(parts, "or")
        if not is_alone:
            raise ProgramError("the conditions are nested too deeply")
        return _joined(parts, "else")

    def _condition(self, node: Any) -> list[Token]:
        negated = isinstance(node, exp.Not)
        node = node.this.unnest() if negated else node
        negated ^= bool(node.args.get("negate"))
        if isinstance(node, exp.In):
            return self._membership(node, negated)
        left = self._value(node.this)
        if isinstance(node, exp.Is):
            return ["present" if negated else "blank", *(t for t in left if t != "cell")]
        if isinstance(node, exp.Like):
            pattern = node.expression.name
            word = {(True, True): "contains", (False, True): "starts", (True, False): "ends"}.get(
                (pattern.startswith("%"), pattern.endswith("%")), "="
            )
            tokens = [*left, word, Given(pattern.strip("% "))]
            if negated:
                self._last += ["without", *tokens]
            return [] if negated else tokens
        if isinstance(node, exp.Between) and not negated:
            return [
                *left,
                "between",
                *self._value(node.args["low"]),
                *self._value(node.args["high"]),
            ]
        if type(node) not in _COMPARATORS or negated:
            raise ProgramError(f"{node.sql()} cannot be said")
        if node.expression.name.lower() in ("null", "") and node.expression.is_string:
            return ["blank" if isinstance(node, exp.EQ) else "present", *left]
        return [*left, _COMPARATORS[type(node)], *self._value(node.expression)]

    def _membership(self, node: Any, negated: bool) -> list[Token]:
        sign, inner = "!=" if negated else "=", node.args.get("query")
        if inner is None:
            left = self._value(node.this)
            options = [[*left, sign, *self._value(item)] for item in node.expressions]
            return _joined(options, "and" if negated else "or")
        if isinstance(inner.unnest(), exp.Select):
            other = _Select(inner.unnest(), self._catalog)
            if other.is_plain and self.scope.adopt(node.this, other.scope, other._shown[0], True):
                theirs = other.conditions(must_exist=True)
                if theirs and not negated and not other._last:
                    return theirs
                if theirs and not other._last:
                    lacking = self._lacking([], theirs, by_row=True)
                    if lacking[0] == "blank":
                        return lacking
                    self._last += lacking
                    return []
        return [*self._value(node.this), sign, "(", *_statement(inner, self._catalog), ")"]

    def _value(self, node: Any) -> list[Token]:
        node = node.unnest()
        if isinstance(node, exp.Select | exp.SetOperation):
            return ["(", *_statement(node, self._catalog), ")"]
        if isinstance(node, exp.Literal | exp.Neg):
            return [Given(node.name if node.is_string else node.sql())]
        if isinstance(node, exp.Column):
            if not node.table and node.name.lower() in self._aliases:
                named = self._aliases[node.name.lower()]
                if not any(column.name == node.name for column in named.find_all(exp.Column)):
                    return self._value(named)
            if node.this.args.get("quoted") and not self.scope.knows(node):
                return [Given(node.name)]  # SQLite takes it for a string
            return list(self._column(node))
        if isinstance(node, exp.Count):
            if isinstance(node.this, exp.Distinct):
                counted = self._value(node.this.expressions[0])
                return ["count", *(token for token in counted if token != "cell")]
            return ["count", *self.scope.rows(self.scope.finest)]
        if type(node) in _AGGREGATES:
            of = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
            return [_AGGREGATES[type(node)], *self._value(of)]
        if type(node) in _OPERATORS:
            return [_OPERATORS[type(node)], *self._value(node.left), *self._value(node.right)]
        if isinstance(node, exp.Cast | exp.Lower | exp.Upper | exp.Round):
            return self._value(node.this)
        raise ProgramError(f"{node.sql()} cannot be said")

    def _column(self, node: Any) -> Iterator[Token]:
        alias, relation = self.scope.column(node)
        self.scope.used.add(alias)
        if relation.target and relation.has_own_text:
            yield "cell"
        step: Step = relation.step
        yield from spelled(self.scope.root_type, self.scope.paths[alias], step, self._catalog)
