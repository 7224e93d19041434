"""A query as a whole SPARQL statement, with a variable for each column of its result."""

from collections.abc import Sequence
from typing import NamedTuple

from kbqa.engines.sparql.blocks import Block
from kbqa.engines.sparql.expressions import Context
from kbqa.engines.sparql.groups import Groups
from kbqa.engines.sparql.names import stated_name
from kbqa.engines.sparql.needs import is_anchored
from kbqa.engines.sparql.selection import Selection, sorted_by, subquery
from kbqa.engines.sparql.triples import Triples
from kbqa.errors import KBQAError
from kbqa.query.columns import Column
from kbqa.query.tree import Aggregate, Path, Query, Sort
from kbqa.sources.endpoints.terms import braced, select, with_prefixes


class Shown(NamedTuple):
    """The variables of a column. Those that it has no use for are empty."""

    column: Column
    variable: str
    is_term: bool  # it holds what the graph holds, and not what was worked out from that
    name: str = ""  # of a thing
    cells: str = ""  # how many there are in a sum or a mean

    @property
    def digits(self) -> str:
        """A number again, as text. Virtuoso sends only six digits of a double."""
        return f"{self.variable}_Digits" * (self.column.kind == "number")

    @property
    def selected(self) -> list[str]:
        digits = self.digits and f"(STR({self.variable}) AS {self.digits})"
        return [own for own in (self.variable, self.name, self.cells, digits) if own]


class Sparql:
    """`first` sorts the result by one of its values before all else. Raises QueryError if SPARQL
    cannot say the query."""

    def __init__(
        self, query: Query, columns: list[Column], triples: Triples, first: Sort | None = None
    ) -> None:
        if query.missing:
            raise KBQAError(f"The query names {query.missing.text!r}, which the KB lacks.")
        self.query, self.columns = query, columns
        self.context = Context(triples, subquery, is_anchored(query))
        selection = Selection(self.context, query)
        self._scope = scope = selection.scope
        selection.complete_order()
        order, carried = selection.order, selection.carried
        if first:
            key, is_text = scope.value(first.key), scope.sort_of(first.key) == "text"
            key = scope.block.bind(f"LCASE({key})" if is_text else key, "key")
            order.insert(0, sorted_by(key, first.descending, scope.block))
            carried.append(key)
        # Labels are joined last, and so only for the rows that are fetched.
        self._names = Block(self.context.variables, object())
        self._names.bound, self._names.names = set(scope.block.bound), dict(scope.block.names)
        self.shown = list(map(self._shown, columns))
        self._order = f"ORDER BY {' '.join(dict.fromkeys(order))}" * bool(order)
        inner = [v for shown in self.shown for v in (shown.variable, shown.cells) if v]
        inner += [shown.name for shown in self.shown if shown.name in scope.block.names.values()]
        self._selected = list(filter(None, [*inner, *carried]))
        self._rows = select(self._selected, *scope.parts(), distinct=True)

    def _shown(self, column: Column) -> Shown:
        scope, value = self._scope, column.value
        if isinstance(scope, Groups):
            if isinstance(value, Aggregate) and value.function in ("sum", "mean"):
                is_cell = isinstance(value.of, Path) and not value.where
                cells = scope.cell_count(value) if is_cell else ""
                return Shown(column, scope.variable(value), False, cells=cells)
            is_sorted = value not in scope.keys and any(s.key == value for s in self.query.order)
            if is_sorted and not scope.is_thing(value):
                return Shown(column, scope.variable(value), False)
        if not isinstance(value, Path):
            return Shown(column, scope.variable(value), False)
        term, relation = scope.term(value), scope.catalog.last(value)
        if relation and relation.kind != "link" and self.context.is_tidy(relation):
            return Shown(column, term, True)
        return Shown(column, term, True, stated_name(self._names, term, scope.triples))

    def _selecting(self, variables: Sequence[str], rows: str) -> str:
        return select(variables, braced(rows), *self._names.parts(), then=self._order)

    def for_people(self) -> str:
        """It gives the whole result, with the asked columns first."""
        shown = sorted(self.shown, key=lambda own: not own.column.asked)
        variables = [v for own in shown for v in (own.variable, own.name) if v]
        return with_prefixes(self._selecting(variables, self._rows))

    def first_rows(self, limit: int) -> str:
        variables = [variable for shown in self.shown for variable in shown.selected]
        return self._selecting(variables, f"{self._rows} {self._order} LIMIT {limit:d}")

    def all_rows(self) -> str:
        """Without their order and labels, to be counted."""
        return self._rows

    def distinct(self, place: int) -> str:
        """One column's different values, as they first come."""
        shown = self.shown[place]
        own = [v for v in (shown.variable, shown.name, shown.cells) if v in self._selected]
        return select(own, braced(self._rows), distinct=True, then=self._order)

    def distinct_with_labels(self, place: int, limit: int) -> str:
        """The first of those, in an order of their own."""
        shown, first = self.shown[place], f"{self.distinct(place)} LIMIT {limit:d}"
        names = Block(self.context.variables, object())
        if shown.name and shown.name not in self._selected:
            names.bind_as(stated_name(names, shown.variable, self.context.triples), shown.name)
        return select(
            shown.selected, braced(first), *names.parts(), then=f"ORDER BY {shown.variable}"
        )

    def all_distinct(self, place: int) -> str:
        """Likewise, to be counted."""
        return select([self.shown[place].variable], braced(self._rows), distinct=True)
