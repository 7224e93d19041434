"""Which columns name the rows of a table, their own or another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from kbqa.errors import KBQAError
from kbqa.sources.tables import nouns
from kbqa.sources.tables.choices import (
    comparable,
    comparables,
    find_columns,
    no_such_column,
    suggestion,
    table_names,
)
from kbqa.sources.tables.naming import Naming, natural_order, subject_words, table_words
from kbqa.sources.tables.shapes import is_figure, share
from kbqa.sources.tables.spellings import Spellings
from kbqa.sources.tables.table import Column, Table, spread
from kbqa.sources.texts import slices

AMBIGUOUS = -1


@dataclass(eq=False)
class Lookup:
    """A table's rows by their names, or by the cells of one column."""

    table: Table
    naming: Naming
    column: Column | None = None

    @cached_property
    def texts(self) -> list[str]:
        return self.column.cells if self.column else self.naming.row_names()

    @cached_property
    def rows(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, key in enumerate(chain.from_iterable(map(comparables, slices(self.texts)))):
            rows[key] = AMBIGUOUS if key in rows else row
        if self.column is None:
            for key, row in list(rows.items()):
                if "," in key and (natural := natural_order(key)):
                    rows.setdefault(natural, row)
        rows.pop("", None)
        return rows

    @cached_property
    def spellings(self) -> Spellings:
        """The keys of `rows`, at a fraction of its cost."""

        def keys(texts: list[str]) -> list[str]:
            own = comparables(texts)
            return own if self.column else own + [natural_order(k) or "" for k in own if "," in k]

        return Spellings.of(chain.from_iterable(map(keys, slices(self.texts))))

    @cached_property
    def _rows_by_spelling(self) -> dict[str, int]:
        """Keys such as "a1" and "A1" are different rows."""
        if self.column is None or AMBIGUOUS not in self.rows.values():
            return {}
        counts = Counter(self.texts)
        return {text: row for row, text in enumerate(self.texts) if text and counts[text] == 1}

    @property
    def columns(self) -> list[Column]:
        return [self.column] if self.column else self.naming.names

    def find(self, text: str) -> int | None:
        """The row, `AMBIGUOUS` if several have this name, or None."""
        if text in self._rows_by_spelling:
            return self._rows_by_spelling[text]
        for key in lookup_keys(text):
            if key in self.rows:
                return self.rows[key]
        return None


def lookup_keys(text: str) -> tuple[str, ...]:
    """The keys under which a cell's row may be listed, the likeliest first."""
    key = comparable(text)
    if "," in key and (natural := natural_order(key)):
        return key, natural
    # pandas writes ids as 2.0 in a column with blanks.
    return (key, key[:-2]) if key.endswith(".0") else (key,)


def lookups_of(table: Table, naming: Naming) -> Iterator[Lookup]:
    if naming.names:
        yield Lookup(table, naming)
    emails = [column for column in table.columns if column.words in (["email"], ["e", "mail"])]
    for column in naming.aliases + emails:
        if not column.is_list:
            yield Lookup(table, naming, column)


def guess_join(
    table: Table, naming: Naming, column: Column, lookups: list[Lookup]
) -> Lookup | None:
    """The rows that the column's values name, if too many do for it to be chance."""
    values = spread(column.distinct_items())
    if not values:
        return None
    figures = share(is_figure, values) > 0.5
    short = share(lambda text: len(text) <= 3 and not (text[1:] and text.istitle()), values) > 0.5
    is_identity = column in naming.names or column in naming.aliases
    keys = Spellings.of(key for value in values for key in lookup_keys(value))
    best, best_score = None, 0.0
    for lookup in lookups:
        within = lookup.table is table
        if (
            column in lookup.columns
            or (within and is_identity)
            or not lookup.spellings.has_any(keys)
        ):
            continue
        pointed = _header_points_at(column, table, lookup)
        if figures and not pointed:
            continue  # any small number is some row's id
        found = sum(lookup.find(value) is not None for value in values)
        matched = found / len(values)
        if pointed:
            fits = matched >= (0.5 if figures or short else 0.3)
        elif short:
            fits = matched >= 0.95 and found >= (3 if within else 2) and max(map(len, values)) > 1
        else:
            fits = matched >= 0.6 and (found >= 2 or matched == 1)
        score = matched + pointed + 0.01 * (lookup.column is None) + 0.005 * within
        if fits and score > best_score and not (within and _names_own_rows(column, lookup)):
            best, best_score = lookup, score
    return best


def _header_points_at(column: Column, table: Table, lookup: Lookup) -> bool:
    subject = subject_words(column)
    is_key = not (nouns.KEY_WORDS | {"ids"}).isdisjoint(column.words)
    # "Employees" and "number of employees" count them.
    counts = column.words and nouns.is_plural(column.words[-1]) and column.words[-1] != "ids"
    if not subject or (counts and not column.is_list and "reports" not in column.words):
        same = lookup.table is not table and [c.words for c in lookup.columns] == [column.words]
        return same and not subject and column.words not in (["id"], ["no"], ["number"], ["name"])
    kinds = {*lookup.naming.row_type.split()[-1:], *table_words(lookup.table)[-1:]}
    if subject[-1] in kinds or subject == subject_words(lookup.columns[0]):
        return True
    if is_key and any(nouns.abbreviates(subject[-1], kind) for kind in kinds if kind):
        return True
    role = column.words[-2] if is_key and len(column.words) > 1 else column.words[-1]
    if role == "to":
        role = column.words[0]
    if lookup.table is table and role in nouns.SELF_ROLES:
        return True
    return role in nouns.PERSON_ROLES | {"assigned"} and not nouns.PEOPLE.isdisjoint(kinds)


def _names_own_rows(column: Column, lookup: Lookup) -> bool:
    """Whether the column repeats each row's own name, as a second spelling of it does."""
    step = len(column) // 400 + 1
    found = [(row, lookup.find(column.cells[row])) for row in range(0, len(column), step)]
    own = [row == target for row, target in found if target is not None]
    return sum(own) * 2 > len(own)


def given_joins(namings: dict[Table, Naming], lookups: list[Lookup]) -> dict[Column, Lookup]:
    """The joins written as `column=table` or `column=table.column`."""
    joins = {}
    for spec in dict.fromkeys(spec for table in namings for spec in table.options.joins):
        source, _, target = (part.strip() for part in spec.partition("="))
        if not source or not target:
            raise KBQAError(f"--join {spec!r}: write column=table or column=table.column.")
        tables = [table for table in namings if spec in table.options.joins]
        columns = [column for table in tables for column in find_columns(table, [source])]
        if not columns:
            raise no_such_column("--join", source, tables)
        targets = _targets(spec, target, namings, lookups)
        for column in columns:
            if len(columns) > 1 and any(column in t.columns for t in targets):
                continue  # the target's own key has the same header
            values = column.distinct_items()
            counts = [sum(t.find(value) is not None for value in values) for t in targets]
            if not any(counts):
                raise KBQAError(
                    f"--join {spec!r}: no value of {column.header!r} names a row there. "
                    "Name the column that holds these values, as column=table.column."
                )
            joins[column] = targets[counts.index(max(counts))]
    return joins


def _targets(
    spec: str, target: str, namings: dict[Table, Naming], lookups: list[Lookup]
) -> list[Lookup]:
    wanted = comparable(target)
    if named := [table for table in namings if wanted in table_names(table)]:
        return [lookup for lookup in lookups if lookup.table in named]
    for table, naming in namings.items():
        if any(wanted.startswith(f"{name}.") for name in table_names(table)):
            if columns := find_columns(table, [target]):
                return [Lookup(table, naming, columns[0])]
            named.append(table)
    if named:
        raise no_such_column("--join", target, named)
    names = [table.name for table in namings]
    raise KBQAError(f"--join {spec!r}: no table is called {target!r}. {suggestion(target, names)}")
