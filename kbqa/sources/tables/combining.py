"""Files or sheets with the same columns, such as one a month, as one table."""

import re
from dataclasses import replace
from itertools import chain
from typing import Any

from kbqa.english.dates import MONTH
from kbqa.english.words import identifier_words
from kbqa.sources.tables import nouns
from kbqa.sources.tables.choices import comparable
from kbqa.sources.tables.naming import subject_words, table_words
from kbqa.sources.tables.table import Column, Table

_PERIOD = re.compile(rf"{MONTH}\d*|[qhw]?\d+|part|week|month|quarter|year")
# These say how a file is saved, not what it holds.
_OF_THE_FILE: dict[str, Any] = dict.fromkeys(
    ("encoding", "format", "delimiter", "header_row", "decimal_comma")
)


def combine_alike(tables: list[Table]) -> list[Table]:
    """The tables, with each group of like ones in the place of its first."""
    groups: dict[object, list[Table]] = {}
    for table in tables:
        groups.setdefault(_likeness(table), []).append(table)
    combined: dict[Table, Table | None] = {}
    for group in groups.values():
        for parts in _of_one_kind(group, tables) if len(group) > 1 else ():
            if len(parts) > 1 and _agree_on_numbers(parts):
                combined |= dict.fromkeys(parts) | {parts[0]: _combined(parts, tables)}
    return [kept for table in tables if (kept := combined.get(table, table))]


def _likeness(table: Table) -> object:
    headers = frozenset(map(_header, table.columns))
    is_member = table.part is not None and "sheet" not in table.details
    is_plain = not (is_member or table.is_nested or any(c.nested for c in table.columns))
    if not (table.options.combine and is_plain and len(headers) == len(table.columns) > 1):
        return table
    return headers, replace(table.options, **_OF_THE_FILE)


def _header(column: Column) -> str:
    return comparable(column.header.replace("_", " "))


def _words(table: Table) -> list[str]:
    """The name's words, without the month or the number."""
    words = re.sub(r"(?<=[a-z]{2})\d+\b", "", identifier_words(table.name)).split()
    return [word for word in words if not _PERIOD.fullmatch(word)]


def _of_one_kind(group: list[Table], tables: list[Table]) -> list[list[Table]]:
    """North and south are parts of one table. Customers and suppliers are two."""
    by_name: dict[tuple[str, ...], list[Table]] = {}
    for table in group:
        by_name.setdefault(tuple(_words(table)), []).append(table)
    if len(by_name) == 1:
        return [group]
    shared = set.intersection(*map(set, by_name))
    subjects = {
        word for t in tables if t not in group for c in t.columns for word in subject_words(c)[-1:]
    }
    own = {word for table in group for word in table_words(table)[-1:]}
    own -= set(map(nouns.singular, shared))
    are_kinds = not shared and all(words and nouns.is_plural(words[-1]) for words in by_name)
    return list(by_name.values()) if are_kinds or own & subjects else [group]


def _agree_on_numbers(parts: list[Table]) -> bool:
    commas = {
        part.details.get("decimal_comma", None if "delimiter" in part.details else False)
        for part in parts
    }
    if {True, False} <= commas:
        parts[0].notices.append(
            f"Not combined with {parts[1].place}: the files differ in their decimal separator."
        )
    return not {True, False} <= commas


def _combined(parts: list[Table], tables: list[Table]) -> Table:
    first = parts[0]
    files = list(dict.fromkeys(part.file for part in parts))
    shown = ", ".join(files) if len(files) <= 3 else f"{files[0]} to {files[-1]}"
    numbers = list(chain.from_iterable(part.row_numbers for part in parts))
    table = Table(shown, first.format, _name(parts, tables), [], numbers, first.options)
    table.parts = parts
    for column in first.columns:
        alike = [c for part in parts for c in part.columns if _header(c) == _header(column)]
        cells = list(chain.from_iterable(c.cells for c in alike))
        table.columns.append(Column(column.header, cells, any(c.is_list for c in alike)))
    for part in parts:
        table.hidden_headers += part.hidden_headers
        table.notices += [f"{part.place}: {notice}" for notice in part.notices]
        markers = table.details.get("blank_markers", {}) | part.details["blank_markers"]
        table.details = part.details | table.details | {"blank_markers": markers}
    table.details.pop("sheet", None)
    table.details["part_column"] = _part_header(
        table, "sheet" if len(files) == 1 and first.part else "file"
    )
    table.notices.append(
        f"{len(parts)} tables with the same columns are read as one. The column "
        f"{table.details['part_column']!r} tells them apart. To keep them apart, give --no-combine."
    )
    return table


def _name(parts: list[Table], tables: list[Table]) -> str:
    shared = [word for word in _words(parts[0]) if all(word in _words(part) for part in parts)]
    folders = {part.folder for part in parts}
    candidates = [" ".join(shared)]
    if len({part.file for part in parts}) == 1 and parts[0].part:
        candidates.append(parts[0].file.split(".")[0])
    if len(folders) == 1 and nouns.is_plural(folder := folders.pop()):
        candidates.append(folder)
    taken = {table.name for table in tables if table not in parts}
    return next((name for name in candidates if name and name not in taken), "records")


def _part_header(table: Table, header: str) -> str:
    while header in map(_header, table.columns):
        header = f"source {header}"
    return header


def part_column(table: Table) -> Column:
    """Each row's file or sheet, so that a question can still pick one."""
    parts = table.parts
    choices = (
        [part.name for part in parts],
        [part.file.split(".")[0] for part in parts],
        [part.folder for part in parts],
        [f"{part.file.split('.')[0]} {part.name}" for part in parts],
    )
    fullest = [f"{part.folder}/{part.place}" for part in parts]
    names = next((names for names in choices if len(set(names)) == len(parts)), fullest)
    cells = [name for name, part in zip(names, parts, strict=True) for _ in part.row_numbers]
    return Column(table.details["part_column"], cells)
