"""Matching the columns and tables that the user named to those that were read."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from kbqa.english.words import fold
from kbqa.errors import KBQAError
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.table import Column, Table

_COLUMN_FLAGS = {
    "name_columns": "--name-column",
    "alias_columns": "--alias-column",
    "list_columns": "--list-column",
    "plain_columns": "--plain-column",
    "exclude_columns": "--exclude-column",
}
_ODD_GAPS = ("  ", " \n", "\n ", *"\t\v\f\r\x1c\x1d\x1e\x1f")


def comparable(text: str) -> str:
    return " ".join(fold(text).split())


def comparables(texts: list[str]) -> list[str]:
    """`comparable` of each. Plain ASCII is done at once."""
    whole = "\n".join(texts)
    is_plain = whole.isascii() and not any(gap in whole for gap in _ODD_GAPS)
    if is_plain and whole == whole.strip(" ") and whole.count("\n") == len(texts) - 1:
        return whole.lower().split("\n")
    return list(map(comparable, texts))


def table_names(table: Table) -> set[str]:
    names = {table.name}
    if not table.is_nested:
        names |= {table.file, PurePath(table.file).stem, table.file.split(".")[0]}
    return set(map(comparable, names)).union(*map(table_names, table.parts))


def find_columns(table: Table, specs: Iterable[str]) -> list[Column]:
    """The table's columns that are written as `header` or `table.header`, in the order given."""
    found = []
    for spec in map(comparable, specs):
        headers = {spec} | {spec.removeprefix(f"{name}.") for name in table_names(table)}
        found += [column for column in table.columns if headers & _spellings(column)]
    return list(dict.fromkeys(found))


def _spellings(column: Column) -> set[str]:
    """`address` also stands for `address.city`, which came from inside it."""
    parts = comparable(column.header).split(".")
    return {".".join(parts[:end]) for end in range(1, len(parts) + 1)}


def check_columns(tables: Sequence[Table]) -> None:
    """A misspelt column must not pass: the user may be counting on its exclusion."""
    for setting, flag in _COLUMN_FLAGS.items():
        for spec in dict.fromkeys(s for table in tables for s in getattr(table.options, setting)):
            meant = [table for table in tables if spec in getattr(table.options, setting)]
            if any(find_columns(table, [spec]) for table in meant):
                continue
            hidden = {comparable(header) for table in meant for header in table.hidden_headers}
            if comparable(spec) not in hidden:
                raise no_such_column(flag, spec, meant)
            if setting != "exclude_columns":
                raise KBQAError(f"{flag} {spec!r}: that column is hidden. Unhide it and save.")


def check_sheets(tables: Sequence[Table]) -> None:
    for spec in dict.fromkeys(spec for table in tables for spec in table.options.sheets):
        sheets = [name for table in tables for name in table.details.get("sheets", ())]
        if not sheets:
            raise KBQAError(f"--sheet {spec!r}: none of the files is a workbook. Leave it out.")
        if comparable(spec) not in map(comparable, sheets):
            raise KBQAError(f"--sheet {spec!r}: no such sheet. {suggestion(spec, sheets)}")


def check_settings(options: ReadOptions, files: Iterable[str], tables: Sequence[Table]) -> None:
    """Refuse settings that nothing would be read by."""
    for setting, flag in {**_COLUMN_FLAGS, "sheets": "--sheet", "joins": "--join"}.items():
        if getattr(options, setting) and not tables:
            raise KBQAError(
                f"{flag} applies to tables, and no file was read as one. Leave it out, "
                "or give --format csv if a three-column table was taken for triples."
            )
    sheets = [name for table in tables for name in table.details.get("sheets", ())]
    known = [*files, *sheets, *(table.name for table in tables)]
    for name, _ in options.tables:
        if name.casefold() not in map(str.casefold, known):
            raise KBQAError(
                f'[tables."{name}"]: no file or sheet has that name. {suggestion(name, known)}'
            )


def no_such_column(flag: str, spec: str, tables: Sequence[Table]) -> KBQAError:
    headers = [column.header for table in tables for column in table.columns]
    files = ", ".join(dict.fromkeys(table.file for table in tables))
    return KBQAError(f"{flag} {spec!r}: no such column in {files}. {suggestion(spec, headers)}")


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    spelled = {comparable(choice): choice for choice in choices}
    if near := difflib.get_close_matches(comparable(wrong), spelled, n=1):
        return f"Did you mean {spelled[near[0]]!r}?"
    shown = list(spelled.values())
    return f"Choose from: {', '.join(shown[:20])}{', ...' if len(shown) > 20 else ''}."
