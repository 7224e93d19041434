"""Filling one frame of resources/invented/queries.txt: each slot has words and program tokens."""

import re
from random import Random
from typing import NamedTuple

from kbqa.catalog.schema import ANYTHING, Catalog, Relation
from kbqa.english.words import identifier_words, name_key
from kbqa.mhmn.training.invented.tables import Column, Table
from kbqa.parser.program import Given, Rows, Token
from kbqa.parser.references import spelled
from kbqa.parser.training.invented.files import InventedKB, invented_name
from kbqa.parser.training.invented.meanings import comparator, function, order
from kbqa.query.tree import Step

SLOT = re.compile(r"\{([^}]+)\}")
_NUMBER_CHOICE = re.compile(r"\[(?:([^\]/]*)/)?([^\]]*)\]")
_TEXTS, _ORDERED = ("text", "link"), ("number", "year", "date")
_KINDS = {"c": _TEXTS + _ORDERED, "b": _TEXTS + _ORDERED, "t": _TEXTS, "g": _TEXTS}
_KINDS |= {"a": ("number",), "d": ("date",), "flag": ("flag",), "link": ("link",)}
_UNKNOWN_SHARE = 0.05
_GENERIC = {
    "text": ("{v} {n}", "{n} in {v}", "{n} with {c} {v}", "{n} whose {c} is {v}", "{n} from {v}"),
    "number": (
        *("{n} with {c} over {v}", "{n} whose {c} is below {v}", "{n} with a {c} of {v}"),
        *("{n} with {c} of at least {v}", "{n} with more than {v} {c}", "{n} with {c} > {v}"),
        *("{n} with a {c} of {v} or less", "{n} with {c} < {v}", "{n} with at most {v} {c}"),
    ),
    "date": ("{n} with {c} after {v}", "{n} whose {c} is before {v}", "{n} with a {c} in {v}"),
}


class Filled(NamedTuple):
    words: str
    tokens: list[Token]


