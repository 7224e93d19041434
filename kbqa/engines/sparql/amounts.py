"""How a property's literals become numbers and moments in SPARQL, just as a file's would.

SPARQL reads the literals that have one of a few usual forms. The odd ones, such as `4 March 2020`
or `5 mi` among kilometres, are read here, and the query is given a table of them.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pyoxigraph import Literal

from kbqa.catalog.schema import Relation
from kbqa.english.columns import read_column
from kbqa.sources.endpoints.terms import iri, string
from kbqa.sources.graphs.literals import literal_text
from kbqa.sources.graphs.traits import EXACT_NUMBER

_MOST_FORMS = 3
_CONTEXT = 2000  # known texts, beside which new ones are read
_DIGITS = "-?([0-9]+|[0-9]{1,3}(,[0-9]{3})+)([.][0-9]+)?([eE][-+]?[0-9]+)?"
_AMOUNT = re.compile(rf"(?P<before>[^-\d]*)(?P<digits>{_DIGITS})(?P<after>\D*)")
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = "T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?"


class Form(NamedTuple):
    """`test` and `value` are SPARQL in which a NUL stands for the literal. No other NUL is left
    unescaped."""

    test: str
    value: str
    has_offset: bool = False  # so that its day and hour are not those of UTC


EXACT = Form("(isNumeric(\0) && DATATYPE(\0) NOT IN (xsd:float, xsd:double))", "\0")
_MOMENTS = {
    pattern: Form(f"REGEX(STR(\0), {string(f'^{pattern}$')})", f"xsd:dateTime({text})", offset)
    for pattern, text, offset in (
        (_DAY + "Z?", 'CONCAT(SUBSTR(STR(\0), 1, 10), "T00:00:00Z")', False),
        (_DAY + _TIME, 'CONCAT(STR(\0), "Z")', False),
        (_DAY + _TIME + "Z", "STR(\0)", False),
        (_DAY + _TIME + "(Z|[-+][0-9]{2}:[0-9]{2})", "STR(\0)", True),
    )
}


def text_of(literal: Literal) -> str:
    """As an index would hold it."""
    text = literal_text(literal, False)
    return text.strip() or text


class Amounts:
    """What some literals of a relation show about all of them. Without `typed`, only their texts
    are known."""

    def __init__(
        self, relation: Relation, literals: Iterable[Literal], date_order: str | None, typed: bool
    ) -> None:
        self._relation, self._date_order, self._typed = relation, date_order, typed
        texts = {literal: text_of(literal) for literal in literals}
        self._numbers = self._read(list(dict.fromkeys(texts.values())))
        self.form_of = {own: self._form(own, self._numbers[text]) for own, text in texts.items()}
        # Among decimal commas, 15 has the usual form, but 1.200 would seem to have it too.
        misread = {form for form, is_right in self.form_of.values() if not is_right}
        counts = Counter(form for form, _ in self.form_of.values() if form and form not in misread)
        self.forms = [form for form, _ in counts.most_common(_MOST_FORMS)]

    @cached_property
    def spellings(self) -> dict[float, str]:
        return {number: text for text, number in reversed(self._numbers.items())}

    def numbers(self, texts: Sequence[str]) -> list[float] | None:
        """NaN for one that cannot be read. None if these change what the known ones mean."""
        numbers = self._numbers
        if new := [text for text in dict.fromkeys(texts) if text not in numbers]:
            known = list(numbers)[:: 1 + len(numbers) // _CONTEXT]
            # Each known one outweighs the new ones, which must not change the kind or the unit.
            again = self._read(known * (1 + 2 * len(new) // max(len(known), 1)) + new)
            before, after = ([own[text] for text in known] for own in (numbers, again))
            if not np.array_equal(before, after, equal_nan=True):
                return None
            numbers = again | numbers
        return [numbers[text] for text in texts]

    def _read(self, texts: list[str]) -> dict[str, float]:
        numbers = read_column(texts, self._date_order, header=self._relation.label).numbers
        found = [math.nan] * len(texts) if numbers is None else numbers.tolist()
        return dict(zip(texts, found, strict=True))

    def _form(self, literal: Literal, number: float) -> tuple[Form | None, bool]:
        """The form that it has, and whether that gives its number."""
        text, datatype = literal.value, literal.datatype.value
        if self._relation.kind == "date":
            forms = (form for pattern, form in _MOMENTS.items() if re.fullmatch(pattern, text))
            return next(forms, None), True
        found = None if literal.language else _AMOUNT.fullmatch(text)
        if found is None:
            return None, True
        is_right = float(found["digits"].replace(",", "")) == number
        if EXACT_NUMBER.fullmatch(datatype):
            return EXACT, is_right
        return _written(found["before"], found["after"], datatype * self._typed), is_right


def _written(before: str, after: str, datatype: str) -> Form:
    """A number in text, with the same signs around it each time."""
    pattern = string(f"^{_escaped(before)}{_DIGITS}{_escaped(after)}$")
    test = f"REGEX(STR(\0), {pattern})"
    if datatype:
        test = f"(DATATYPE(\0) = {iri(datatype)} && {test})"
    unwanted = [f"^{_escaped(before)}"] * bool(before) + [f"{_escaped(after)}$"] * bool(after)
    signs = string("|".join([*unwanted, ","]))
    digits = f'REPLACE(STR(\0), {signs}, "")'
    return Form(test, f"COALESCE(xsd:decimal({digits}), xsd:double({digits}))")


def _escaped(text: str) -> str:
    """XPath's regular expressions allow fewer escapes than `re.escape` writes."""
    return re.sub(r"[\\|.?*+(){}\[\]^$]", r"\\\g<0>", text)
