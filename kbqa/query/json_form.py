"""A query's JSON. Each node is an object, with its class's name under "node"."""

import math
import types
from dataclasses import MISSING, fields
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from kbqa.errors import KBQAError
from kbqa.query import tree

MAX_DEPTH = 40
_hints: Any = cache(get_type_hints)


def to_json(value: Any) -> Any:
    """A field that has its default is left out."""
    if isinstance(value, tuple):
        return [to_json(item) for item in value]
    if not isinstance(value, tree.Node):
        return value
    parts = ((part, getattr(value, part.name)) for part in fields(value))
    own = {part.name: to_json(item) for part, item in parts if item != part.default}
    return {"node": type(value).__name__, **own}


def query_from_json(data: Any) -> tree.Query:
    try:
        return _read(data, tree.Query, 0)
    except _Misfit as error:
        raise KBQAError(f"This is not a query's JSON: {error}. Take a result's `tree`.") from error


class _Misfit(ValueError):
    pass


def _read(data: Any, wanted: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise _Misfit(f"it is nested more than {MAX_DEPTH} deep")
    options = get_args(wanted) if get_origin(wanted) in (Union, types.UnionType) else (wanted,)
    for option in options:
        if get_origin(option) is Literal:
            if data in get_args(option):
                return data
        elif get_origin(option) is tuple:
            items = get_args(option)
            if isinstance(data, list) and (items[-1] is ... or len(items) == len(data)):
                return tuple(_read(item, items[0], depth + 1) for item in data)
        elif issubclass(option, tree.Node):
            if isinstance(data, dict) and data.get("node") == option.__name__:
                return _node(data, option, depth)
        elif option is float:
            if type(data) in (int, float) and abs(data) < 1e300 and math.isfinite(data):
                return float(data)
        elif type(data) is option:
            return data
    shown = data.get("node") if isinstance(data, dict) else data
    raise _Misfit(f"{str(shown)[:40]!r} cannot stand where it does")


def _node(data: dict[str, Any], kind: type[tree.Node], depth: int) -> tree.Node:
    hints, given = _hints(kind), {name: item for name, item in data.items() if name != "node"}
    needed = {part.name for part in fields(kind) if part.default is MISSING}
    if odd := (given.keys() - hints.keys()) | {
        name for name in needed if given.get(name, []) == []
    }:
        raise _Misfit(f"a {kind.__name__} has a missing or unknown field, {min(odd)[:40]!r}")
    return kind(**{name: _read(item, hints[name], depth + 1) for name, item in given.items()})
