"""Every decision about a set of tables, made before any of it is written to the graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kbqa.errors import KBQAError
from kbqa.sources.limits import check_value_lengths
from kbqa.sources.tables.cells import clear_blank_markers, split_lists
from kbqa.sources.tables.choices import check_columns, check_sheets, comparable, find_columns
from kbqa.sources.tables.combining import combine_alike, part_column
from kbqa.sources.tables.joins import Lookup, given_joins, guess_join, lookup_keys, lookups_of
from kbqa.sources.tables.keys import (
    declared_joins,
    header_key,
    key_join,
    key_owners,
    leads_back,
    unique_keys,
)
from kbqa.sources.tables.naming import (
    Naming,
    distinctness,
    guess_naming,
    has_name_header,
    is_about_rows,
    subject_words,
    table_words,
)
from kbqa.sources.tables.separators import note_decimal_comma
from kbqa.sources.tables.shapes import is_date, share
from kbqa.sources.tables.spellings import Spellings
from kbqa.sources.tables.table import Column, Table

# Every column is tried against every table.
MAX_TABLES = 500


@dataclass(eq=False)
class Plan:
    table: Table
    naming: Naming
    joins: dict[Column, Lookup] = field(default_factory=dict)
    # The joined column by which these rows are more facts on the rows of another table.
    extends: Column | None = None


def plan_tables(tables: Sequence[Table]) -> list[Plan]:
    check_sheets(tables)
    check_columns(tables)
    tables = _without_excluded(tables)
    for table in tables:
        guessed = [] if table.is_declared else table.columns
        markers = {c.header: found for c in guessed if (found := clear_blank_markers(c))}
        table.details["blank_markers"] = markers
        note_decimal_comma(table)
    tables = combine_alike(tables)
    if len(tables) > MAX_TABLES:
        raise KBQAError(
            f"The files hold {len(tables):,} tables, and the limit is {MAX_TABLES}. "
            "Put rows of one kind into one table."
        )
    plans = {table: Plan(table, _own_naming(table)) for table in tables}
    lookups = [found for plan in plans.values() for found in lookups_of(plan.table, plan.naming)]
    for plan in plans.values():
        if plan.table.options.guess_joins and len(plans) > 1:
            lookups = _yield_borrowed_names(plan, plans, lookups)
    names = Spellings.union(lookup.spellings for lookup in lookups if lookup.column is None)
    for plan in plans.values():
        _split_lists(plan, names)

    _join(plans, lookups)
    for table in tables:
        if table.parts:  # added last, so that no guess takes it for a name or a list
            table.columns.append(part_column(table))
    return list(plans.values())


def _join(plans: dict[Table, Plan], lookups: list[Lookup]) -> None:
    """The user's joins beat a database's, and those beat guesses."""
    namings = {table: plan.naming for table, plan in plans.items()}
    joins = declared_joins(namings) | given_joins(namings, lookups)
    for plan in plans.values():
        for column, borrowed in plan.joins.items():
            if column is plan.extends or not leads_back(column, borrowed, joins):
                joins.setdefault(column, borrowed)
    owners = key_owners([table for table, plan in plans.items() if not plan.extends])
    for table, plan in plans.items():
        for column in table.columns:
            if column in joins or not table.options.guess_joins or column.nested:
                continue
            lookup = key_join(column, owners, namings)
            if lookup is None and _may_join(column, plan):
                lookup = guess_join(table, plan.naming, column, lookups)
            if lookup and not leads_back(column, lookup, joins):
                joins[column] = lookup
        plan.joins = {c: joins[c] for c in (*table.columns, plan.extends) if c and c in joins}


def _without_excluded(tables: Sequence[Table]) -> list[Table]:
    kept = []
    dropped: set[Table] = set()
    for table in tables:  # a nested table comes after the one that holds it
        excluded = find_columns(table, table.options.exclude_columns)
        gone = table.columns if table in dropped else excluded
        dropped.update(column.nested for column in gone if column.nested)
        if table not in dropped:
            table.columns = [column for column in table.columns if column not in excluded]
            table.details["excluded_columns"] = [column.header for column in excluded]
            for column in table.columns:
                place = f"{table.place}, column {column.header!r}"
                check_value_lengths(place, column.distinct, "Leave it out with --exclude-column.")
            kept.append(table)
    return kept


def _naming(table: Table, barred: list[Column]) -> Naming:
    names = find_columns(table, table.options.name_columns)
    return guess_naming(table, names, find_columns(table, table.options.alias_columns), barred)


def _own_naming(table: Table) -> Naming:
    naming = _naming(table, [])
    is_borrowed = not table.foreign_keys.keys().isdisjoint(naming.names)
    return _naming(table, list(table.foreign_keys)) if is_borrowed else naming


def _may_join(column: Column, plan: Plan) -> bool:
    if column in plan.naming.names:
        return False
    # In a short table each row may point at a different one, so `team_id` looks like a key.
    subject = subject_words(column)
    is_foreign = subject and not set(subject) <= set(plan.naming.row_type.split())
    return column not in plan.naming.aliases or bool(is_foreign)


def _yield_borrowed_names(
    plan: Plan, plans: dict[Table, Plan], lookups: list[Lookup]
) -> list[Lookup]:
    """Where a table's names are those of another table's rows, let that table keep them.

    A table of salaries by name adds facts to the staff. A table of loans by book has rows of
    its own, which point at the books.
    """
    table = plan.table
    barred: list[Column] = []
    while plan.naming.names and not table.is_nested:
        names = plan.naming.names
        column = names[0] if len(names) == 1 else Column("name", plan.naming.row_names())
        claims = {other: (_claim(plans[other]), -order) for order, other in enumerate(plans)}
        others = [lookup for lookup in lookups if claims[lookup.table] > claims[table]]
        lookup = guess_join(table, Naming(), column, others)
        if lookup is None:
            break
        if _adds_facts(plan, column, lookup) and not _stands_alone(table, column, plans):
            plan.extends, plan.joins[column] = column, lookup
            break
        if has_name_header(column) or table.options.name_columns or len(names) > 1:
            break
        plan.joins[column] = lookup
        barred.append(column)
        plan.naming = _naming(table, [*barred, *table.foreign_keys])
    if not barred and not plan.extends:
        return lookups
    others = [lookup for lookup in lookups if lookup.table is not table]
    return others if plan.extends else others + list(lookups_of(table, plan.naming))


def _claim(plan: Plan) -> tuple[bool, bool, int, int]:
    """Of two tables with the same names, the one with the greater claim keeps them."""
    table, names = plan.table, plan.naming.names
    own = len(names) > 1 or (bool(names) and set(subject_words(names[0])) <= {*table_words(table)})
    return own, not plan.naming.by_key, len(table.row_numbers), len(table.columns)


def _stands_alone(table: Table, borrowed: Column, plans: dict[Table, Plan]) -> bool:
    """Whether the rows are things of their own, as cards are even if each member has one."""
    elsewhere = [c for other in plans if other is not table for c in other.columns]
    repeated = {header_key(c) for c in elsewhere if c.words and 0 < distinctness(c) < 1}
    if table.is_declared or table.parts:
        return True
    return any(
        is_about_rows(key, table) or header_key(key) in repeated
        for key in unique_keys(table)
        if key is not borrowed and key not in plans[table].naming.names
    )


def _adds_facts(plan: Plan, column: Column, lookup: Lookup) -> bool:
    if distinctness(column) < 1:
        return False
    # Two tables whose rows have different ids hold different things, whatever their names.
    theirs = {comparable(alias.header): alias for alias in lookup.naming.aliases}
    for alias in plan.naming.aliases:
        other = theirs.get(comparable(alias.header))
        if other and set(other.distinct).isdisjoint(alias.distinct):
            return False
    if has_name_header(column):
        return share(lambda text: lookup.find(text) is not None, column.sample) >= 0.8
    is_event = any(share(is_date, c.sample) > 0.8 for c in plan.table.columns)
    links_two = sum(c.words[-1:] == ["id"] for c in plan.table.columns) > 1
    return not is_event and not links_two


def _split_lists(plan: Plan, row_names: Spellings) -> None:
    table = plan.table
    forced = find_columns(table, table.options.list_columns)
    whole = find_columns(table, table.options.plain_columns) + plan.naming.names

    def names_row(text: str) -> bool:
        return row_names.has_any(Spellings.of(lookup_keys(text)))

    separators = {column.header: "[]" for column in table.columns if column.is_list}
    for column in table.columns:
        may_split = not column.is_list and column not in whole
        may_split &= column in forced or not table.is_declared
        if may_split and (mark := split_lists(column, names_row, forced=column in forced)):
            separators[column.header] = mark
    table.details["list_columns"] = separators
