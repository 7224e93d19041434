"""A query's values as noun phrases, for a sentence or for a column's heading."""

from abc import ABC, abstractmethod

from kbqa.catalog.schema import Catalog
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.nouns import as_noun, label_words, listed, number_text, plural, possessive, row_noun
from kbqa.query.tree import SELF, Aggregate, Condition, Path, Step, Value

_FUNCTIONS = {
    **{"sum": "total", "mean": "average", "min": "lowest", "max": "highest"},
    **{"median": "median", "deviation": "standard deviation of"},
}
_EXTREMES = {
    "date": {"min": "earliest", "max": "latest"},
    "text": {"min": "alphabetically first", "max": "alphabetically last"},
}
_EXTREMES["link"] = _EXTREMES["text"]
_ARITHMETIC = {
    **{"minus": "{} minus {}", "gap": "difference between {} and {}", "plus": "{} plus {}"},
    **{"times": "{} times {}", "ratio": "{} divided by {}"},
}


class Phrases(ABC):
    def __init__(self, catalog: Catalog, root: str) -> None:
        self._catalog, self._root = catalog, root
        self._noun = row_noun(root, catalog)

    @abstractmethod
    def condition(self, condition: Condition) -> str:
        """Such as "salary is over 50000"."""

    @abstractmethod
    def whose(self, conditions: list[Condition], several: bool = False) -> str:
        """Such as "whose salary is over 50000", of one row or of `several`."""

    def heading(self, value: Value) -> str:
        """A column's name, with headers as the file spells them."""
        return self.value(value, as_written=True)

    def the(self, value: Value) -> str:
        """A value with its article, if it takes one."""
        first = value
        while isinstance(first, tree.Arithmetic) and first.operator != "gap":
            first = first.left
        words = "name" if value == SELF else self.value(value)
        return words if isinstance(first, tree.Constant) else f"the {words}"

    def value(self, value: Value, as_written: bool = False) -> str:
        match value:
            case Path():
                return self._path(value, as_written)
            case tree.Cell(path):
                return self._path(path, as_written)
            case tree.Listed(step):
                return self._path(Path((step,)), as_written)
            case tree.Position():
                return "place in the file"
            case tree.DatePart(part, path):
                return f"{part.removesuffix(' of year')} of {self._path(path, as_written)}"
            case Aggregate():
                return self._figure(value, as_written) + self._kept(value, "of the", as_written)
            case tree.Share(part):
                whole = self._figure(part, as_written).removeprefix("number of ")
                if not (as_written or part.function == "count"):
                    whole = f"the {whole}"
                return f"percentage of {whole}{self._kept(part, 'that comes from', as_written)}"
            case tree.Arithmetic(operator, left, right):
                first = self._term(left, as_written, operator == "gap")
                return _ARITHMETIC[operator].format(first, self._term(right, as_written, True))
            case tree.Verdict():
                return "answer"
            case tree.Number(number):
                return number_text(number)
            case tree.Text(texts):
                return listed(list({t.lower(): t for t in reversed(texts)}.values())[::-1], "or")
            case tree.Period() | tree.Things():
                return value.label

    def _term(self, value: Value, as_written: bool, has_article: bool) -> str:
        words = self.the(value) if has_article and not as_written else self.value(value, as_written)
        return f"({words})" if isinstance(value, tree.Arithmetic) else words

    def _figure(self, aggregate: Aggregate, as_written: bool) -> str:
        of = aggregate.of
        if aggregate.function != "count":
            words = "name" if of == SELF else self._term(of, as_written, False)
            function = self._function(aggregate.function, of)
            if function == "total" and words.lower().startswith("total") and not as_written:
                function = "sum of"
            return f"{function} {words}"
        if isinstance(of, Path) and not self._catalog.last(of):
            return f"number of {plural(self._step(of.steps[-1]) if of.steps else self._noun)}"
        if as_written:
            return f"count of {self.heading(of)}"
        return f"number of different {plural(self.value(of))}"

    def _kept(self, aggregate: Aggregate, joint: str, as_written: bool) -> str:
        """The rows that an aggregate's own condition keeps."""
        if not aggregate.where:
            return ""
        if as_written:
            return f" ({self.condition(aggregate.where)})"
        whose = self.whose(tree.conjuncts(aggregate.where), several=True)
        if aggregate.function != "count":
            return f" {joint} {plural(self._noun)} {whose}"
        return f" {whose}" if aggregate.of == SELF else f" among the {plural(self._noun)} {whose}"

    def _function(self, function: str, of: Value) -> str:
        return _EXTREMES.get(kind_of(of, self._catalog), {}).get(function) or _FUNCTIONS[function]

    def _path(self, path: Path, as_written: bool) -> str:
        if not path.steps:
            return (as_written and self._catalog.type(self._root).name_key) or self._noun
        *owners, last = (self._step(step, as_written) for step in path.steps)
        return " ".join([*map(possessive, owners), last])

    def _step(self, step: Step, as_written: bool = False) -> str:
        label = self._catalog.relation(step).label
        name = label if as_written else as_noun(label_words(label))
        if not step.inverse:
            return name
        noun = row_noun(step.owner, self._catalog)
        return noun if self._is_plain_link(step) else f"{noun} (linked by {name})"

    def _is_plain_link(self, step: Step) -> bool:
        """Whether "its orders" can mean only this link, followed backwards."""
        relation = self._catalog.relation(step)
        if relation.reversible or not relation.target:
            return False
        return sum(r.target == relation.target for r in self._catalog.owned[step.owner]) == 1
