"""Joins by keys: those that a database declares, and numbers under another table's key header."""

from collections.abc import Mapping

from kbqa.sources.tables.joins import Lookup
from kbqa.sources.tables.naming import Naming, is_about_rows, is_key, subject_words
from kbqa.sources.tables.shapes import is_number, share
from kbqa.sources.tables.table import Column, Table, spread

Owners = dict[str, tuple[Table, Column]]


def header_key(column: Column) -> str:
    """The same for `CardNumber` and `card_number`."""
    return "".join(column.words)


def unique_keys(table: Table) -> list[Column]:
    """The columns that tell rows apart, and whose header says whose key they are."""
    return [
        column
        for column in table.columns
        if subject_words(column)
        and column not in table.foreign_keys
        and not column.nested
        and (table.primary_key == [column] or is_key(column))
        and len(column.distinct) == column.filled_count
    ]


def key_owners(tables: list[Table]) -> Owners:
    """For each key's header, the table that it is the key of."""

    def claim(key: tuple[Table, Column]) -> tuple[bool, bool, int, bool]:
        table, column = key
        return (
            is_about_rows(column, table),
            table.primary_key == [column],
            column.filled_count,
            column is table.columns[0],
        )

    keys = [(table, column) for table in tables for column in unique_keys(table)]
    owners: Owners = {}
    for table, column in sorted(keys, key=claim, reverse=True):
        owners.setdefault(header_key(column), (table, column))
    return owners


def key_join(column: Column, owners: Owners, namings: Mapping[Table, Naming]) -> Lookup | None:
    """The rows of the table whose key has this numeric column's header."""
    table, key = owners.get(header_key(column), (None, None))
    if table is None or column in table.columns:
        return None
    lookup = Lookup(table, namings[table], key)
    values = spread(column.distinct_items())
    fits = share(lambda text: is_number(text) and lookup.find(text) is not None, values) >= 0.5
    return lookup if fits else None


def declared_joins(namings: Mapping[Table, Naming]) -> dict[Column, Lookup]:
    joins: dict[Column, Lookup] = {}
    for table in namings:
        for column, (target, key) in table.foreign_keys.items():
            lookup = Lookup(target, namings[target], key)
            is_read = column in table.columns and key in target.columns
            if is_read and not leads_back(column, lookup, joins):
                joins[column] = lookup
    return joins


def leads_back(column: Column, lookup: Lookup, joins: Mapping[Column, Lookup]) -> bool:
    """Whether the join would close a ring of keys, none of which would then hold its text."""
    return any(
        key is column or (key in joins and leads_back(column, joins[key], joins))
        for key in lookup.columns
    )
