"""Spelling out, with subqueries and windows, what DuckDB says in a word and servers cannot."""

from collections.abc import Callable, Iterator, Sequence

from sqlglot import exp

from kbqa.sources.databases.dialects import Dialect
from kbqa.sources.databases.statements import parsed


def portable(statement: exp.Select, dialect: Dialect, aliases: Iterator[str]) -> exp.Select:
    for select in reversed(list(statement.find_all(exp.Select))):  # the innermost first
        if select is not statement and not select.args.get("limit"):
            select.set("order", None)
        _add_windows(select, dialect, aliases)
        if select.args.get("qualify"):
            _rank_outside(select, aliases)
    return statement


def _own_calls(select: exp.Select, *names: str) -> list[exp.Anonymous]:
    calls = select.find_all(exp.Anonymous)
    return [call for call in calls if call.name in names and call.parent_select is select]


def _keys_to_name(select: exp.Select) -> list[exp.Expr]:
    """Each use of a group's key that a server would not know for that key: one that holds a
    parameter (Trino), or one that stands in HAVING (MariaDB)."""
    group, having = select.args.get("group"), select.args.get("having")
    keys = [
        key
        for key in (group.expressions if group else ())
        if "_values(" in _sql(key)
        or (having and not isinstance(key, exp.Column) and key in having.walk())
    ]
    nodes = select.walk(prune=lambda node: node in keys) if keys else ()
    return [node for node in nodes if node in keys and node.parent_select is select]


def _sql(node: exp.Expr) -> str:
    return node.sql("duckdb", normalize_functions=False)


def _add_windows(select: exp.Select, dialect: Dialect, aliases: Iterator[str]) -> None:
    """`_once(cell, holders)` is the cell on the first line of its group that has it. A median is
    the mean of the middle cells. Each needs a window over the lines, before they are grouped."""
    medians = ["_median_moment", *["_median"] * ("_median" not in dialect.forms)]
    if not (_own_calls(select, "_once", *medians) or _keys_to_name(select)):
        return
    alias = next(aliases)
    _read_from_lines(select, alias)
    _add_layer(select, alias, _keys_to_name(select), lambda key, column: column(_sql(key)))
    keys = [_sql(key) for key in select.args["group"].expressions] if "group" in select.args else []
    group = f"PARTITION BY {', '.join(keys)} " if keys else ""

    def once(call: exp.Expr, column: Callable[[str], str]) -> str:
        parts = list(map(_sql, call.expressions))
        line = column(f"row_number() OVER (PARTITION BY {', '.join([*keys, *parts])})")
        return f"CASE WHEN {line} = 1 THEN {parts[0]} END"

    def median(call: exp.Expr, column: Callable[[str], str]) -> str:
        cell = _sql(call.expressions[0])
        place = column(f"row_number() OVER ({group}ORDER BY {cell} NULLS LAST)")
        size = column(f"count({cell}) OVER ({group})")
        middle = f"CASE WHEN 2 * {place} BETWEEN {size} AND {size} + 2 THEN {cell} END"
        if call.name == "_median":
            return f"_mean({middle})"
        return f"_midway(min({middle}), max({middle}))"

    _add_layer(select, alias, _own_calls(select, "_once"), once)
    _add_layer(select, alias, _own_calls(select, *medians), median)


def _read_from_lines(select: exp.Select, alias: str) -> None:
    """Move the joins and the WHERE into a subquery that gives every column used outside them."""
    moved = {name: select.args.pop(name, None) for name in ("from_", "joins", "where")}
    lines = exp.Select(**moved)
    tables = {source.this.alias for source in (moved["from_"], *(moved["joins"] or ()))}
    names: dict[str, str] = {}
    for column in list(select.find_all(exp.Column)):
        if column.table in tables:
            name = names.setdefault(_sql(column), f"c{len(names)}")
            column.replace(exp.column(name, alias))
    lines.set("expressions", [exp.alias_(parsed(sql), name) for sql, name in names.items()])
    select.set("from_", exp.From(this=lines.subquery(alias, copy=False)))


def _add_layer(
    select: exp.Select,
    alias: str,
    calls: Sequence[exp.Expr],
    spell: Callable[[exp.Expr, Callable[[str], str]], str],
) -> None:
    source, windows = select.args["from_"], dict[str, str]()
    depth = len(list(source.find_all(exp.Select)))

    def column(window: str) -> str:
        return f"{alias}.{windows.setdefault(window, f'w{depth}_{len(windows)}')}"

    for call, spelt in [(call, spell(call, column)) for call in calls]:
        call.replace(parsed(spelt))
    if windows:
        added = [exp.alias_(parsed(sql), name) for sql, name in windows.items()]
        layer = exp.Select(expressions=[exp.Star(), *added], from_=source)
        select.set("from_", exp.From(this=layer.subquery(alias, copy=False)))


def _rank_outside(select: exp.Select, aliases: Iterator[str]) -> None:
    """QUALIFY becomes a subquery that ranks, and a query around it that keeps the best."""
    kept, order = select.args.pop("qualify").this, select.args.pop("order", None)
    shared, shown = (
        select.args.pop("with_", None),
        [part.args["alias"] for part in select.expressions],
    )
    found, ranked = next(aliases), next(aliases)
    names = {_sql(part.this): part.args["alias"] for part in select.expressions}

    def take_out(key: exp.Expr, alias: str) -> None:
        if _sql(key) not in names:
            names[_sql(key)] = exp.to_identifier(f"_key{len(names)}")
            select.append("expressions", exp.alias_(key.copy(), names[_sql(key)].copy()))
        key.replace(exp.column(names[_sql(key)].copy(), alias))

    ranks: list[exp.Expr] = []
    for comparison in kept.flatten() if isinstance(kept, exp.And) else [kept]:
        window, name = comparison.this, f"_rank{len(ranks)}"
        sorts = (sort.this for sort in window.args["order"].expressions)
        for key in [*(window.args.get("partition_by") or ()), *sorts]:
            take_out(key, found)
        window.replace(exp.column(name, ranked))
        ranks.append(exp.alias_(window, name))
    for sort in order.expressions if order else ():
        take_out(sort.this, ranked)
    inner = exp.Select(**select.args).subquery(found, copy=False)
    middle = exp.Select(expressions=[exp.Star(), *ranks], from_=exp.From(this=inner))
    select.args.clear()
    select.set("with_", shared)
    select.set("expressions", [exp.column(name.copy(), ranked) for name in shown])
    select.set("from_", exp.From(this=middle.subquery(ranked, copy=False)))
    select.set("where", exp.Where(this=kept))
    select.set("order", order)
