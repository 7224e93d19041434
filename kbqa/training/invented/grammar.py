"""Composing questions from a column's own phrases and from frames of general English."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from kbqa.folders import resource
from kbqa.training.invented.phrases import Anchor, Phrase, anchored, fill, plain
from kbqa.training.invented.tables import Column, Spelling, Table

PERSON = "@person"


@dataclass(frozen=True)
class NameStock:
    """Real names to stand for invented ones, so that the tagger sees many."""

    people: Sequence[str]
    things: Sequence[str]


@cache
def _frames() -> dict[str, list[str]]:
    lines = resource("invented", "frames.txt").read_text(encoding="utf-8").splitlines()
    kinds = (line.split(": ", 1) for line in lines if not line.startswith("#"))
    return {kind: frames.split(" | ") for kind, frames in kinds}


class Grammar:
    """`depth` is how many more hops a phrase may take. A dead end raises LookupError."""

    def __init__(self, spelling: Spelling, names: NameStock, rng: Random) -> None:
        self._spelling, self._names, self._rng = spelling, names, rng

    def question(self) -> Phrase:
        makers: dict[Callable[[Table], Phrase], float] = {
            lambda table: self._ask(table, self._name(table)): 30,
            lambda table: self._back(table, 0): 17,
            lambda table: self._ask(table, self._row(table, 1)): 12,
            lambda table: self._ask(table, self._rows(table, 1)): 5,
            lambda table: self._ask(table, self._rows(table, 2)): 3,
            lambda table: self._back(table, 1): 5,
            lambda table: self._framed("list", e=self._rows(table, 2)): 7,
            lambda table: self._framed("identify", e=self._described(table, 2)): 3,
            lambda table: self._framed("list", e=self._whole(table)): 1,
            self._check: 6,
            self._top: 6,
            self._total: 5,
            self._all_values: 0.7,
            self._fellows: 1.3,
            self._unanswerable: 2,
        }
        (make,) = self._rng.choices(list(makers), list(makers.values()))
        question = make(self._rng.choice(self._spelling.tables))
        if self._chance(0.07):
            return fill(self._frame("opening") + " {e}", e=question)
        return fill("{e} " + self._frame("closing"), e=question) if self._chance(0.03) else question

    def _ask(self, table: Table, row: Phrase) -> Phrase:
        column = self._column(table)
        row = row.then((column, False))
        if column.kind == "flag" or self._chance(0.58):
            return fill(self._own(column, "ask"), e=row)
        special = {"number": "ask_number", "year": "ask_time", "date": "ask_time"}.get(column.kind)
        special = special or ("ask_person" if self._holds_people(column) else "ask_thing")
        usual = self._chance(0.85 if column.ordered else 0.55)
        return self._framed("ask" if usual else special, column, e=row)

    def _back(self, table: Table, depth: int) -> Phrase:
        column = self._column(table, lambda c: c.kind != "flag" and not (depth and c.ordered))
        value = self._value(column, depth).then((column, True))
        if self._chance(0.45):
            return fill(self._own(column, "back"), v=value)
        if not column.ordered and self._chance(0.25):
            kind = "back_also" if depth and self._chance(0.5) else "back"
            return self._framed(kind, column, v=value, n=self._noun(table))
        plural = self._chance(0.75)
        noun = (
            self._restricted(table, plural, 1) if self._chance(0.25) else self._noun(table, plural)
        )
        clause = fill(self._own(column, "which"), plural, v=value)
        return self._framed("back_clause" if plural else "back_single", n=noun, w=clause)

    def _check(self, table: Table) -> Phrase:
        column = self._column(table, lambda c: c.kind != "flag")
        row = self._row(table, int(self._chance(0.1))).then((column, False))
        value = self._value(column, 0)
        value = Phrase(value.words) if column.ordered else value.then((column, True))
        if self._chance(0.75):
            return fill(self._own(column, "check"), e=row, v=value)
        return self._framed("check_number" if column.ordered else "check", column, e=row, v=value)

    def _top(self, table: Table) -> Phrase:
        column = self._column(table, lambda c: c.ordered)
        back, forth = (column, True), (column, False)
        rows = self._restricted(table, False, 1) if self._chance(0.35) else self._noun(table, False)
        if self._chance(0.35):
            return fill(self._own(column, "top"), extreme=(back,))
        if self._chance(0.45):
            return self._framed("identify", e=self._extreme(table, column))
        called = self._called(column)
        if column.kind == "number" and self._chance(0.3):
            return fill(
                self._frame("top_value"), extreme=(back, forth), c=called, n=rows.then(forth)
            )
        frame = self._frame("top" if column.kind == "number" else "top_time")
        return fill(frame, extreme=(back,), c=called, n=rows)

    def _total(self, table: Table) -> Phrase:
        column = self._column(table, lambda c: c.kind == "number")
        rows = self._whole(table) if self._chance(0.25) else self._rows(table, 1)
        rows = rows.then((column, False))
        if self._chance(0.08):
            return self._about_whole("total_all", column)
        if self._chance(0.45):
            return fill(self._own(column, "total"), n=rows)
        return self._framed("total", column, e=rows)

    def _all_values(self, table: Table) -> Phrase:
        return self._about_whole("all_values", self._column(table, lambda c: c.kind == "text"))

    def _about_whole(self, kind: str, column: Column) -> Phrase:
        route = ((column.table, True), (column, False))
        return Phrase(self._framed(kind, column).words, (Anchor(None, route),))

    def _fellows(self, table: Table) -> Phrase:
        column = self._column(table, self._holds_people)
        value = self._value(column, 0).then((column, True), (column, False))
        noun = self._noun(table, False)
        if self._chance(0.4):
            return self._framed("fellow_question", column, v=value, n=noun)
        return self._framed("list", e=self._framed("fellow", column, v=value, n=noun))

    def _unanswerable(self, table: Table) -> Phrase:
        """Its anchor has no route."""
        if self._chance(0.5):
            return self._framed("vague", e=self._name(table))
        column = self._column(table, lambda c: c.kind in ("text", "link"))
        slots = {"c": self._called(column), "n": self._noun(table)}
        question = fill(self._frame("grouped"), extreme=((column, True),), **slots)
        return Phrase(question.words, (Anchor(question.anchors[0].span, ()),))

    def _row(self, table: Table, depth: int) -> Phrase:
        return self._described(table, depth) if depth else self._name(table)

    def _described(self, table: Table, depth: int) -> Phrase:
        links = [column for column in self._spelling.columns if column.target is table]
        if links and self._chance(0.5):
            return self._value_of(self._rng.choice(links), depth)
        if self._chance(0.45):
            return self._extreme(table, self._column(table, lambda c: c.ordered))
        return fill("the {e}", e=self._restricted(table, False, depth))

    def _rows(self, table: Table, depth: int) -> Phrase:
        if depth > 1 and self._chance(0.3):
            rows = self._alike(table)
        else:
            rows = self._restricted(table, True, depth if self._chance(0.4) else 1)
        return fill("the {e}", e=rows) if self._chance(0.5) else rows

    def _alike(self, table: Table) -> Phrase:
        column = self._column(table, lambda c: c.kind in ("text", "link"))
        row, noun = self._name(table).then((column, False), (column, True)), self._noun(table)
        if self._chance(0.6):
            return self._framed("same", column, e=row, n=noun)
        clause = fill(self._own(column, "which"), v=self._framed("owned", column, e=row))
        return self._framed("same_clause", n=noun, w=clause)

    def _restricted(self, table: Table, plural: bool, depth: int) -> Phrase:
        column = self._column(table, lambda c: not (depth > 1 and c.ordered))
        noun = (
            self._restricted(table, plural, 1) if self._chance(0.15) else self._noun(table, plural)
        )
        if column.kind == "flag":  # it names no value, so the type is the anchor
            rows = fill(self._own(column, "with"), plural, n=noun)
            return Phrase(rows.words, rows.anchors or (Anchor(None, ((table, True),)),))
        value = self._value(column, depth - 1).then((column, True))
        if self._chance(0.6):
            return fill(self._own(column, "with"), plural, n=noun, v=value)
        if self._chance(0.6):
            return fill("{n} that {w}", n=noun, w=fill(self._own(column, "which"), plural, v=value))
        kind = {"number": "compared", "year": "dated", "date": "dated"}.get(column.kind, "having")
        return self._framed(kind, column, n=noun, v=value)

    def _extreme(self, table: Table, column: Column) -> Phrase:
        if self._chance(0.7):
            template = self._own(column, self._rng.choice(("most", "least")))
        else:
            template = self._frame("extreme" if column.kind == "number" else "extreme_time")
        noun = self._restricted(table, False, 1) if self._chance(0.35) else self._noun(table, False)
        return fill(template, False, ((column, True),), n=noun, c=self._called(column))

    def _whole(self, table: Table) -> Phrase:
        words = fill(self._rng.choice(("{n}", "the {n}", "all {n}")), n=self._noun(table)).words
        return Phrase(words, (Anchor(None, ((table, True),)),))

    def _value(self, column: Column, depth: int) -> Phrase:
        if not depth:
            return self._stock(column.phrases["values"], not column.ordered)
        if column.target is not None and self._chance(0.6):
            return self._described(column.target, depth)
        return self._value_of(column, depth)

    def _value_of(self, column: Column, depth: int) -> Phrase:
        row = self._row(column.table, depth - 1 if self._chance(0.5) else 0).then((column, False))
        if "phrase" in column.phrases and self._chance(0.5):
            return fill(self._own(column, "phrase"), e=row)
        return self._framed("owned", column, e=row)

    def _name(self, table: Table) -> Phrase:
        """A row with no name, and at times one with a name, is picked out by its values."""
        noun = self._noun(table, False)
        if table.names and not (self._spelling.typed and self._chance(0.03)):
            name = self._stock(table.names, True)
            return fill("the {n} {e}", n=noun, e=name) if self._chance(0.06) else name
        if not self._spelling.typed:
            raise LookupError("a table of rows without names always has a type")
        first = self._column(
            table, lambda c: c.kind == "text" or (c.kind == "link" and not table.names)
        )
        value = self._value(first, 0).then((first, True))
        if table.names or self._chance(0.4):
            return self._framed("unnamed", v=value, n=noun)
        second = self._column(table, lambda c: c is not first and c.kind not in ("flag", "number"))
        return self._framed("unnamed_pair", v=value, u=self._value(second, 0).then((second, True)))

    def _stock(self, options: list[str], is_name: bool) -> Phrase:
        text = self._rng.choice(options)
        if text == PERSON:
            text = self._rng.choice(self._names.people)
            text = self._rng.choice(text.split()) if self._chance(0.25) else text
        elif is_name and self._chance(0.3):
            text = self._rng.choice(self._names.things)
        return anchored(text, is_name)

    def _framed(self, kind: str, column: Column | None = None, **slots: Phrase) -> Phrase:
        if column is not None:
            called = self._called(column)
            last = called.words[-1]
            plural = last[:-1] + "ies" if last.endswith(("ry", "ty")) else last.rstrip("s") + "s"
            slots |= {"c": called, "s": Phrase((*called.words[:-1], plural))}
        return fill(self._frame(kind), **slots)

    def _called(self, column: Column) -> Phrase:
        header = self._spelling.headers.get(column)
        return plain(header if header and self._chance(0.45) else self._own(column, "called"))

    def _noun(self, table: Table, plural: bool = True) -> Phrase:
        return plain(self._rng.choice(table.nouns)[plural])

    def _column(self, table: Table, fits: Callable[[Column], bool] = lambda _: True) -> Column:
        return self._rng.choice([column for column in table.columns if fits(column)])

    def _own(self, column: Column, kind: str) -> str:
        return self._rng.choice(column.phrases[kind])

    def _frame(self, kind: str) -> str:
        return self._rng.choice(_frames()[kind])

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability

    @staticmethod
    def _holds_people(column: Column) -> bool:
        return PERSON in column.phrases.get("values", ())
