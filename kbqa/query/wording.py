"""A query in plain English."""

from kbqa.catalog.schema import Catalog
from kbqa.english.words import identifier_words
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Aggregate, Compare, Condition, Path, Query, Sort, Value

_FUNCTIONS = {
    **{"sum": "total", "mean": "average", "min": "lowest", "max": "highest"},
    **{"median": "median", "deviation": "standard deviation of"},
}
_DATE_FUNCTIONS = {"min": "earliest", "max": "latest"}
_SIGNS = {"=": "is", "!=": "is not", ">": "is over", ">=": "is at least", "<": "is under"}
_SIGNS["<="] = "is at most"
_DATE_SIGNS = {"=": "is in", "!=": "is not in", ">": "is after", ">=": "is in or after"}
_DATE_SIGNS |= {"<": "is before", "<=": "is in or before"}
_SEARCHES = {"contains": "contains", "starts": "starts with", "ends": "ends with"}
_ARITHMETIC = {
    **{"minus": "{} minus {}", "gap": "difference between {} and {}", "plus": "{} plus {}"},
    **{"times": "{} times {}", "ratio": "{} divided by {}"},
}
_PREPOSITIONS = tuple(f" {w}" for w in "by to at in of from with under after for on".split())  # noqa: SIM905


def label_words(label: str) -> str:
    """A header as it reads in a sentence."""
    return label if " " in label or label.isupper() else identifier_words(label) or label


def of_words(relation: str, owner: str) -> str:
    is_verb = relation.lower().endswith(_PREPOSITIONS)
    return f'"{relation}" of {owner}' if is_verb else f"the {relation} of {owner}"


def number_text(number: float, decimals: int = 6) -> str:
    text = f"{number:.{decimals}f}".rstrip("0").rstrip(".") if number % 1 else f"{number:.0f}"
    return "0" if text == "-0" else text


def in_words(query: Query, catalog: Catalog) -> str:
    """Such as "the total sales for each region, where the year is 2024"."""
    return Wording(catalog, query.root).query(query)