class Slots:
    """Raises LookupError where the KB has nothing for a slot."""

    def __init__(self, kb: InventedKB, catalog: Catalog, table: Table, rng: Random) -> None:
        self._kb, self._catalog, self._table, self._rng = kb, catalog, table, rng
        self._columns: dict[str, Column] = {}
        self._filled: dict[str, Filled] = {}
        self._links: tuple[Step, ...] = ()
        self._root = self._type(table)
        self._noun = rng.choice(table.nouns)

    def __getitem__(self, slot: str) -> Filled:
        if slot not in self._filled:
            self._filled[slot] = self._linked(slot[5:]) if "link>" in slot else self._fill(slot)
        return self._filled[slot]

    def _fill(self, slot: str) -> Filled:
        rng = self._rng
        if "." in slot:
            return self._phrased(*slot.split("."))
        if slot in _KINDS:
            column = self._column(slot)
            return Filled(self._called(column), self._path(column))
        if slot in ("cs", "ts", "gs"):
            return Filled(_plural(self[slot[0]].words), [])
        if slot in ("n", "m"):
            return Filled(self._noun[slot == "n"], [Rows(self._root)])
        if slot in ("e", "f", "o"):
            name = self._value(self._kb.names[self._table])
            return Filled(name, [Rows(self._root), "=", Given(name)])
        if slot == "not_e":
            return Filled("", [Rows(self._root), "!=", self["e"].tokens[-1]])
        if slot in ("v", "u", "tv", "x", "x2"):
            text = self._cell(self._column({"t": "t", "x": "a"}.get(slot[0], "g")))
            return Filled(text, [Given(text)])
        if slot in ("k", "nth"):
            options = "2 3 3 5 5 10 three five ten 20" if slot == "k" else "second third 2nd 4th"
            return Filled(text := rng.choice(options.split()), [Given(text)])
        if slot == "pronoun":
            return Filled(rng.choice(("he", "she", "it", "that", "that one")), [])
        if slot in ("every", "any"):
            words, tokens = self["one"]
            words = f"{slot} {words.removeprefix('the ')}"
            if "@person" in self._table.names and rng.random() < 0.6:
                words = words.replace(f"{slot} {self._noun[0]}", f"{slot}one")
            return Filled(words, tokens)
        if slot in ("S", "one", "w", "w2"):
            return self._picking(slot)
        return self._measured(slot)

    def _linked(self, slot: str) -> Filled:
        """A slot of the table that `link` leads to."""
        link = self._column("link")
        if link.target not in self._kb.tables or not self._relation(link).target:
            raise LookupError(slot)
        if not hasattr(self, "_beyond"):
            self._beyond = Slots(self._kb, self._catalog, link.target, self._rng)
            self._beyond._links, self._beyond._root = (self._relation(link).step,), self._root
        if slot == "c.ask":
            self._beyond._filled["e"] = self["link.thing"]
        return self._beyond[slot]

    def _phrased(self, name: str, key: str) -> Filled:
        column, (key, _, subject) = self._column(name), key.partition(":")
        if key == "thing":
            owned = ["the {c} of {e}", "{e}'s {c}"] * ("called" in column.phrases)
            return Filled(self._said(column, column.phrases.get("phrase", []) + owned), [])
        if key == "ask":
            return Filled(self._said(column, column.phrases[key], subject or "e"), [])
        return self._condition(column, self._rng.choice(column.phrases[key]), True, subject or "e")

    def _picking(self, slot: str) -> Filled:
        """Words that pick rows: a noun with what follows it, or a clause."""
        column = self._column(slot, (*_TEXTS, *_ORDERED, "flag"))
        if slot[0] == "w":
            return self._condition(column, self._rng.choice(column.phrases["which"]))
        kind = {"link": "text", "year": "date"}.get(column.kind, column.kind)
        generic = _GENERIC.get(kind, ()) if self._rng.random() < 0.4 else ()
        words, tokens = self._condition(
            column, self._rng.choice(generic or column.phrases["with"]), slot == "S"
        )
        return Filled(words if slot == "S" else f"the {words}", tokens)

    def _condition(
        self, column: Column, template: str, plural: bool = True, subject: str = "e"
    ) -> Filled:
        if column.kind == "flag":
            tokens: list[Token] = ["=", "yes"]
            value = ""
        elif "{v}" in template:
            value = self._cell(column)
            tokens = [comparator(template, column.kind), Given(value)]
        else:
            raise LookupError(template)
        words = self._said(column, [template.replace("{v}", value)], subject, plural)
        return Filled(words, [*self._path(column), *tokens])

    def _measured(self, slot: str) -> Filled:
        column = self._column("measure", _ORDERED)
        if slot == "total":
            template = self._rng.choice(column.phrases[slot])
            if "{n}" not in template or column.kind != "number":
                raise LookupError(template)
            words = self._said(column, [template.replace("{n}", self["S"].words)])
            return Filled(words, [function(template), *self._path(column)])
        key = slot if slot == "top" else self._rng.choice(("most", "least"))
        template = self._rng.choice(column.phrases[key])
        tokens = [order(template, key, column), *self._path(column)]
        if slot.startswith("extremes"):
            if not re.fullmatch(r"the .* \{n\}", template):
                raise LookupError(template)
            template = template.removeprefix("the ")
        return Filled(self._said(column, [template], plural=slot == "extremes"), tokens)

    def _said(
        self, column: Column, templates: list[str], subject: str = "e", plural: bool = False
    ) -> str:
        def words(slot: re.Match[str]) -> str:
            if slot[1] == "c":
                return self._called(column)
            return self._noun[plural] if slot[1] == "n" else self[subject].words

        template = self._rng.choice(templates)
        template = _NUMBER_CHOICE.sub(lambda m: (m[1] or "") if plural else m[2], template)
        return SLOT.sub(words, template)

    def _column(self, slot: str, kinds: tuple[str, ...] = ()) -> Column:
        if slot not in self._columns:
            free = [c for c in self._table.columns if c not in self._columns.values()]
            self._columns[slot] = self._rng.choice(
                [column for column in free if column.kind in (kinds or _KINDS[slot])]
            )
        return self._columns[slot]

    def _called(self, column: Column) -> str:
        called = self._rng.choice(column.phrases["called"])
        header = identifier_words(re.sub(r"\(.*\)", "", self._kb.headers[column]))
        return header if header and self._rng.random() < 0.45 else called

    def _cell(self, column: Column) -> str:
        if column.kind in _ORDERED:
            return self._rng.choice(column.phrases["values"])
        return self._value(self._kb.cells[column])

    def _value(self, values: list[str]) -> str:
        """Some are not in the KB: a condition must be kept even where it matches nothing."""
        if self._rng.random() < _UNKNOWN_SHARE:
            return invented_name(self._rng, self._rng.randint(1, 2))
        used = {filled.words for filled in self._filled.values()}
        values = [value for value in values if value not in used]
        return self._rng.choice(values[:6] if self._rng.random() < 0.7 else values)

    def _path(self, column: Column) -> list[Token]:
        step = self._relation(column).step
        return spelled(self._root, self._links, step, self._catalog) if self._links else [step]

    def _type(self, table: Table) -> str:
        noun = name_key(self._kb.nouns.get(table, ANYTHING))
        return [name for name in self._catalog.types if name_key(name) == noun][0]  # noqa: RUF015

    def _relation(self, column: Column) -> Relation:
        owned = self._catalog.owned[self._type(column.table)]
        labels = {identifier_words(r.label): r for r in owned if r.offered}
        return labels[identifier_words(self._kb.headers[column])]


def _plural(noun: str) -> str:
    return noun if noun.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
