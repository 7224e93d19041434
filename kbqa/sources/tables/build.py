"""Writing tables into the graph: a row is an entity, a column a relation, a cell a fact."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from kbqa.errors import KBQAError
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.tables.joins import AMBIGUOUS
from kbqa.sources.tables.naming import natural_order
from kbqa.sources.tables.plan import Plan, plan_tables
from kbqa.sources.tables.shapes import is_number, is_prose, is_year, share
from kbqa.sources.tables.table import ITEM_BREAK, Column, Table, counted, spread
from kbqa.sources.unreadable import report_unreadable

_LABEL_VALUES = 3

Nodes = dict[Table, list[int]]


def add_tables(tables: Sequence[Table], graph: Graph) -> None:
    """Add the tables together, since a cell of one may name a row of another."""
    plans = plan_tables(tables)
    nodes: Nodes = {}
    ordered = sorted(plans, key=lambda plan: _depth(plan, plans))
    prefixes = _prefixes([plan.table for plan in ordered])
    for plan in ordered:
        parts = plan.table.parts or [plan.table]
        ids = (f"{prefixes[part]}:{number}" for part in parts for number in part.row_numbers)
        nodes[plan.table] = _add_rows(plan, ids, nodes, graph)
        if plan.table.parts:
            plan.table.details["parts"] = [prefixes[part] for part in parts]

    facts: Counter[str] = Counter()
    for plan in plans:
        before = len(graph.facts)
        joins = [_add_column(plan, column, nodes, graph) for column in _fact_columns(plan)]
        facts[plan.table.file] += len(graph.facts) - before
        graph.reports.append(_report(plan, [join for join in joins if join]))
    for plan in plans:
        if not facts[plan.table.file] and not plan.table.is_declared:
            raise _no_facts(plan.table)


def _prefixes(tables: list[Table]) -> dict[Table, str]:
    """What each table's row ids start with. Rows of a combined table keep their file's."""
    counts: Counter[str] = Counter()

    def numbered(name: str) -> str:
        counts[name] += 1
        return name if counts[name] == 1 else f"{name}({counts[name]})"

    prefixes = {table: numbered(table.name) for table in tables}
    for table in tables:
        namesake = next((part for part in table.parts if part.name == table.name), None)
        for part in table.parts:
            prefixes[part] = prefixes[table] if part is namesake else numbered(part.name)
    return prefixes


def _depth(plan: Plan, plans: list[Plan]) -> int:
    """A table that extends another needs that one's entities first."""
    if plan.extends is None:
        return 0
    base = plan.joins[plan.extends].table
    return 1 + _depth(next(other for other in plans if other.table is base), plans)


def _add_rows(plan: Plan, ids: Iterable[str], nodes: Nodes, graph: Graph) -> list[int]:
    table, naming = plan.table, plan.naming
    names = naming.row_names() if naming.names else [""] * len(table.row_numbers)
    surname_first = share(natural_order, spread(list(filter(None, names)))) > 0.8
    leading = _label_columns(plan) if not all(names) else []
    rows = []
    for row, (key, name) in enumerate(zip(ids, names, strict=True)):
        if plan.extends:
            lookup = plan.joins[plan.extends]
            if (found := lookup.find(name)) is not None and found != AMBIGUOUS:
                rows.append(nodes[lookup.table][found])
                continue
        node = graph.entity(key)
        graph.add_type(node, _row_type(plan))
        rows.append(node)
        if name:
            graph.add_name(node, name)
            if surname_first and (natural := natural_order(name)):
                graph.add_name(node, natural, alias=True)
        else:
            values = filter(None, (_shown(plan, column, row) for column in leading))
            graph.set_label(node, ", ".join(values) or f"{table.name} row {table.row_numbers[row]}")
    for column in naming.aliases:
        if column not in plan.joins:
            for node, name, cell in zip(rows, names, column.cells, strict=True):
                if cell and cell != name:
                    for alias in cell.split(ITEM_BREAK):
                        graph.add_name(node, alias, alias=True)
    return rows


def _row_type(plan: Plan) -> str:
    return (plan.joins[plan.extends].naming if plan.extends else plan.naming).row_type


def _label_columns(plan: Plan) -> list[Column]:
    """The leading columns that tell unnamed rows apart: words, dates and years before amounts."""
    usable = [
        column
        for column in plan.table.columns
        if not (column.nested or column.is_list)
        and (sample := spread(column.filled()))
        and share(is_prose, sample) < 0.2
    ]
    telling = [
        column
        for column in usable
        if column in plan.joins
        or share(lambda text: is_year(text) or not is_number(text), spread(column.filled())) > 0.5
    ]
    return (telling or usable)[:_LABEL_VALUES]


