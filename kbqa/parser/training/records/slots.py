"""Filling one frame of resources/records/frames.txt. Each slot has words and a part of a program.

| Slot | Stands for |
| --- | --- |
| n, m, e, f, o | The rows' noun, in the plural and the singular, and three rows' names |
| S, A, s | Rows that meet conditions; those, or all rows; one such row |
| W, W2 | A clause |
| P, Q, Q2 | A closing phrase or none; the same without a time; one that is there |
| T, Y | A time; a year or none |
| v, u | The rows with each of two values of one column |
| a, b, t, x | Measures; one that adds up; a number for `a` |
| usual, how | A measure as it is usually summed up; a question for one |
| g, h, c, cs, id, ids | Columns to group by; a category; a key that rows share |
| most, more, top, rate | A superlative, a comparative, a clause for the top total, a flag's share |
| part, partly, time, when, y1, y2 | A part of a date; the time to group by; the date; two years |
| did, lately | What the date is of; a time that depends on today's date |
"""

import re
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from kbqa.english.words import identifier_words
from kbqa.parser.training.records.conditions import (
    Said,
    amount,
    measure_phrases,
    time_phrases,
    value_phrases,
)
from kbqa.parser.training.records.tables import TIMES, Column, Table, choices

_ABSENT_SHARE = 0.06
_FOREIGN_SHARE = 0.05
_HEADER_SHARE = 0.3
_PARTS = {"year": "yearly", "month": "monthly", "quarter": "quarterly", "day": "daily"}
_LATELY = (
    *(f"{w} {part}" for w in ("last", "this", "next") for part in ("year", "month", "week")),
    *("yesterday", "today", "in the past 30 days", "so far this quarter", "two years ago"),
)
_GROUPS, _CONDITIONS = ("category", "flag"), ("category", "flag", "measure", *TIMES)


class Filled(NamedTuple):
    words: str
    program: str = ""