class Wording:
    def __init__(self, catalog: Catalog, root: str) -> None:
        self._catalog, self._root = catalog, root
        self._noun = catalog.type(root).noun

    def query(self, query: Query) -> str:
        if query.missing:
            return f'"{query.missing.text}", which the KB lacks'
        conditions = tree.conjuncts(query.where)
        named = next((c for c in conditions if _names_root(c)), None)
        rest = [self.condition(c) for c in conditions if c is not named]
        subject = self._operand(named.right, SELF) if isinstance(named, Compare) else ""
        shown = [v for v in query.select if v not in query.group] or list(query.select)
        groups = [value for value in query.group if value not in shown]
        text = _listed([self._shown(value, subject, query) for value in shown])
        text += f" for each {_listed([self.value(value) for value in groups])}" if groups else ""
        if rest:
            joint = " whose " if shown == [SELF] and not subject else ", where the "
            text += joint + " and the ".join(rest)
        if query.having:
            text += f", with a {self.condition(query.having).replace(' is ', ' ', 1)}"
        return text + self._ranking(query)

    def _shown(self, value: Value, subject: str, query: Query) -> str:
        if isinstance(value, tree.Verdict):
            whose = (
                f"for {subject}"
                if subject
                else f"for {'every' if value.every else 'any'} {self._noun}"
            )
            return f"whether, {whose}, the {self.condition(value.condition)}"
        if value == SELF:
            return subject or f"{'the' if query.is_ranked else 'each'} {self._noun}"
        if isinstance(value, Path) and subject:
            return self.chain(value, subject)
        text = f"{'each different' if query.distinct else 'the'} {self.value(value)}"
        if subject:
            return f"{text} of {subject}"
        is_last = value is query.select[-1] and not (query.is_aggregated or query.distinct)
        return f"{text} of {'the' if query.is_ranked else 'each'} {self._noun}" if is_last else text

    def chain(self, path: Path, start: str) -> str:
        """Such as "the city of the manager of Ada"."""
        for step in path.steps:
            name = label_words(self._catalog.relation(step).label)
            if step.inverse:
                start = f"each {self._catalog.type(step.owner).noun} whose {name} is {start}"
            else:
                start = of_words(name, start)
        return start

    def _ranking(self, query: Query) -> str:
        if not query.order:
            return f", the first {query.limit}" if query.limit else ""
        keys = _listed([self._extreme(sort) for sort in query.order])
        if not query.is_ranked:
            return f", with the {keys} first"
        place = f" in place {query.nth}" if query.nth else f" {query.limit}" * (query.limit != 1)
        within = _listed([self.value(value) for value in query.within])
        text = f", the top{place} by {keys}" if query.limit != 1 else f", with the {keys}"
        return text + (f" for its {within}" if within else "")

    def _extreme(self, sort: Sort) -> str:
        key, function = sort.key, "max" if sort.descending else "min"
        if isinstance(key, tree.Position):
            return f"{'last' if sort.descending else 'first'} place in the file"
        words = _DATE_FUNCTIONS if kind_of(key, self._catalog) == "date" else _FUNCTIONS
        return f"{words[function]} {self.value(key)}"

    def heading(self, value: Value) -> str:
        """A column's name, with headers as the file spells them."""
        return self.value(value, as_written=True)

    def value(self, value: Value, as_written: bool = False) -> str:
        def said(part: Value) -> str:
            return self.value(part, as_written)

        match value:
            case Path():
                return self._path(value, as_written)
            case tree.Cell(path):
                return said(path)
            case tree.Listed(step):
                return said(Path((step,)))
            case tree.Position():
                return "place in the file"
            case tree.DatePart(part, path):
                return f"{part.removesuffix(' of year')} of {said(path)}"
            case Aggregate(function, of, where):
                kept = f" ({self.condition(where)})" if where else ""
                if function == "count":
                    noun = self._noun if of == SELF else said(of)
                    return f"count of {noun}{kept}"
                words = (
                    _FUNCTIONS | _DATE_FUNCTIONS
                    if kind_of(of, self._catalog) == "date"
                    else _FUNCTIONS
                )
                return f"{words[function]} {said(of)}{kept}"
            case tree.Share(part):
                return f"percent of {said(part)}"
            case tree.Arithmetic(operator, left, right):
                return _ARITHMETIC[operator].format(said(left), said(right))
            case tree.Verdict():
                return "answer"
            case tree.Number(number):
                return number_text(number)
            case tree.Text(texts):
                return _listed(list({t.lower(): t for t in reversed(texts)}.values())[::-1], "or")
            case tree.Period() | tree.Things():
                return value.label

    def _path(self, path: Path, as_written: bool) -> str:
        if not path.steps:
            return (as_written and self._catalog.type(self._root).name_key) or self._noun
        names = []
        for step in path.steps:
            relation = self._catalog.relation(step)
            name = relation.label if as_written else label_words(relation.label)
            if step.inverse:
                noun = self._catalog.type(step.owner).noun
                name = f"{noun} (by {name})" if relation.reversible or not relation.target else noun
            names.append(name)
        return "'s ".join(names)

    def condition(self, condition: Condition) -> str:
        match condition:
            case tree.And(parts):
                return " and the ".join(map(self.condition, parts))
            case tree.Or(parts):
                return f"({' or the '.join(map(self.condition, parts))})"
            case tree.Not(tree.Present(path) | tree.Exists(tree.Present(path))):
                return f"{self.value(path)} is missing"
            case tree.Not(inner):
                return f"following never holds: {self.condition(inner)}"
            case tree.Exists(inner):
                return self.condition(inner)
            case tree.Present(path):
                return f"{self.value(path)} is present"
            case tree.Contains(left, text, place):
                return f'{self.value(left)} {_SEARCHES[place]} "{self.value(text)}"'
            case Compare(left, sign, right):
                is_time = isinstance(right, tree.Period) or kind_of(left, self._catalog) == "date"
                verb = (_DATE_SIGNS if is_time else _SIGNS)[sign]
                subject = "name" if left == SELF else self.value(left)
                return f"{subject} {verb} {self._operand(right, left)}"

    def _operand(self, right: Value | Query, left: Value) -> str:
        if isinstance(right, Query):
            return f"({in_words(right, self._catalog)})"
        if isinstance(right, tree.Number) and kind_of(left, self._catalog) == "flag":
            return {0.0: "no", 1.0: "yes"}.get(right.value, self.value(right))
        return self.value(right) if isinstance(right, tree.Constant) else f"the {self.value(right)}"


def _names_root(condition: Condition) -> bool:
    return (
        isinstance(condition, Compare)
        and (condition.left, condition.comparator) == (SELF, "=")
        and isinstance(condition.right, tree.Things | tree.Text)
    )


def _listed(parts: list[str], joint: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {joint} {parts[-1]}" if len(parts) > 1 else "".join(parts)
