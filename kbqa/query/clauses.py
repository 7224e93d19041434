"""A query's conditions as clauses, such as "whose city is Leeds" and "that has no order"."""

from abc import abstractmethod
from typing import Any

from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.nouns import as_noun, is_several, label_words, listed, one
from kbqa.query.phrases import Phrases
from kbqa.query.tree import SELF, Compare, Condition, Exists, Not, Path, Query, Step, Value
from kbqa.query.variants import rebuilt

_SIZES = {"=": "", ">": "over ", ">=": "at least ", "<": "under ", "<=": "at most "}
_TIMES = {"=": "{} ", ">": "after ", ">=": "{} or after ", "<": "before ", "<=": "{} or before "}
_SEARCHES = {"contains": "contain{}", "starts": "start{} with", "ends": "end{} with"}
_MONTHS = "January February March April May June July August September October November December"
_DAY_SECONDS = 86_400


class Clauses(Phrases):
    @abstractmethod
    def subquery(self, query: Query, each: str) -> str:
        """`each` is the word for its rows: "any" or "every"."""

    def condition(self, condition: Condition) -> str:
        return self._statement(condition, "")

    def sentence(self, condition: Condition) -> str:
        """Such as "the salary is over 50000"."""
        return _with_article(self.condition(condition))

    def whose(self, conditions: list[Condition], several: bool = False) -> str:
        match conditions:
            case [tree.Or() as only] if not self._choices(only):
                return self._clause(only, several)[1:-1]  # alone, it needs no brackets
        # Conditions across one link are about one linked row, unless Exists parts them.
        groups: dict[Step | int, list[Condition]] = {}
        for number, condition in enumerate(conditions):
            groups.setdefault(_link_of(condition) or number, []).append(condition)
        clauses, plain = [], list[Condition]()
        for key, own in groups.items():
            if isinstance(key, Step):
                clauses.append(self._linked(key, own, several, negated=False))
            else:
                plain += own
        return " and ".join([*self._clauses(plain, several), *clauses])

    def _clauses(self, conditions: list[Condition], several: bool) -> list[str]:
        match conditions:
            case [
                Compare(left, ">=", tree.Constant() as low),
                Compare(same, "<=", high),
                *rest,
            ] if left == same and isinstance(high, tree.Constant):
                ends = f"between {self._operand(low, left)} and {self._operand(high, left)}"
                return [f"whose {self._is(left, '', ends)}", *self._clauses(rest, several)]
            case [first, *rest]:
                return [self._clause(first, several), *self._clauses(rest, several)]
        return []

    def _clause(self, condition: Condition, several: bool) -> str:
        match condition:
            case Exists(inner):
                if isinstance(inner, tree.Or):
                    return self._clause(inner, several)
                return self.whose(tree.conjuncts(inner), several)
            case Not(Exists(inner) | (tree.Present(Path((_,))) as inner)) if link := _link_of(
                inner
            ):
                return self._linked(link, tree.conjuncts(inner), several, negated=True)
            case Compare(Path(()), "=" | "!=" as sign, Query() as inner):
                return self._among(inner, several, sign == "!=")
            case Not(Compare(Path(()), "=", Query() as inner)):
                return self._among(inner, several, True)
            case tree.Or(parts) if not self._choices(condition):
                options = [self.whose(tree.conjuncts(part), several) for part in parts]
                return f"({(', or ' if ' and ' in ''.join(options) else ' or ').join(options)})"
        statement = self.condition(condition)
        return f"{'for which' if statement.startswith('it is ') else 'whose'} {statement}"

    def _among(self, query: Query, several: bool, negated: bool) -> str:
        verb = ("are" if several else "is") + " not" * negated
        return f"that {verb} {'among ' * query.is_ranked}{self.subquery(query, 'any')}"

    def _linked(self, link: Step, conditions: list[Condition], several: bool, negated: bool) -> str:
        relation, beyond = self._catalog.relation(link), type(self)(self._catalog, link.owner)
        rest = [_past_link(c) for c in conditions if c != tree.Present(Path((link,)))]
        row = beyond._noun + (f" {beyond.whose(rest)}" if rest else "")
        if self._is_plain_link(link):
            return f"that {'have' if several else 'has'} {f'no {row}' if negated else one(row)}"
        role = f"{'are' if several else 'is'} the {as_noun(label_words(relation.label))}"
        return f"that {role} of {f'no {row}' if negated else one(row)}"

    def _statement(self, condition: Condition, denial: str) -> str:
        """`denial` is "not", "never" or empty."""
        match condition:
            case Not(Exists(inner)) if not denial:
                steps = (step for path in tree.paths_in(inner) for step in path.steps)
                is_many = any(map(self._catalog.is_many, steps))
                return self._statement(inner, "never" if is_many else "not")
            case Not(inner) if not denial:
                return self._statement(inner, "not")
            case Exists(inner):
                return self._statement(Not(condition) if denial else inner, "")
            case tree.Present(path):
                return self._is(path, "", "missing" if denial else "recorded")
            case tree.Contains(left, text, place):
                return self._does(left, denial, _SEARCHES[place], f'"{self.value(text)}"')
            case Compare() if not (denial and condition.comparator == "!="):
                return self._comparison(condition, denial)
            case tree.Or() if choices := self._choices(condition):
                return self._comparison(choices, denial)
            case tree.And(parts) | tree.Or(parts) if not denial:
                first, *rest = map(self.condition, parts)
                joint = " and " if isinstance(condition, tree.And) else " or "
                whole = joint.join([first, *map(_with_article, rest)])
                return whole if isinstance(condition, tree.And) else f"({whole})"
        return f"it is {denial} true that ({self.sentence(condition)})"

    def _choices(self, condition: tree.Or) -> Compare | None:
        """One comparison for "is Leeds or is York"."""
        lefts, labels = set(), []
        for part in condition.conditions:
            match part:
                case Compare(left, "=", tree.Text() | tree.Things() | tree.Number() as right):
                    lefts.add(left)
                    labels.append(self._operand(right, left))
                case _:
                    return None
        if len(lefts) != 1:
            return None
        return Compare(lefts.pop(), "=", tree.Text((listed(labels, "or"),)))

    def _comparison(self, comparison: Compare, denial: str) -> str:
        left, sign, right = comparison.left, comparison.comparator, comparison.right
        if isinstance(right, Query):
            operand = self.subquery(right, "any" if sign in ("=", "!=") else "every")
        else:
            operand = self._operand(right, left)
        relation = self._catalog.last(left) if isinstance(left, Path) else None
        is_list = relation and relation.many and is_several(self.value(left))
        if is_list and sign == "=" and denial != "not":
            return self._does(left, denial and "not", "include{}", operand)
        if sign == "!=":
            sign, denial = "=", "not"
        is_date, degree = kind_of(left, self._catalog) == "date", _SIZES[sign]
        if isinstance(right, tree.Period):
            is_day = is_date and right.end - right.start <= _DAY_SECONDS
            degree = _TIMES[sign].format("on" if is_day else "in")
        elif sign != "=" and (is_date or isinstance(left, tree.DatePart)):
            degree = _TIMES[sign].format("on" if is_date else "in")
        return self._is(left, denial, degree + operand)

    def _is(self, left: Value, denial: str, rest: str) -> str:
        subject, several = self._subject_of(left)
        return " ".join(filter(None, (subject, "are" if several else "is", denial, rest)))

    def _does(self, left: Value, denial: str, verb: str, rest: str) -> str:
        subject, several = self._subject_of(left)
        if denial == "not":
            return f"{subject} {'do' if several else 'does'} not {verb.format('')} {rest}"
        return " ".join(filter(None, (subject, denial, verb.format("" if several else "s"), rest)))

    def _subject_of(self, left: Value) -> tuple[str, bool]:
        """Its words, and whether they take "are"."""
        words = "name" if left == SELF else self.value(left)
        return words, is_several(words) and kind_of(left, self._catalog) != "flag"

    def _operand(self, right: Value, left: Value) -> str:
        if isinstance(right, tree.Number):
            names: dict[Any, str] = {}
            if kind_of(left, self._catalog) == "flag":
                names = {0: "no", 1: "yes"}
            elif isinstance(left, tree.DatePart) and left.part == "month of year":
                names = dict(enumerate(_MONTHS.split(), 1))
            return names.get(right.value, self.value(right))
        return self.the(right)


def _with_article(statement: str) -> str:
    if statement.startswith("("):
        return f"({_with_article(statement[1:])}"
    return statement if statement.startswith("it is ") else f"the {statement}"


def _link_of(condition: Condition) -> Step | None:
    """The link back to other rows at which all that the condition looks at starts."""
    starts = set()
    for node in condition.walk():
        if isinstance(node, Exists | tree.Aggregate | tree.Position | tree.Listed):
            return None
        if isinstance(node, Not) and isinstance(node.condition, tree.Present):
            if len(node.condition.of.steps) == 1:
                return None
        elif isinstance(node, Path):
            starts.add(node.steps[0] if node.steps else None)
    link = starts.pop() if len(starts) == 1 else None
    return link if link and link.inverse else None


def _past_link(node: Any) -> Any:
    """As seen from the row at the end of its first step."""
    if isinstance(node, Path):
        return Path(node.steps[1:])
    return node if isinstance(node, Query) else rebuilt(node, _past_link)
