"""One invented KB: a choice of columns, headers and rows, saved as tables or as a graph."""

import csv
import datetime
import io
import json
import re
from dataclasses import dataclass
from random import Random

from kbqa.english.dates import parse_date
from kbqa.english.numbers import parse_amount
from kbqa.english.words import identifier_words
from kbqa.mhmn.training.invented.tables import Column, Table

_SYLLABLES = re.findall("..", "kalomirutavesidonabeharijopelugamoteransol")
FLAGS = (("yes", "no"), ("Y", "N"), ("true", "false"), ("1", "0"), ("TRUE", "FALSE"))
ANONYMOUS_FILES = ("data", "export", "Sheet1", "list", "table")
_LAYOUTS = ("table", "table", "table", "tables", "tables", "triples", "triples", "classes")


@dataclass
class InventedKB:
    files: dict[str, str]
    tables: list[Table]
    names: dict[Table, list[str]]
    headers: dict[Column, str]
    cells: dict[Column, list[str]]
    nouns: dict[Table, str]  # each one's file or class; none in a graph without classes


def invented_name(rng: Random, words: int = 2) -> str:
    parts = ("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))) for _ in range(words))
    return " ".join(parts).title()


def invent_kb(field: list[Table], rng: Random) -> InventedKB:
    layout = rng.choice(_LAYOUTS)
    kept = [rng.choice(field)] if layout == "table" else field
    copies = {table: Table(table.nouns, table.names) for table in field}
    names = {copy: _names(copy, rng) for copy in copies.values()}
    kb = InventedKB({}, [copies[table] for table in kept], names, {}, {}, {})
    for table in kept:
        count = min(len(table.columns), rng.randint(4, 11))
        for chosen in rng.sample(table.columns, count):
            target = copies[chosen.target] if chosen.target else None
            column = Column(copies[table], chosen.kind, chosen.phrases, target)
            if "opposite" in column.phrases and target in kb.tables and rng.random() < 0.25:
                column = _flipped(column)
            _add(kb, column, rng)
    if layout in ("triples", "classes"):
        _write_graph(kb, layout == "classes")
    else:
        _write_tables(kb, rng)
    return kb


def _names(table: Table, rng: Random) -> list[str]:
    own = [name for name in table.names if name != "@person"]
    words = rng.choice((1, 2, 2))
    more = [invented_name(rng, words) for _ in range(rng.randint(8, 18))]
    return list(dict.fromkeys(own + more))


def _flipped(column: Column) -> Column:
    """The same link, stored the other way round."""

    def swapped(key: str) -> list[str]:
        swap = {"{e}": "{v}", "{v}": "{e}"}
        return [re.sub(r"\{[ev]\}", lambda m: swap[m[0]], t) for t in column.phrases.get(key, [])]

    phrases = {"ask": swapped("back"), "back": swapped("ask"), "check": swapped("check")}
    phrases |= {"phrase": [], "which": []}
    phrases["headers"] = column.phrases["opposite"]
    return Column(column.target or column.table, "link", phrases, column.table)


def _add(kb: InventedKB, column: Column, rng: Random) -> None:
    called = column.phrases.get("called")
    header = rng.choice(called if called and rng.random() < 0.2 else column.phrases["headers"])
    if identifier_words(header) not in ("", "name", *map(identifier_words, kb.headers.values())):
        column.table.columns.append(column)
        kb.headers[column] = header
        kb.cells[column] = _cells(column, kb, rng)


def _cells(column: Column, kb: InventedKB, rng: Random) -> list[str]:
    count, values = len(kb.names[column.table]), column.phrases.get("values", [])
    if column.target:
        names = kb.names[column.target]
        return rng.choices(names[: rng.choice((5, len(names)))], k=count)
    if column.kind == "flag":
        return rng.choices(rng.choice(FLAGS), k=count)
    if column.kind == "number":
        amounts = [found.number for value in values if (found := parse_amount(value))] or [10]
        digits = 2 * any(amount % 1 for amount in amounts)
        return [f"{a * rng.uniform(0.5, 1.6):.{digits}f}" for a in rng.choices(amounts, k=count)]
    if column.kind in ("year", "date"):
        moments = [period[0] for value in values if (period := parse_date(value, None))] or [1.6e9]
        seconds = [moment + rng.uniform(-4e7, 4e7) for moment in rng.choices(moments, k=count)]
        days = [datetime.date(1970, 1, 1) + datetime.timedelta(seconds=s) for s in seconds]
        return [str(day.year if column.kind == "year" else day) for day in days]
    values = [value for value in values if value != "@person"]
    if not values or rng.random() < 0.3:
        values += [invented_name(rng, 1 if values else 2) for _ in range(rng.choice((5, count)))]
    return (values + rng.choices(values, k=count))[:count]


def _write_tables(kb: InventedKB, rng: Random) -> None:
    for table in kb.tables:
        singular, plural = rng.choice(table.nouns)
        is_anonymous = len(kb.tables) == 1 and rng.random() < 0.3
        kb.nouns[table] = rng.choice(ANONYMOUS_FILES) if is_anonymous else plural
        text = io.StringIO()
        writer = csv.writer(text)
        name = rng.choice(("name", "Name", singular, f"{singular} name"))
        writer.writerow([name, *(kb.headers[column] for column in table.columns)])
        writer.writerows(zip(kb.names[table], *(kb.cells[c] for c in table.columns), strict=True))
        kb.files[f"{kb.nouns[table]}.csv"] = text.getvalue()


def _write_graph(kb: InventedKB, has_classes: bool) -> None:
    facts = [
        (name, column, cell)
        for column, cells in kb.cells.items()
        for name, cell in zip(kb.names[column.table], cells, strict=True)
    ]
    if not has_classes:
        kb.files["facts.tsv"] = "".join(f"{s}\t{kb.headers[c]}\t{o}\n" for s, c, o in facts)
        return
    lines, ids = [], dict[str, str]()

    def node(label: str, kind: str) -> str:
        if kind + label not in ids:
            ids[kind + label] = own = f"<http://example.org/{len(ids)}>"
            lines.append(f"{own} <http://www.w3.org/2000/01/rdf-schema#label> {json.dumps(label)}")
        return ids[kind + label]

    for table in kb.tables:
        kb.nouns[table] = noun = table.nouns[0][0]
        lines += [f"{node(name, 'e')} a {node(noun, 'c')}" for name in kb.names[table]]
    for name, column, cell in facts:
        literal = cell if column.kind in ("number", "year") else json.dumps(cell)
        value = node(cell, "e") if column.target else literal
        lines.append(f"{node(name, 'e')} {node(kb.headers[column], 'p')} {value}")
    kb.files["graph.ttl"] = "".join(f"{line} .\n" for line in lines)
