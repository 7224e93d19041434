"""A group of patterns as it is put together, and the variables of a whole query."""

import re
from collections.abc import Hashable

from kbqa.english.words import identifier_words
from kbqa.sources.endpoints.terms import BLANK

NOTHING = "?unbound"  # an expression with no value
_VARIABLE = re.compile(r"\?\w+")


class Variables:
    """A key always gets the same one. Their names hold only small ASCII letters, digits and `_`."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {None: NOTHING}

    def of(self, key: Hashable, hint: str) -> str:
        if key not in self._names:
            stem = "_".join(re.findall("[a-z0-9]+", identifier_words(hint)))[:40] or "value"
            taken = set(self._names.values())
            names = (
                f"?{stem}{number if number > 1 else ''}" for number in range(1, len(taken) + 2)
            )
            self._names[key] = next(name for name in names if name not in taken)
        return self._names[key]


class Block:
    """Blocks of one `scope` call the same things by the same names, so that they can be joined."""

    def __init__(self, variables: Variables, scope: object) -> None:
        self.variables, self.scope = variables, scope
        self.anchors: list[str] = []
        self.triples: list[str] = []  # which the server may take in any order
        self.steps: list[str] = []  # each of which builds on what came before
        self.filters: list[str] = []
        self.bound: set[str] = set()  # the variables that are never unbound
        self.names: dict[str, str] = {}  # the variable for each term's label
        self._defined: set[str] = set()

    @property
    def has_subquery(self) -> bool:
        return any("SELECT " in step for step in self.steps)

    def variable(self, key: Hashable, hint: str) -> str:
        return self.variables.of((self.scope, key), hint)

    def is_new(self, variable: str) -> bool:
        """True only the first time."""
        is_new = variable not in self._defined
        self._defined.add(variable)
        return is_new

    def bind(self, expression: str, hint: str) -> str:
        if _VARIABLE.fullmatch(expression):
            return expression
        return self.bind_as(expression, self.variable(expression, hint))

    def bind_as(self, expression: str, variable: str) -> str:
        if expression != variable and self.is_new(variable):
            self.steps.append(f"BIND({expression} AS {variable})")
        return variable

    def or_blank(self, expression: str) -> str:
        return expression if expression in self.bound else f"COALESCE({expression}, {BLANK})"

    def joinable(self, expression: str, hint: str = "") -> str:
        """A variable that is never unbound."""
        variable = self.bind(self.or_blank(expression), f"{hint or expression} key")
        self.bound.add(variable)
        return variable

    def parts(self) -> list[str]:
        filters = (f"FILTER({test})" for test in dict.fromkeys(self.filters))
        return [*self.anchors, *self.triples, *self.steps, *filters]
