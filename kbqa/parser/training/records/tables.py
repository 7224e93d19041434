"""One small table, made from a description in resources/records."""

import calendar
import csv
import datetime
import io
import tomllib
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import Any

from kbqa.folders import resource
from kbqa.linking.header_words import content_stems
from kbqa.parser.training.invented.files import ANONYMOUS_FILES, FLAGS, invented_name

_KEPT_SHARE = 0.8
TIMES = ("date", "year")


@dataclass(eq=False)
class Column:
    kind: str
    about: dict[str, Any]
    header: str
    codes: list[str] = field(default_factory=list)  # the cell of each described value
    cells: list[str] = field(default_factory=list)

    @property
    def token(self) -> str:
        return f"[{self.header}]"


@dataclass
class Table:
    file: str
    nouns: list[str]  # what one row is called, and several
    columns: list[Column]
    absent: list[Column]  # described, and left out of the file
    foreign: list[Column]  # of other tables, for conditions that this one cannot meet

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(column.header for column in self.columns)
        writer.writerows(zip(*(column.cells for column in self.columns), strict=True))
        return text.getvalue()


def choices(text: str) -> list[str]:
    return [choice.strip() for choice in text.split(" | ")]


@cache
def descriptions() -> list[dict[str, Any]]:
    files = sorted(resource("records").glob("*.toml"))
    return [table for file in files for table in tomllib.loads(file.read_text("utf-8"))["table"]]


def invent_table(rng: Random) -> Table:
    described, size = rng.choice(descriptions()), rng.randint(18, 30)
    own = list(described["columns"])
    if any(about["kind"] == "year" for about in own) and rng.random() < 0.4:
        own.append(_season(rng))
    columns = [_column(about, size, rng) for about in own]
    columns = list({column.header.lower(): column for column in columns}.values())
    kept = [c for c in columns if c.kind == "name" or rng.random() < _KEPT_SHARE] or columns
    absent = [c for c in columns if c not in kept and c.kind not in (*TIMES, "id", "season")]
    if rng.random() < 0.5:
        kept[1:] = rng.sample(kept[1:], len(kept) - 1)
    if rng.random() < 0.25 and kept[0].kind not in ("name", "id"):
        numbers = [str(number) for number in range(1, size + 1)]
        kept.insert(0, Column("row", {}, rng.choice(("id", "ID", "no", "rownames")), [], numbers))
    file = rng.choice(ANONYMOUS_FILES if rng.random() < 0.3 else choices(described["files"]))
    return Table(
        f"{file.replace('/', ' ')}.csv",
        rng.choice(choices(described["rows"])).split("/"),
        kept,
        absent,
        [_column(about, size, rng) for about in _unrelated(described, rng)],
    )


def _unrelated(described: dict[str, Any], rng: Random) -> list[dict[str, Any]]:
    """Other tables' flags and categories that share no word with this table's description."""

    def stems(about: Any) -> set[str]:
        if isinstance(about, dict | list):
            parts = about.values() if isinstance(about, dict) else about
            return {stem for part in parts for stem in stems(part)}
        return set(content_stems(about)) if isinstance(about, str) else set()

    own = stems(described) - stems(["flag", "category"])
    others = (about for other in rng.sample(descriptions(), 8) for about in other["columns"])
    return [about for about in others if "values" in about and own.isdisjoint(stems(about))]


def _season(rng: Random) -> dict[str, Any]:
    """A quarter or a month in a column of its own, beside the year."""
    if rng.random() < 0.5:
        return {"kind": "season", "headers": "quarter | Qtr", "cells": "Q1 | Q2 | Q3 | Q4"}
    return {
        "kind": "season",
        "headers": "month | Month",
        "cells": " | ".join(calendar.month_name[1:7]),
    }


def _column(about: dict[str, Any], size: int, rng: Random) -> Column:
    column = Column(about["kind"], about, rng.choice(choices(about["headers"])))
    match column.kind:
        case "name":
            more = [invented_name(rng) for _ in range(size)]
            column.cells = list(dict.fromkeys([*choices(about["cells"]), *more]))[:size]
        case "id":
            start, prefix = rng.randint(100, 9000), rng.choice(("", "", "A-", "NO"))
            column.cells = sorted(
                f"{prefix}{start + rng.randrange(size // 2)}" for _ in range(size)
            )
        case "measure":
            low, high = about["range"]
            decimals = 2 * (isinstance(low, float) or isinstance(high, float))
            column.cells = [f"{rng.uniform(low, high):.{decimals}f}" for _ in range(size)]
        case "date":
            first = datetime.date(rng.randint(1995, 2022), 1, 1)
            column.cells = [
                str(first + datetime.timedelta(day))
                for day in sorted(rng.sample(range(1000), size))
            ]
        case "year":
            first_year = rng.randint(1960, 2018)
            column.cells = [str(first_year + rng.randrange(6)) for _ in range(size)]
        case _:
            column.codes = _codes(about, rng)
            cells = (column.codes + rng.choices(column.codes, k=size))[:size]
            column.cells = rng.sample(cells, size)
    return column


def _codes(about: dict[str, Any], rng: Random) -> list[str]:
    if about["kind"] == "flag":
        return list(rng.choice(FLAGS))
    if about["kind"] == "season":
        return choices(about["cells"])
    spellings, choice = [choices(value["cells"]) for value in about["values"]], rng.randrange(6)
    return [own[choice % len(own)] for own in spellings]
