"""The patterns for a query's groups. Each figure is a subquery of its own, joined on the keys,
since each takes other cells once and SPARQL's aggregates fail on a blank."""

from collections.abc import Iterable
from dataclasses import replace

from kbqa.engines.sparql import finishing
from kbqa.engines.sparql.blocks import NOTHING, Block
from kbqa.engines.sparql.expressions import Context, Expressions, quotient
from kbqa.engines.sparql.lines import Lines
from kbqa.engines.sparql.needs import reached_by
from kbqa.query import tree
from kbqa.query.tree import SELF, Aggregate, Condition, Path, Query, Value, has_aggregate, paths_in
from kbqa.sources.endpoints.terms import braced, select


class Groups(Expressions):
    def __init__(self, context: Context, query: Query) -> None:
        super().__init__(context, query.root, Block(context.variables, object()))
        self._query, self._scope = query, object()
        self._reached = reached_by(query, self.catalog)
        self._all = lines = self._lines()
        self.keys = {
            key: lines.block.joinable(lines.identity(key), self.hint(key))
            for key in (query.group if query.is_aggregated else query.select)
        }
        self.block.bound.update(self.keys.values())
        self._direct: dict[str, str] = {}  # the figures that need no subquery of their own
        self._figures: dict[object, str] = {}
        if query.having:
            self.block.filters.append(self.condition(query.having))

    def _lines(self, where: Condition | None = None, needed: Iterable[Path] = ()) -> Lines:
        block, conditions = Block(self.context.variables, self._scope), [self._query.where, where]
        return Lines(self.context, self.root, block, conditions, [*self._reached, *needed])

    def _keyed(self, where: Condition | None = None, needed: Iterable[Path] = ()) -> Lines:
        lines = self._lines(where, needed)
        for key, variable in self.keys.items():
            lines.block.bind_as(lines.block.or_blank(lines.identity(key)), variable)
        return lines

    def _grouped(self, figures: dict[str, str], *parts: str) -> str:
        keys = list(dict.fromkeys(self.keys.values()))
        shown = [*keys, *(f"({figure} AS {variable})" for variable, figure in figures.items())]
        then = f"GROUP BY {' '.join(keys)} " * bool(keys)
        return braced(select(shown, *parts, then=then))

    def parts(self) -> list[str]:
        every = [self._grouped(self._direct, *self._all.parts())] * bool(self.keys or self._direct)
        return [*every, *self.block.parts()]

    def _among_all(self, figure: str, hint: str) -> str:
        variable = self.block.variable(figure, hint)
        self._direct[variable] = figure
        return variable

    def _joined(self, figure: str, hint: str, lines: Lines, *tests: str) -> str:
        variable = self.block.variable(object(), hint)
        parts = [*lines.parts(), *(f"FILTER({test})" for test in tests)]
        self.block.steps.append(f"OPTIONAL {self._grouped({variable: figure}, *parts)}")
        return variable

    def term(self, path: Path) -> str:
        if path in self.keys:
            term = self._all.term(path)
            is_key = self.keys[path] == term
            return term if is_key else self._among_all(f"MIN({term})", self.hint(path))
        if ("term", path) not in self._figures:
            lines = self._keyed(needed=[path])
            least = f"MIN({lines.term(path)})"
            self._figures["term", path] = self._joined(least, self.hint(path), lines)
        return self._figures["term", path]

    def identity(self, value: Value) -> str:
        return self.keys.get(value) or super().identity(value)

    def value(self, value: Value) -> str:
        match value:
            case tree.Constant():
                return super().value(value)
            case Path() if self.is_thing(value):
                return self.text(value)
            case Aggregate() | tree.Share() | tree.Verdict():
                if value not in self._figures:
                    self._figures[value] = self.block.bind(self._figure(value), self.hint(value))
                return self._figures[value]
            case _ if has_aggregate(value):
                return super().value(value)
            case _ if value in self.keys:
                return self._among_all(f"MIN({self._all.variable(value)})", self.hint(value))
        is_falling = tree.Sort(value, descending=True) in self._query.order
        return self.value(Aggregate("max" if is_falling else "min", value))

    def condition(self, condition: Condition) -> str:
        if has_aggregate(condition):
            return super().condition(condition)
        return f"({self.value(Aggregate('count', SELF, condition))} > 0)"

    def cell_count(self, aggregate: Aggregate) -> str:
        """A variable for the number of cells in a sum or a mean."""
        self.value(aggregate)
        return self.block.variable((aggregate, "cells"), "cells")

    def _figure(self, figure: Aggregate | tree.Share | tree.Verdict) -> str:
        if isinstance(figure, tree.Share):
            return self._share(figure.of)
        if isinstance(figure, tree.Verdict):
            return self._verdict(figure)
        function, of, hint = figure.function, figure.of, self.hint(figure)
        if function == "count" and figure.where is None:
            counted = self._all.block.bind(self._all.identity(of), f"{self.hint(of)} counted")
            return self._among_all(f"COUNT(DISTINCT {counted})", hint)
        lines = self._keyed(figure.where, paths_in(of))
        if function == "count":
            counted = lines.block.bind(lines.identity(of), f"{self.hint(of)} counted")
            return f"COALESCE({self._joined(f'COUNT(DISTINCT {counted})', hint, lines)}, 0)"
        cell = lines.variable(of)
        if function in ("min", "max"):
            return self._joined(f"{function.upper()}({cell})", hint, lines, f"BOUND({cell})")
        if function != "median" or self.sort_of(of) != "date":
            lines.number(of)
        holders = [lines.term(Path(path.steps[:-1])) for path in paths_in(of) or [SELF]]
        shown = [*self.keys.values(), *holders, cell]
        cells = braced(select(shown, *lines.parts(), f"FILTER(BOUND({cell}))", distinct=True))
        return self._over_cells(figure, cell, cells)

    def _over_cells(self, figure: Aggregate, cell: str, cells: str) -> str:
        is_date, keys = self.sort_of(figure.of) == "date", list(dict.fromkeys(self.keys.values()))
        if figure.function in ("median", "deviation"):
            result = self.block.variable(figure, self.hint(figure))
            spread = finishing.Spread(figure.function, is_date, keys, cell, cells)
            self.block.steps.append(finishing.figures(spread, result, self.context))
            return result
        count = self.block.variable((figure, "cells"), "cells")
        total = self.block.variable(object(), "total")
        figures = {total: f"SUM({cell})", count: "COUNT(*)"}
        self.block.steps.append(f"OPTIONAL {self._grouped(figures, cells)}")
        if figure.function == "mean":
            return quotient(total, count)
        return total if keys else f"IF({count} > 0, {total}, {NOTHING})"  # SPARQL would say 0

    def _share(self, part: Aggregate) -> str:
        total = replace(part, where=None)
        if part.where:
            whole = self.number(total)
        else:
            every = Groups(self.context, Query(self.root, (total,), self._query.where))
            whole = every.number(total)
            self.block.steps.append(f"OPTIONAL {braced(select([whole], *every.parts()))}")
        return quotient(f"(100 * COALESCE({self.number(part)}, 0))", whole)

    def _verdict(self, verdict: tree.Verdict) -> str:
        if has_aggregate(verdict.condition):
            self.tells_no_from_blank = True
            return f'IF({self.condition(verdict.condition)}, "yes", "no")'
        failing = self._keyed()
        failing.tells_no_from_blank = True
        fails = f"!{failing.condition(verdict.condition)}"
        count = self._joined("COUNT(*)", "failing", failing, fails)
        cases = [
            (self.condition(verdict.condition), '"yes"'),
            (f"COALESCE({count}, 0) > 0", '"no"'),
        ]
        first, second = reversed(cases) if verdict.every else cases
        return f"IF({first[0]}, {first[1]}, IF({second[0]}, {second[1]}, {NOTHING}))"
