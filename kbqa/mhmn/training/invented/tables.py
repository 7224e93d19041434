"""The invented tables, and one way of spelling a set of them as a user's file might."""

import re
import tomllib
from dataclasses import dataclass, field
from random import Random

from kbqa.english.words import identifier_words
from kbqa.folders import resource
from kbqa.mhmn.views import PathViews, StepViews, plain_step, whole_type_step
from kbqa.store.schema import ORDERED_KINDS

_FOREIGN_COLUMNS = 4


@dataclass(eq=False)
class Table:
    nouns: list[tuple[str, str]]  # singular and plural
    names: list[str]
    columns: list["Column"] = field(default_factory=list)


@dataclass(eq=False)
class Column:
    table: Table
    kind: str
    phrases: dict[str, list[str]]
    target: Table | None = None

    @property
    def ordered(self) -> bool:
        return self.kind in ORDERED_KINDS

    def words(self) -> set[str]:
        texts = self.phrases["headers"] + self.phrases.get("called", [])
        return {word[:5] for text in texts for word in identifier_words(text).split()}


Hop = tuple[Column | Table, bool]  # a column and whether it is inverse, or a whole table
Route = tuple[Hop, ...]


def load_fields() -> list[list[Table]]:
    """The linked tables of each file."""
    fields = []
    for path in sorted(resource("invented").glob("*.toml")):
        described = tomllib.loads(path.read_text(encoding="utf-8"))["table"]
        tables = [
            Table(
                [(noun.split("/")[0], noun.split("/")[-1]) for noun in _options(t["nouns"])],
                _options(t["names"]),
            )
            for t in described
        ]
        by_noun = {table.nouns[0][0]: table for table in tables}
        for table, description in zip(tables, described, strict=True):
            for column in description["column"]:
                phrases = {key: _options(text) for key, text in column.items() if text}
                target = by_noun[column["to"]] if column["kind"] == "link" else None
                table.columns.append(Column(table, column["kind"], phrases, target))
        fields.append(tables)
    return fields


def _options(text: str) -> list[str]:
    return [option.strip() for option in text.split("|") if option.strip()]


class Spelling:
    """A choice of header for each column and of noun for each table, with or without types."""

    def __init__(self, tables: list[Table], strangers: list[Column], rng: Random) -> None:
        self.tables = tables
        self.typed = rng.random() < 0.75
        joined = rng.random() < 0.75
        self._nouns = {t: rng.choice(t.nouns)[0] if self.typed else "" for t in tables}
        own = [column for table in tables for column in table.columns]
        self.columns = list(own)
        taken = set().union(*(column.words() for column in own))
        for stranger in rng.sample(strangers, _FOREIGN_COLUMNS * 2):
            if stranger.target is None and not stranger.words() & taken:
                self.columns.append(Column(rng.choice(tables), stranger.kind, stranger.phrases))
        self.headers: dict[Column, str] = {}
        self._views: dict[Hop, StepViews] = {}
        for table in tables:
            self._views[table, True] = whole_type_step(self._nouns[table] or table.nouns[0][0])
        for column in self.columns:
            self._spell(column, joined, rng)

    def _spell(self, column: Column, joined: bool, rng: Random) -> None:
        phrases = column.phrases
        rows = self._nouns[column.table]
        values = self._nouns[column.target] if column.target and joined else ""
        flipped = "opposite" in phrases and rng.random() < 0.15
        if flipped:
            header = rng.choice(phrases["opposite"])
            rows, values = self._nouns[column.target] if column.target else "", rows
        else:
            spoken = "called" in phrases and rng.random() < 0.25
            header = rng.choice(phrases["called" if spoken else "headers"])
            self.headers[column] = identifier_words(re.sub(r"\(.*\)", "", header))
        for inverse in (False, True):
            self._views[column, inverse] = plain_step(
                header, rows, values, column.kind, inverse != flipped
            )

    def views(self, route: Route) -> PathViews:
        return tuple(self._views[hop] for hop in route)

    def hops_after(self, hop: Hop) -> list[Hop]:
        """What the KB offers from where this hop ends."""
        place, inverse = hop
        if isinstance(place, Table):
            return self.hops_from(place)
        end = place.table if inverse else place.target
        if end is not None:
            return self.hops_from(end)
        return [(place, True)] if place.kind == "text" else []

    def hops_from(self, table: Table) -> list[Hop]:
        forward: list[Hop] = [(column, False) for column in self.columns if column.table is table]
        return forward + [(column, True) for column in self.columns if column.target is table]
