"""Composing questions from a column's own phrases and from frames of general English."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from kbqa.folders import resource
from kbqa.mhmn.training.invented.phrases import Anchor, Phrase, anchored, fill, plain
from kbqa.mhmn.training.invented.tables import Column, Spelling, Table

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


def _plural(phrase: Phrase) -> Phrase:
    last = phrase.words[-1]
    plural = last[:-1] + "ies" if last.endswith(("ry", "ty")) else last.rstrip("s") + "s"
    return Phrase((*phrase.words[:-1], plural), phrase.anchors)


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
            self._through_rows: 3,
            self._bare_back: 2,
            lambda table: self._ask(table, self._by_values(table)): 3,
            self._check: 5,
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

    def _bare_back(self, table: Table) -> Phrase:
        column = self._column(table, lambda c: c.kind in ("text", "link"))
        coded = column.kind == "text" and not self._holds_people(column)
        value = self._value(column, 0).then((column, True))
        return self._framed("coded" if coded else "owning", v=value, n=self._noun(table, not coded))

    def _through_rows(self, table: Table) -> Phrase:
        """ "Which farms grow pears", where a row is a harvest and the farm is a column."""
        asked = self._column(table, lambda c: c.kind in ("text", "link"))
        called = self._called(asked)
        noun = called if self._chance(0.4) else _plural(called)
        other = self._column(table, lambda c: c is not asked and c.kind != "flag")
        if other.kind == "number" and self._chance(0.4):
            question = fill(
                self._frame("top"), extreme=((other, True),), c=self._called(other), n=called
            )
            if not set(called.words) <= set(question.words):
                raise LookupError("the frame has no noun")
            return question.then((asked, False))
        value = self._value(other, 0).then((other, True), (asked, False))
        if self._chance(0.4):
            return self._framed("list", e=fill(self._own(other, "with"), n=noun, v=value))
        return self._framed("back_clause", n=noun, w=fill(self._own(other, "which"), v=value))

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
        question = fill(self._frame("grouped"), True, ((column, True),), **slots)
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
            self._restricted(table, plural, 1) if self._chance(0.22) else self._noun(table, plural)
        )
        if column.kind == "flag":  # it names no value, so the type is the anchor
            rows = fill(self._own(column, "with"), plural, n=noun)
            return Phrase(rows.words, rows.anchors or (Anchor(None, ((table, True),)),))
        value = self._value(column, depth - 1).then((column, True))
        if not column.ordered and self._chance(0.25):
            if self._holds_people(column):
                return self._framed("bare_person", n=noun, v=value)
            if column.kind == "text" and depth == 1 and not noun.anchors and self._chance(0.4):
                return _plural(value) if plural else value  # "the engineers"
            return self._framed("bare", n=noun, v=value)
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
        if table.names:
            column = self._column(table, lambda c: c.kind == "text")
            return self._framed("unnamed", v=self._value(column, 0).then((column, True)), n=noun)
        return self._by_values(table, self._rng.choice((1, 2, 2, 3)))

    def _by_values(self, table: Table, count: int = 0) -> Phrase:
        if not self._spelling.typed:
            raise LookupError("a table of rows without names always has a type")
        columns = [self._column(table, lambda c: c.kind in ("text", "link"))]
        for _ in range((count or self._rng.choice((2, 3))) - 1):
            columns.append(
                self._column(table, lambda c: c not in columns and c.kind not in ("flag", "number"))
            )
        values = [self._value(column, 0).then((column, True)) for column in columns]
        kind = ("unnamed", "unnamed_pair", "unnamed_triple")[len(values) - 1]
        return fill(
            self._frame(kind),
            True,
            (),
            n=self._noun(table, False),
            **dict(zip("vut", values, strict=False)),
        )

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
            slots |= {"c": called, "s": _plural(called)}
        return fill(self._frame(kind), True, (), **slots)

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
