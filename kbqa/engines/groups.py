"""From one group of a result back to the conditions that pick its rows."""

import datetime
from typing import Any

from kbqa.engines.engine import Fetched, Record
from kbqa.engines.rows import plain
from kbqa.query import tree
from kbqa.query.tree import Compare, Condition, Path, Query, Value
from kbqa.store.index import Index


def group_conditions(
    query: Query, fetched: Fetched, record: Record, index: Index
) -> list[Condition] | None:
    """None if the record does not tell its group."""
    places = dict(zip((c.value for c in fetched.columns), fetched.statement.outputs, strict=True))
    conditions = []
    for key in query.group:
        if key not in places:
            return None
        row = None if places[key].row is None else record[places[key].row or 0]
        condition = _is_in_group(key, record[places[key].value], row, index)
        if condition is None:
            return None
        conditions.append(condition)
    return conditions


def _is_in_group(key: Value, cell: Any, row: int | str | None, index: Index) -> Condition | None:
    if isinstance(row, str):
        return Compare(key, "=", tree.Things((row,), cell or row))
    if row is not None and not index.is_value[row]:
        return Compare(key, "=", tree.Things((index.key(row),), index.label(row)))
    if cell is None:
        paths = tree.paths_in(key)
        is_blank = len(paths) == 1 and isinstance(key, Path | tree.DatePart)
        return tree.Not(tree.Present(paths[0])) if is_blank else None
    value = plain(cell)
    if isinstance(cell, datetime.datetime):
        moment = cell.replace(tzinfo=datetime.UTC).timestamp()
        period = tree.Period(moment, moment + 1, str(value))
        return None if cell.microsecond else Compare(key, "=", period)
    if isinstance(value, int | float):
        return Compare(key, "=", tree.Number(float(value)))
    return Compare(key, "=", tree.Text((str(value),)))
