"""A query's values and conditions as SPARQL expressions. A blank is an error or unbound there."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from kbqa.catalog.schema import Relation
from kbqa.engines.engine import QueryError
from kbqa.engines.sparql import constants
from kbqa.engines.sparql.blocks import NOTHING, Block, Variables
from kbqa.engines.sparql.names import name_of
from kbqa.engines.sparql.triples import Triples
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import Compare, Condition, Path, Query, Value
from kbqa.query.wording import Wording
from kbqa.sources.endpoints.terms import braced, iri, select, string
from kbqa.sources.graphs.statements import BLANK_PREFIX

_SEARCHES = {"contains": "CONTAINS", "starts": "STRSTARTS", "ends": "STRENDS"}
_SORTS = {"link": "text", "flag": "number"}


@dataclass
class Context:
    """What the parts of one statement share, and what it has come to rely on."""

    triples: Triples
    subquery: "Callable[[Context, Query], Expressions]"
    is_anchored: bool
    variables: Variables = field(default_factory=Variables)
    tidy: dict[str, bool] = field(default_factory=dict)  # of each predicate that is followed
    # The odd values of a predicate: as SPARQL, with and without offsets, and as they were written.
    tables: dict[tuple[str, bool], list[tuple[str, str]]] = field(default_factory=dict)
    spellings: dict[str, dict[float, str]] = field(default_factory=lambda: defaultdict(dict))
    read_as_text: set[str] = field(default_factory=set)  # predicates
    reads_names: bool = False  # for more than showing them
    reads_everything: bool = False

    def is_tidy(self, relation: Relation) -> bool:
        if relation.key not in self.tidy:
            self.tidy[relation.key] = self.triples.is_tidy(relation, self.is_anchored)
        return self.tidy[relation.key]


def quotient(top: str, bottom: str) -> str:
    """In decimals where that can be. Some servers round the quotient of two whole numbers, and a
    double divided by zero would be infinite."""
    either = f"COALESCE(({top} + 0.0) / {bottom}, xsd:double({top}) / {bottom})"
    return f"IF({bottom} = 0, {NOTHING}, {either})"


def lower(text: str) -> str:
    return string(text.lower()) if text.isascii() else f"LCASE({string(text)})"


class Expressions(ABC):
    """Those over a row with its linked rows, or over a group of rows."""

    def __init__(self, context: Context, root: str, block: Block) -> None:
        self.context, self.root, self.block = context, root, block
        self.triples, self.catalog = context.triples, context.triples.catalog
        self.tells_no_from_blank = False

    @abstractmethod
    def term(self, path: Path) -> str:
        """A variable for the thing or the literal at the path's end."""

    @abstractmethod
    def parts(self) -> list[str]:
        """The patterns so far."""

    def hint(self, value: Value) -> str:
        return Wording(self.catalog, self.root).heading(value)

    def variable(self, value: Value) -> str:
        return self.block.bind(self.value(value), f"{self.hint(value)} value")

    def sort_of(self, value: Value) -> str:
        """Text, number or date: what it can be compared with."""
        kind = kind_of(value, self.catalog)
        return _SORTS.get(kind, kind)

    def is_thing(self, value: Value) -> bool:
        return isinstance(value, Path) and kind_of(value, self.catalog) == "link"

    def text(self, value: Value) -> str:
        """As the graph spells it. A thing reads as its name."""
        if isinstance(value, Path):
            return self._cell_text(value)
        return self.value(value) if self.sort_of(value) == "text" else f"STR({self.value(value)})"

    def _cell_text(self, path: Path) -> str:
        term, relation = self.term(path), self.catalog.last(path)
        is_tidy = relation is None or self.context.is_tidy(relation)
        if relation and relation.kind != "link":
            self.context.read_as_text.add(relation.key)
            if is_tidy:
                return f"STR({term})"
        self.context.reads_names = True
        text = name_of(self.block, term, self.triples)
        if relation and not is_tidy:
            is_address = f"REGEX(STR({term}), {string(self.triples.addresses(relation))})"
            address = f'REPLACE(STR({term}), "^(mailto|tel):", "")'
            trimmed = rf'REPLACE(STR({term}), "^\\s+|\\s+$", "")'
            text = f"IF(COALESCE({is_address}, false), {address}, {text})"
            text = f"IF(isLiteral({term}), {trimmed}, {text})"
        return self.block.bind(text, f"{term} text")

    def identity(self, value: Value) -> str:
        """The same term for values that belong in one group."""
        if isinstance(value, Path) and self.is_thing(value):
            return self.term(value)
        if self.sort_of(value) == "text":
            return f"LCASE({self.value(value)})" if isinstance(value, Path) else self.value(value)
        return self.spelled_alike(self.in_utc(value), value)

    def spelled_alike(self, expression: str, value: Value) -> str:
        """2 and 2.0 are equal, but are different terms. So are 0 and -0."""
        is_number = self.sort_of(value) == "number"
        return f"STR(xsd:double({expression}) + 0)" if is_number else f"STR({expression})"

    def in_utc(self, value: Value) -> str:
        """Like `value`, but a date has no offset."""
        return self.value(value)

    def number(self, value: Value) -> str:
        if self.sort_of(value) != "number":
            raise QueryError(f"The query calculates with {self.hint(value)}, which is no number.")
        return self.value(value)

    def _date(self, value: Value) -> str:
        if self.sort_of(value) != "date":
            raise QueryError(f"The query takes {self.hint(value)} for a date, which it is not.")
        return self.block.bind(self.in_utc(value), f"{self.hint(value)} date")

    def _day(self, value: Value) -> str:
        return self.block.bind(constants.day_number(self._date(value)), f"{self.hint(value)} day")

    def value(self, value: Value) -> str:
        match value:
            case tree.Cell(path):
                return self.text(path)
            case tree.DatePart("weekday", path):
                return constants.weekday(self._day(path))
            case tree.DatePart(part, path):
                return constants.date_part(part, self._date(path))
            case tree.Arithmetic():
                return self._arithmetic(value)
            case tree.Number(number):
                return constants.number(number)
            case tree.Text(texts):
                return string(texts[0])
            case tree.Period() | tree.Things():
                return string(value.label)
        raise QueryError(f"SPARQL cannot give {self.hint(value)} here.")

    def _arithmetic(self, value: tree.Arithmetic) -> str:
        is_dated, sides = self.sort_of(value.left) == "date", (value.left, value.right)
        left, right = map(self._day if is_dated else self.number, sides)
        if value.operator == "gap":
            return f"ABS({left} - {right})"
        if value.operator == "minus" or is_dated:
            return f"({left} - {right})"
        if value.operator == "plus":
            return f"({left} + {right})"
        left, right = (self.block.bind(side, "operand") for side in (left, right))
        if value.operator == "ratio":
            return quotient(left, right)
        return f"COALESCE({left} * {right}, xsd:double({left}) * {right})"  # a decimal may overflow

    def condition(self, condition: Condition) -> str:
        match condition:
            case tree.And(parts) | tree.Or(parts) if parts:
                joint = " && " if isinstance(condition, tree.And) else " || "
                return f"({joint.join(map(self.condition, parts))})"
            case tree.Not(inner):
                return f"!COALESCE({self.condition(inner)}, false)"
            case tree.Present(path):
                return f"BOUND({self.term(path)})"
            case tree.Contains(left, text, place):
                return f"{_SEARCHES[place]}(LCASE({self.text(left)}), {lower(text.values[0])})"
            case Compare():
                return f"({self._comparison(condition)})"
        raise QueryError("SPARQL cannot test this condition here.")

    def _comparison(self, comparison: Compare) -> str:
        left, sign, right = comparison.left, comparison.comparator, comparison.right
        is_equality, sort = sign in ("=", "!="), self.sort_of(left)
        negation = "!" * (sign == "!=")
        match right:
            case Query():
                return (self._among if is_equality else self._beyond)(left, sign, right)
            case tree.Things() if is_equality and isinstance(left, Path):
                return f"{negation}({self._is_one_of(left, right)})"
            case tree.Text(texts) if is_equality:
                among = ", ".join(map(lower, texts))
                return f"{negation}(LCASE({self.text(left)}) IN ({among}))"
            case tree.Period(start, end):
                written = constants.moment if sort == "date" else constants.number
                value = self.value(left) if sort == "date" else self.number(left)
                value = self.block.bind(value, f"{self.hint(left)} value")
                if is_equality:
                    return f"{negation}({value} >= {written(start)} && {value} < {written(end)})"
                bound = written(end if sign in (">", "<=") else start)
                return f"{value} {'>=' if '>' in sign else '<'} {bound}"
            case tree.Number() if sort == "text":
                return f"xsd:double({self.value(left)}) {sign} {self.value(right)}"
        if is_equality and self.is_thing(left) and self.is_thing(right):
            return f"{negation}sameTerm({self.identity(left)}, {self.identity(right)})"
        self._check_alike(left, right, self)
        if is_equality and sort == "text":
            return f"LCASE({self.value(left)}) {sign} LCASE({self.value(right)})"
        return f"{self.value(left)} {sign} {self.value(right)}"

    def _check_alike(self, left: Value, right: Value, theirs: "Expressions") -> None:
        """SPARQL would find nothing, and not say why."""
        if self.sort_of(left) != theirs.sort_of(right):
            raise QueryError(f"{self.hint(left)} cannot be compared with {theirs.hint(right)}.")

    def iris(self, things: tree.Things) -> list[str]:
        """Those of the things that have one."""
        index, found = self.triples.index, []
        for key in things.ids:
            node = index.find(key)
            if not key.startswith(BLANK_PREFIX) and (node is None or not index.is_value[node]):
                try:
                    found.append(iri(key))
                except ValueError:
                    raise QueryError(f"The graph has nothing with the id {key!r}.") from None
        return found

    def _is_one_of(self, path: Path, things: tree.Things) -> str:
        term, iris = self.term(path), self.iris(things)
        tests = [f"{term} IN ({', '.join(iris)})"] if iris else []
        blanks = [key for key in things.ids if key.startswith(BLANK_PREFIX)]
        if blanks:  # a query cannot point at a blank node
            self.triples.check_told_by_name(blanks, things.label)
            tests.append(f"(isBlank({term}) && {self.text(path)} = {string(things.label)})")
        if len(iris) + len(blanks) < len(things.ids) or not tests:
            tests.append(f"(!isBlank({term}) && {self.text(path)} = {string(things.label)})")
        return " || ".join(tests)

    def _found(self, query: Query) -> tuple["Expressions", Value]:
        if not query.select:
            raise QueryError("A subquery selects nothing. Give it a value under `select`.")
        return self.context.subquery(self.context, query), query.select[0]

    def _beyond(self, left: Value, sign: str, query: Query) -> str:
        inner, shown = self._found(query)
        self._check_alike(left, shown, inner)
        found, bar = inner.variable(shown), self.block.variable(object(), "bar")
        extreme = f"({'MAX' if '>' in sign else 'MIN'}({found}) AS {bar})"
        rows = select([extreme], *inner.parts(), f"FILTER(BOUND({found}))")
        self.block.steps.append(f"OPTIONAL {braced(rows)}")
        return f"{self.value(left)} {sign} {bar}"

    def _among(self, left: Value, sign: str, query: Query) -> str:
        inner, shown = self._found(query)
        sides = (self, left), (inner, shown)
        by_text = not all(own.is_thing(value) for own, value in sides) and (
            self.sort_of(left) == "text" or self.sort_of(left) != inner.sort_of(shown)
        )
        mine, theirs = (
            f"LCASE({own.text(value)})" if by_text else own.identity(value) for own, value in sides
        )
        key, hit = self.block.joinable(mine, self.hint(left)), self.block.variable(object(), "hit")
        found = inner.block.bind(theirs, "found")
        patterns = [*inner.parts(), f"FILTER(BOUND({found}))"]
        shown_as = [f"({inner.block.or_blank(found)} AS {key})", f"(true AS {hit})"]
        self.block.steps.append(f"OPTIONAL {braced(select(shown_as, *patterns, distinct=True))}")
        is_among = f"BOUND({hit})"
        if key != mine and (sign == "!=" or self.tells_no_from_blank):
            # A blank is neither among them nor not, unless there are none.
            some = self.block.variable(object(), "some")
            first = select([f"(true AS {some})"], *patterns, then="LIMIT 1")
            self.block.steps.append(f"OPTIONAL {braced(first)}")
            is_blank = f"!BOUND({self.block.bind(mine, self.hint(left))})"
            is_among = f"IF({is_blank} && BOUND({some}), {NOTHING}, {is_among})"
        return is_among if sign == "=" else f"!{is_among}"
