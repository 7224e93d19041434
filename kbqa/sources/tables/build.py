"""Writing tables into the graph: a row is an entity, a column a relation, a cell a fact."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np

from kbqa.errors import KBQAError
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.tables.coded import Coded
from kbqa.sources.tables.joins import AMBIGUOUS, Lookup
from kbqa.sources.tables.naming import natural_order
from kbqa.sources.tables.plan import Plan, plan_tables
from kbqa.sources.tables.shapes import is_number, is_prose, is_year, share
from kbqa.sources.tables.table import ITEM_BREAK, Column, Table, counted, spread
from kbqa.sources.texts import Ints, slices
from kbqa.sources.unreadable import report_unreadable

_LABEL_VALUES = 3
_NO_ROW = -2

Nodes = dict[Table, Ints]


class _Ends(NamedTuple):
    """What a column's distinct items lead to."""

    nodes: Ints  # -1 for an item that is a value
    values: list[str]  # those items
    join: dict[str, Any] | None = None  # the report's entry


def add_tables(tables: Sequence[Table], graph: Graph) -> None:
    """Move the tables into the graph together, since a cell of one may name a row of another."""
    plans = plan_tables(tables)
    nodes: Nodes = {}
    ordered = sorted(plans, key=lambda plan: _depth(plan, plans))
    prefixes = _prefixes([plan.table for plan in ordered])
    for plan in ordered:
        parts = plan.table.parts or [plan.table]
        ids = chain.from_iterable(
            [f"{prefix}:{number}" for number in numbers]
            for part in parts
            for prefix, numbers in zip(
                repeat(prefixes[part]), slices(part.row_ids or part.row_numbers)
            )
        )
        nodes[plan.table] = _add_rows(plan, ids, nodes, graph)
        if plan.table.parts:
            plan.table.details["parts"] = [prefixes[part] for part in parts]

    ends = {c: _ends(plan, c, nodes) for plan in plans for c in _fact_columns(plan)}
    values = graph.add_values(list(chain.from_iterable(own.values for own in ends.values())))
    graph.reports += [_report(plan, ends) for plan in plans]
    facts: Counter[str] = Counter()
    for plan in plans:
        for column in _fact_columns(plan):
            targets, count = ends[column].nodes, len(ends.pop(column).values)
            targets[targets < 0], values = values[:count], values[count:]
            rows, items = column.items()
            relation = graph.relation(column.header, column.header)
            graph.add_facts(nodes[plan.table][rows], relation, targets[items.codes])
            facts[plan.table.file] += len(rows)
            del items
            column.clear()  # the next columns' facts need its room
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


def _add_rows(plan: Plan, ids: Iterable[str], nodes: Nodes, graph: Graph) -> Ints:
    """Each row's node."""
    table, naming = plan.table, plan.naming
    names = naming.row_names() if naming.names else [""] * len(table.row_numbers)
    surname_first = share(natural_order, spread(list(filter(None, names)))) > 0.8
    rows: Ints = np.full(len(names), -1, np.int32)
    if plan.extends:
        lookup = plan.joins[plan.extends]
        rows = _nodes_at(_found(names, lookup), nodes[lookup.table])
    is_new = rows < 0
    rows[is_new] = graph.add_entities(compress(ids, is_new.tolist()))
    graph.add_members(rows[is_new], _row_type(plan))

    has_name = np.fromiter(map(bool, names), bool, len(names))
    named, unnamed = is_new & has_name, np.flatnonzero(is_new & ~has_name)
    own = list(compress(names, named.tolist()))
    graph.add_names(rows[named], own)
    if surname_first:
        _add_aliases(rows[named], [natural_order(name) or "" for name in own], graph)
    for node in rows[unnamed].tolist() if graph.labels else ():
        graph.labels.pop(node, None)  # a graph that mentions the row labelled it by its id
    graph.add_labels(rows[named], own)
    graph.add_labels(rows[unnamed], _labels(plan, unnamed))
    for column in naming.aliases:
        if column not in plan.joins:
            cells = zip(names, column.cells, strict=True)
            _add_aliases(rows, [cell if cell != name else "" for name, cell in cells], graph)
    return rows


def _add_aliases(nodes: Ints, cells: list[str], graph: Graph) -> None:
    sizes = [cell.count(ITEM_BREAK) + 1 if cell else 0 for cell in cells]
    if any(sizes):
        aliases = ITEM_BREAK.join(filter(None, cells)).split(ITEM_BREAK)
        graph.add_names(np.repeat(nodes, sizes), aliases, alias=True)