def _shown(plan: Plan, column: Column, row: int) -> str:
    """A cell, with an id replaced by the name of the row that it points at."""
    cell, lookup = column.cells[row], plan.joins.get(column)
    if lookup and (found := lookup.find(cell)) is not None and found != AMBIGUOUS:
        return " ".join(name.cells[found] for name in lookup.naming.names).strip() or cell
    return cell


def _fact_columns(plan: Plan) -> list[Column]:
    names = plan.naming.names
    is_only_name = len(names) == 1 and (not plan.naming.by_key or plan.extends)
    if is_only_name and not plan.extends:
        # A database's table of nothing but names is still a table.
        is_all = plan.table.is_declared and len(plan.table.columns) == 1
        is_only_name = not is_all and names[0] not in plan.joins
    return [column for column in plan.table.columns if not (is_only_name and column in names)]


def _add_column(plan: Plan, column: Column, nodes: Nodes, graph: Graph) -> dict[str, Any] | None:
    """Add the column's facts. Return the report's entry, if the column is joined."""
    distinct = dict.fromkeys(column.items())
    relation = graph.relation(column.header, column.header)
    join = None
    if column.nested:
        targets = {text: nodes[column.nested][int(text)] for text in distinct}
    elif lookup := plan.joins.get(column):
        rows = {text: lookup.find(text) for text in distinct}
        targets = {
            text: graph.value(text) if row in (None, AMBIGUOUS) else nodes[lookup.table][row or 0]
            for text, row in rows.items()
        }
        if shared := [text for text, row in rows.items() if row == AMBIGUOUS]:
            plan.table.notices.append(
                f"{column.header}: {counted(len(shared), 'value')}, such as {shared[0]!r}, left "
                f"unjoined, since several rows of {lookup.table.name} have that name."
            )
        join = {
            "column": column.header,
            "table": lookup.table.name,
            "by": " + ".join(by.header for by in lookup.columns),
            "matched": sum(row not in (None, AMBIGUOUS) for row in rows.values()),
            "values": len(rows),
        }
    else:
        targets = {text: graph.value(text) for text in distinct}
    for node, cell in zip(nodes[plan.table], column.cells, strict=True):
        if cell:
            for item in cell.split(ITEM_BREAK) if column.is_list else (cell,):
                graph.add_fact(node, relation, targets[item])
    return join


def _report(plan: Plan, joins: list[dict[str, Any]]) -> SourceReport:
    table, naming = plan.table, plan.naming
    details = {
        "table": table.name,
        "rows": len(table.row_numbers),
        "row_type": _row_type(plan),
        "columns": [column.header for column in table.columns],
        "name_columns": [column.header for column in naming.names],
        "alias_columns": [c.header for c in naming.aliases if c not in plan.joins],
        "joins": joins,
        **table.details,
    }
    if table.is_declared:
        details["primary_key"] = [c.header for c in table.primary_key if c in table.columns]
    if plan.extends:
        details["adds_to"] = plan.joins[plan.extends].table.name
    if table.row_numbers and not naming.names and not table.is_nested:
        table.notices.append(
            "No column names the rows, so they are found by their values. "
            "If one does, give it as --name-column."
        )
    report = SourceReport(table.file, table.format, details, table.notices)
    reading = {
        "date_order": table.options.date_order,
        "decimal_comma": details.get("decimal_comma"),
    }
    for column in table.columns:
        if not (column.nested or column in plan.joins or column in naming.names):
            report_unreadable(report, column.header, column.items(), **reading)
    return report


def _no_facts(table: Table) -> KBQAError:
    if not table.name:
        cause = "none of its sheets is visible or chosen. Name one with --sheet."
    elif not table.row_numbers:
        cause = "it has no rows under a header. Put the column names first, then the data."
    elif table.details["excluded_columns"]:
        cause = "only names are left after --exclude-column. Exclude fewer columns."
    elif len(table.columns) == 1 and "delimiter" in table.details:
        cause = "it has only one column. If its cells are parted otherwise, give --delimiter."
    else:
        cause = "it has nothing but names. Fill in a column that says something about them."
    return KBQAError(" ".join([f"{table.file} holds no facts: {cause}", *table.notices]))
