"""Seeded KBs, each held twice: as real files, and as Python objects."""

import csv
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple

from kbqa import ReadOptions
from kbqa.engines.tables import Tables
from kbqa.store.source import KBSource

SITE = "http://example.org/"
CITIES = ["Leeds", "York", "Bath", "St John's"]
_NAMES = ["Ada", "Ben", "Cleo", "Dev", "Edda", "Finn", "Gus", "Hana", "Ivo", "Jude", "Kit"]
_NAMES += ["Lena", "Mo", "Nia", "Otto", "Pia"]


class Cell(NamedTuple):
    value: Any
    text: str


@dataclass(eq=False)
class Thing:
    id: str
    label: str
    types: tuple[str, ...] = ()
    place: int = 0
    cells: dict[str, list[Cell]] = field(default_factory=dict)


class World:
    def __init__(self, things, files, options, folder):
        self.things = things
        self.index = KBSource.of(files, options).build(folder / "index")
        self.tables = Tables(self.index, keep=False)
        self.catalog = self.tables.catalog

    def members(self, name):
        return [thing for thing in self.things if name in thing.types]


class Dice(Random):
    """Makes cells. They are often blank, and often repeat."""

    def some(self, cells, blank=0.2, most=1):
        return [] if self.random() < blank else self.sample(cells, self.randint(1, most))

    def texts(self, texts, blank=0.2, most=1):
        return self.some([Cell(text, text) for text in texts], blank, most)

    def numbers(self, numbers, blank=0.2, most=1, spelling="{}"):
        return self.some(
            [Cell(Decimal(n), spelling.format(Decimal(n))) for n in numbers], blank, most
        )

    def links(self, things, blank=0.2, most=1, key=lambda thing: thing.label):
        return self.some([Cell(thing, key(thing)) for thing in things], blank, most)

    def date(self, spelling="%Y-%m-%d", hours=(0,)):
        days = self.choice([0, 1, 30, 59, 60, 90, 200, 365, 366, 400, 730])
        moment = datetime(2020, 1, 1) + timedelta(days, hours=self.choice(hours))
        return self.some([Cell(moment, moment.strftime(spelling))])


def _rows(table, labels):
    return [Thing(f"{table}:{n + 1}", label, (table,), n) for n, label in enumerate(labels, 1)]


def shop_tables():
    """Staff with managers and list columns, their customers, and orders that link to both."""
    dice = Dice(1)
    staff = _rows("staff", [f"{name} Moss" for name in _NAMES[:11]] + ["Sam Lee"] * 2)
    for row in staff:
        row.cells = {
            "name": [Cell(row.label, row.label)],
            "manager": dice.links([other for other in staff[:5] if other is not row]),
            "city": dice.texts(CITIES),
            "salary": dice.numbers(["900.10", "1200.20", "1200.25", "-30.70"], spelling="{:,}"),
            "hired": dice.date(),
            "languages": dice.texts(["English", "Igbo", "Czech", "Tamil"], most=3),
            "scores": dice.numbers([2, 3, 5, 8], most=3),
            "remote": dice.some([Cell(Decimal(1), "yes"), Cell(Decimal(0), "no")]),
            "birth year": dice.numbers([1979, 1980, 1989, 1990]),
        }
    for row in staff[:3]:
        row.cells["city"] = [Cell("Leeds", "LEEDS" if row is staff[2] else "Leeds")]
    customers = _rows("customers", [f"{name} Reed" for name in _NAMES[6:]])
    for row in customers:
        row.cells = {
            "customer id": [Cell(f"C{row.place}", f"C{row.place}")],
            "name": [Cell(row.label, row.label)],
            "town": dice.texts(["leeds", "York", "Hull"]),
            "agent": dice.links(staff[2:8]),
            "credit": dice.numbers([0, 100, 250]),
        }
    orders = _rows("orders", [f"A{number}" for number in range(101, 131)])
    for row in orders:
        row.cells = {
            "order id": [Cell(row.label, row.label)],
            "customer id": dice.links(customers[:7], 0.1, key=lambda thing: f"C{thing.place}"),
            "packers": dice.links(staff[4:10], most=2),
            "amount": dice.numbers(["0.10", "0.20", "19.99", "100.00"]),
            "units": dice.numbers([0, 1, 2, 7]),
            "placed": dice.date("%Y-%m-%d %H:%M", (0, 9, 23)),
            "status": dice.texts(["open", "paid", "50% paid"]),
        }
    return {"staff": staff, "customers": customers, "orders": orders}


def shop(folder):
    tables = shop_tables()
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            lines = [["; ".join(c.text for c in own) for own in r.cells.values()] for r in rows]
            csv.writer(file).writerows([rows[0].cells, *lines])
    options = ReadOptions(
        list_columns=("languages", "scores", "packers"),
        joins=("manager=staff", "agent=staff", "packers=staff", "orders.customer id=customers"),
    )
    files = [folder / f"{name}.csv" for name in tables]
    return World([row for rows in tables.values() for row in rows], files, options, folder)


def cinema(folder):
    """A graph with classes. Some people are also critics, and two films share a title."""
    dice = Dice(2)
    people = [
        Thing(f"{SITE}p{n}", f"{name} Vale", ("thing", "Person", *["Critic"] * (n % 3 == 0)), n)
        for n, name in enumerate(_NAMES[:12])
    ]
    titles = [f"The {name} Affair" for name in _NAMES[:13]] + ["Salt Road"] * 2
    films = [Thing(f"{SITE}f{n}", title, ("thing", "Film"), n) for n, title in enumerate(titles)]
    for person in people:
        person.cells = {
            f"{SITE}mentor": dice.links([other for other in people[:4] if other is not person]),
            f"{SITE}home": dice.texts(CITIES),
            f"{SITE}fee": dice.numbers(["10.10", "20.20", "30.35"]),
        }
    for film in films:
        film.cells = {
            f"{SITE}director": dice.links(people[:6]),
            f"{SITE}actor": dice.links(people[3:], most=3),
            f"{SITE}genre": dice.texts(["comedy", "drama", "horror"], most=2),
            f"{SITE}minutes": dice.numbers([80, 95, 120]),
            f"{SITE}rating": dice.numbers(["2.5", "3.5", "4.5"], most=2),
            f"{SITE}premiere": dice.date(),
        }
    lines = [
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
        "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .",
    ]
    for thing in (*people, *films):
        lines.append(f'<{thing.id}> rdfs:label "{thing.label}" .')
        lines += [f"<{thing.id}> a <{SITE}{name}> ." for name in thing.types[1:]]
        for key, cells in thing.cells.items():
            lines += [f"<{thing.id}> <{key}> {_term(cell)} ." for cell in cells]
    (folder / "cinema.ttl").write_text("\n".join(lines), encoding="utf-8")
    return World([*people, *films], [folder / "cinema.ttl"], None, folder)


def _term(cell):
    if isinstance(cell.value, Thing):
        return f"<{cell.value.id}>"
    if isinstance(cell.value, datetime):
        return f'"{cell.text}"^^xsd:date'
    return cell.text if isinstance(cell.value, Decimal) else f'"{cell.text}"'