def _found(texts: list[str], lookup: Lookup) -> Ints:
    """The row that each text names, `AMBIGUOUS`, or `_NO_ROW`."""
    return np.array([_NO_ROW if row is None else row for row in map(lookup.find, texts)], np.int32)


def _nodes_at(rows: Ints, nodes: Ints) -> Ints:
    found = np.full(len(rows), -1, np.int32)
    found[rows >= 0] = nodes[rows[rows >= 0]]
    return found


def _row_type(plan: Plan) -> str:
    return (plan.joins[plan.extends].naming if plan.extends else plan.naming).row_type


def _label_columns(plan: Plan) -> list[Column]:
    """The leading columns that tell unnamed rows apart: words, dates and years before amounts."""
    usable = [
        column
        for column in plan.table.columns
        if not (column.nested or column.is_list)
        and (sample := column.sample)
        and share(is_prose, sample) < 0.2
    ]
    telling = [
        column
        for column in usable
        if column in plan.joins
        or share(lambda text: is_year(text) or not is_number(text), column.sample) > 0.5
    ]
    return (telling or usable)[:_LABEL_VALUES]


def _labels(plan: Plan, rows: Ints) -> Iterator[str]:
    """Those of rows without a name."""
    table = plan.table
    leading = [_shown(plan, column) for column in _label_columns(plan)] if len(rows) else []
    for part in slices(rows):
        for row, *values in zip(part.tolist(), *(c.cells(part) for c in leading), strict=True):
            yield ", ".join(filter(None, values)) or f"{table.name} row {table.row_numbers[row]}"


def _shown(plan: Plan, column: Column) -> Coded:
    """The cells, with an id replaced by the name of the row that it points at."""
    if (lookup := plan.joins.get(column)) is None:
        return column.coded

    def shown(text: str, row: int) -> str:
        names = lookup.naming.names if row >= 0 else ()
        return " ".join(name.cells[row] for name in names).strip() or text

    texts = column.coded.texts
    return column.coded.rewritten(list(map(shown, texts, _found(texts, lookup).tolist())))


def _fact_columns(plan: Plan) -> list[Column]:
    names = plan.naming.names
    is_only_name = len(names) == 1 and (not plan.naming.by_key or plan.extends)
    if is_only_name and not plan.extends:
        # A database's table of nothing but names is still a table.
        is_all = plan.table.is_declared and len(plan.table.columns) == 1
        is_only_name = not is_all and names[0] not in plan.joins
    return [column for column in plan.table.columns if not (is_only_name and column in names)]


def _ends(plan: Plan, column: Column, nodes: Nodes) -> _Ends:
    texts = column.distinct_items()
    if column.nested:
        return _Ends(nodes[column.nested][list(map(int, texts))], [])
    if (lookup := plan.joins.get(column)) is None:
        return _Ends(np.full(len(texts), -1, np.int32), texts)
    rows = _found(texts, lookup)
    if shared := list(compress(texts, rows == AMBIGUOUS)):
        plan.table.notices.append(
            f"{column.header}: {counted(len(shared), 'value')}, such as {shared[0]!r}, left "
            f"unjoined, since several rows of {lookup.table.name} have that name."
        )
    join = {
        "column": column.header,
        "table": lookup.table.name,
        "by": " + ".join(by.header for by in lookup.columns),
        "matched": int((rows >= 0).sum()),
        "values": len(rows),
    }
    return _Ends(_nodes_at(rows, nodes[lookup.table]), list(compress(texts, rows < 0)), join)


def _report(plan: Plan, ends: dict[Column, _Ends]) -> SourceReport:
    table, naming = plan.table, plan.naming
    details = {
        "table": table.name,
        "rows": len(table.row_numbers),
        "row_type": _row_type(plan),
        "columns": [column.header for column in table.columns],
        "name_columns": [column.header for column in naming.names],
        "alias_columns": [c.header for c in naming.aliases if c not in plan.joins],
        "joins": [join for column in _fact_columns(plan) if (join := ends[column].join)],
        **table.details,
    }
    if table.is_declared:
        details["primary_key"] = [c.header for c in table.primary_key if c in table.columns]
    if table.row_ids is not None:
        details["label_columns"] = [column.header for column in _label_columns(plan)]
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
            report_unreadable(report, column.header, column.items()[1], **reading)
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