class Slots:
    """Raises LookupError where the table has nothing for a slot. `lacking` collects the words
    that stand for columns which the file lacks."""

    def __init__(self, table: Table, rng: Random) -> None:
        self._table, self._rng, self.lacking = table, rng, list[str]()
        self._columns: dict[str, Column] = {}
        self._filled: dict[str, Filled] = {}

    def __getitem__(self, slot: str) -> Filled:
        if slot not in self._filled:
            self._filled[slot] = self._fill(slot)
        return self._filled[slot]

    def _fill(self, slot: str) -> Filled:
        rng, name = self._rng, slot.partition(".")[0]
        if slot in ("n", "m"):
            return Filled(self._table.nouns[-(slot == "n")])
        if slot == "lately":
            return Filled(rng.choice(_LATELY))
        if slot == "did":
            return Filled(self._phrase(self._column("time", TIMES), "verb"))
        if slot in ("e", "f", "o"):
            names = self._column("name", ("name",)).cells["efo".index(slot) : 9 : 3]
            return Filled(text := rng.choice(names), f'<> = "{text}"')
        if slot in ("k", "x"):
            text = rng.choice(("2", "3", "3", "5", "5", "10", "three", "five", "ten"))
            text = text if slot == "k" else f"{amount(self._column('a', ('measure',)), rng):g}"
            return Filled(text, f'"{text}"')
        if slot in ("S", "A", "s"):
            counts = {"S": (1, 1, 2, 2, 3), "A": (0, 0, 0, 1, 1, 2), "s": (0, 0, 1, 1, 2)}[slot]
            return self._rows(slot, rng.choice(counts))
        if slot in ("W", "W2"):
            said = self._condition(slot, ("clause", "adj", "noun"))
            return Filled("are " * (said.form != "clause") + said.words, said.program)
        if slot in ("P", "Q", "Q2", "T", "Y"):
            return self._closing(slot)
        if name in ("v", "u"):
            return self._value(slot)
        if name in ("most", "more", "top", "rate", "usual", "how", "t"):
            return self._measured(slot)
        if slot in ("part", "partly", "time", "when", "y1", "y2"):
            return self._timed(slot)
        kinds = {"a": ("measure",), "b": ("measure",), "c": ("category",), "id": ("id",)}
        column = self._column(own := slot.removesuffix("s"), kinds.get(own, _GROUPS))
        return Filled(self._called(column, slot.endswith("s")), column.token)

    def _column(
        self, slot: str, kinds: tuple[str, ...], fits: Callable[[Column], object] = bool
    ) -> Column:
        if slot not in self._columns:
            table, taken = self._table, self._columns.values()
            pools = [
                [c for c in own if c.kind in kinds and c not in taken and fits(c)]
                for own in (table.columns, table.absent)
            ]
            is_absent = bool(pools[1]) and self._rng.random() < _ABSENT_SHARE
            self._columns[slot] = self._rng.choice(pools[is_absent])
        return self._columns[slot]

    def _naming(self, column: Column, words: str) -> str:
        self.lacking += [words] * (column not in self._table.columns)
        return words

    def _called(self, column: Column, plural: bool = False, is_said: bool = True) -> str:
        rng = self._rng
        words = rng.choice(choices(column.about["called"])).split("/")[-plural]
        header = identifier_words(re.sub(r"\(.*\)", "", column.header))
        if header and not plural and rng.random() < _HEADER_SHARE:
            words = header
        return self._naming(column, words) if is_said else words

    def _phrase(self, column: Column, key: str) -> str:
        return self._naming(column, self._rng.choice(choices(column.about[key])))

    def _condition(
        self, slot: str, forms: tuple[str, ...], kinds: tuple[str, ...] = _CONDITIONS
    ) -> Said:
        rng = self._rng
        likely = rng.choice((_GROUPS, _GROUPS, kinds))
        if "flag" in kinds and self._table.foreign and rng.random() < _FOREIGN_SHARE:
            self._columns.setdefault(slot, rng.choice(self._table.foreign))
        column = self._column(slot, tuple(kind for kind in kinds if kind in likely) or kinds)
        if column.kind in TIMES:
            options = time_phrases(column, self._table, rng)
        elif column.kind == "measure":
            options = measure_phrases(column, self._called(column, is_said=False), rng)
        else:
            number = rng.randrange(len(column.codes))
            options = value_phrases(column, number, self._called(column, is_said=False), rng)
        said = rng.choice([option for option in options if option.form in forms])
        self._naming(column, said.name)
        return said

    def _rows(self, slot: str, count: int) -> Filled:
        """Such as "Welsh women who smoke". The conditions come in the order of their words."""
        forms = ["adj", "place"] if slot == "s" else ["adj", "noun", "place", "clause"]
        forms = forms[:3] if "W" in self._filled or slot == "A" else forms
        found: list[Said] = []
        for number in range(count):
            taken = {said.form for said in found} & {"noun", "clause"}
            found.append(
                self._condition(f"{slot}{number}", tuple(f for f in forms if f not in taken))
            )
        if all(said.form != "noun" for said in found):
            found.append(Said("noun", self["m" if slot == "s" else "n"].words, ""))
        found.sort(key=lambda said: ("adj", "noun", "place", "clause").index(said.form))
        joint = self._rng.choice(("that ", "who "))
        words = " ".join(joint * (said.form == "clause") + said.words for said in found)
        return Filled(words, " and ".join(said.program for said in found if said.program))

    def _closing(self, slot: str) -> Filled:
        rng = self._rng
        if slot in ("P", "Q", "Y") and rng.random() < 0.55:
            return Filled("")
        if slot == "Y":
            year = self["y1"]
            return Filled(f"{rng.choice(('in', 'in', 'for'))} {year.words}", year.program)
        if slot == "P" and rng.random() < 0.4:
            rows = self._rows(slot, rng.choice((1, 2)))
            return rows._replace(words=f"{rng.choice(('for', 'among'))} {rows.words}")
        kinds = TIMES if slot == "T" else (*_GROUPS, *TIMES) if slot == "P" else _GROUPS
        said = self._condition("time" if slot == "T" else slot, ("place", "noun", "adj"), kinds)
        return Filled("for " * (said.form != "place") + said.words, said.program)

    def _value(self, slot: str) -> Filled:
        column, rng = self._column("v", _GROUPS), self._rng
        if slot == "v.column":
            return Filled("", column.token)
        if not hasattr(self, "_pair"):
            self._pair = rng.sample(range(len(column.codes)), 2)
        options = value_phrases(
            column, self._pair[slot[0] == "u"], self._called(column, is_said=False), rng
        )
        options = [
            o for o in options if "!=" not in o.program and (o.form == "adj" or "." not in slot)
        ]
        said, noun = rng.choice(options), self["n"].words
        self._naming(column, said.name)
        self._filled.setdefault(slot[0], Filled("", said.program))
        words = {"adj": "{} " + noun, "place": noun + " {}", "clause": noun + " that {}"}
        return Filled(
            said.words if "." in slot else words.get(said.form, "{}").format(said.words),
            said.program,
        )

    def _measured(self, slot: str) -> Filled:
        rng, (name, _, detail) = self._rng, slot.partition(".")
        if name == "rate":
            column = self._column(name, ("flag",), lambda c: c.about.get("rate"))
            return Filled(self._phrase(column, "rate"), f"share count <> ( {column.token} = yes )")
        if name in ("t", "how"):
            is_asked = "how" in slot
            column = self._column(
                name,
                ("measure",),
                lambda c: (
                    (name == "how" or c.about.get("adds")) and (not is_asked or c.about.get("how"))
                ),
            )
            words = self._asking(column, self["A"].words) if is_asked else self._called(column)
            return Filled(words, column.token)
        if name == "usual":
            column = self._column(name, ("measure",))
            if detail:
                return Filled("", "sum " * bool(column.about.get("adds")) + column.token)
            function = "sum" if column.about.get("adds") else "mean"
            return Filled(self._called(column), f"{function} {column.token}")
        if name == "more":
            column = self._column(name, ("measure",), lambda c: c.about.get("more"))
            return Filled(self._phrase(column, "more"), "highest " * bool(detail) + column.token)
        if not hasattr(self, "_is_high"):
            self._is_high = rng.random() < 0.55
        key = {"most": ("least", "most"), "top": ("bottom", "top")}[name][self._is_high]
        column = self._column(name, ("measure",), lambda c: c.about.get(key))
        order, token = ("lowest", "highest")[self._is_high], column.token
        if detail == "how":
            words = self._asking(column, f"the {self['most'].words} {self['s'].words}")
            return Filled(
                re.sub(r"\b(do|are)(?= the)", lambda m: {"do": "does", "are": "is"}[m[1]], words)
            )
        if detail == "called":
            return Filled(self._called(column))
        programs = {
            "value": f"{('min', 'max')[self._is_high]} {token}",
            "mean": f"{order} mean {token}",
        }
        program = programs.get(detail, f"{order} {'sum ' * (name == 'top')}{token}")
        return Filled("" if detail else self._phrase(column, key), program)

    def _asking(self, column: Column, rows: str) -> str:
        template = self._rng.choice(choices(column.about["how"]))
        parts = (
            re.sub(r"\b(how|much|many|what|do|did|are|were|is|was)\b", "", p)
            for p in template.split("{S}")
        )
        self._naming(column, max((part.strip() for part in parts), key=len))
        return template.replace("{S}", rows)

    def _timed(self, slot: str) -> Filled:
        column, rng = self._column("time", TIMES), self._rng
        if slot in ("y1", "y2"):
            years = sorted({cell[:4] for cell in column.cells})
            year = years[-1] if slot == "y2" else rng.choice(years[:-1])
            return Filled(year, f'{column.token} = "{year}"')
        if slot == "when" or (column.kind == "year" and slot == "time"):
            return Filled("", column.token)
        if not hasattr(self, "_part"):
            has_year = bool(self._filled.get("Y", Filled("")).words)
            self._part = rng.choice(
                ("month", "month", "quarter", "day", *("year",) * 3 * (not has_year))
            )
        if column.kind == "year":
            if self["Y"].words:
                raise LookupError(slot)
            return Filled("yearly" if slot == "partly" else "year", column.token)
        if self._part == "year":
            self._filled.setdefault("Y", Filled(""))
        part = "month" if slot == "time" else self._part
        return Filled(_PARTS[part] if slot == "partly" else part, f"{part} {column.token}")
