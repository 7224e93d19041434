"""A query as one statement for a server."""

import re
from dataclasses import dataclass
from itertools import count
from typing import cast

from sqlglot import exp

from kbqa.engines.databases.mapping import Mapping
from kbqa.engines.databases.rewriting import portable
from kbqa.engines.databases.select import ServerSelect
from kbqa.engines.engine import Outputs, Statement
from kbqa.engines.sql import check_is_whole
from kbqa.query.columns import Column
from kbqa.query.tree import SELF, Path, Query
from kbqa.sources.databases.statements import Bound, Values, parsed
from kbqa.sources.quoting import quoted
from kbqa.store.index import Index

_LONGEST_HEADING = 50  # servers cut or refuse names of over 63 bytes


@dataclass(frozen=True)
class ServerStatement(Statement):
    bound: Bound
    unsorted: Bound
    names: list[str]  # of what it selects, as the server quotes them
    prefixes: dict[int, str]  # of the ids that the keys at these places become


def compile_for_server(
    query: Query, columns: list[Column], mapping: Mapping, index: Index
) -> ServerStatement:
    check_is_whole(query)
    values, aliases, named = Values(), (f"t{number}" for number in count()), list[str]()
    select, dialect = (
        ServerSelect(query, mapping, index, values, aliases, named),
        mapping.database.dialect,
    )
    selected: dict[str, str] = {}
    prefixes: dict[int, str] = {}

    def add(sql: str, heading: str) -> int | None:
        if not sql:
            return None
        name = " ".join(re.findall("[a-z0-9]+", heading.lower()))[:_LONGEST_HEADING].strip()
        selected[name if name and name not in selected else f"{name}_{len(selected)}"] = sql
        return len(selected) - 1

    def add_row(sql: str, path: Path, heading: str) -> int | None:
        if sql:
            stored = mapping.tables[mapping.catalog.end_type(query.root, path)].stored
            # A row's number here is not its place in the sample, so their ids must differ.
            prefixes[len(selected)] = f"{stored.name}:{'' if stored.key else '#'}"
        return add(sql, heading)

    outputs = []
    for column in columns:
        value, text, row = select.output(column.value)
        place = len(selected)
        add(value, column.name)
        text_place = add(text, f"{column.name} text")
        row_place = add_row(row, cast(Path, column.value), f"{column.name} key")
        outputs.append(Outputs(place, text_place, row_place))
    if not select.is_grouped and len(select.places.root.table.stored.key) == 1:
        add_row(select.row(SELF), SELF, "row key")
    sql = select.sql([f"{own} AS {quoted(name)}" for name, own in selected.items()])
    tree = cast(exp.Select, parsed(f"WITH {', '.join(named)} {sql}" if named else sql))
    bound = values.bound(portable(tree, dialect, aliases), dialect)
    order = tree.args.get("order")  # a server would sort the rows even to count them
    unsorted = bound._replace(
        sql=bound.sql.removesuffix(order.sql(dialect.sqlglot) if order else "")
    )
    names = [exp.to_identifier(name, quoted=True).sql(dialect.sqlglot) for name in selected]
    shown = bound.written_in(dialect)
    return ServerStatement(
        bound.sql, list(bound.values), shown, outputs, bound, unsorted, names, prefixes
    )
