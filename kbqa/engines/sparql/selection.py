"""The rows or groups that a query keeps, and their order."""

from kbqa.engines.sparql import finishing
from kbqa.engines.sparql.blocks import Block
from kbqa.engines.sparql.expressions import Context, Expressions
from kbqa.engines.sparql.groups import Groups
from kbqa.engines.sparql.lines import Lines
from kbqa.engines.sparql.names import stated_name
from kbqa.engines.sparql.needs import reached_by, starts_of
from kbqa.query.tree import (
    Aggregate,
    Exists,
    Node,
    Path,
    Query,
    Sort,
    Value,
    has_aggregate,
    paths_in,
)
from kbqa.sources.endpoints.terms import BLANK, braced, select


def subquery(context: Context, query: Query) -> Expressions:
    return Selection(context, query).scope


def sorted_by(variable: str, descending: bool, block: Block) -> str:
    """With blanks last."""
    key = f"DESC({variable})" if descending else variable
    return key if variable in block.bound else f"DESC(BOUND({variable})) {key}"


class Selection:
    """`order` holds the keys for ORDER BY, and `carried` the variables in them."""

    def __init__(self, context: Context, query: Query) -> None:
        self._query, self.scope = query, _scope(context, query)
        block = self.scope.block
        self._parts = [
            block.joinable(self.scope.identity(v), self.scope.hint(v)) for v in query.within
        ]
        self._sorted = [self._sort_variable(sort) for sort in query.order]
        if query.is_ranked:
            self._leave_out_blanks()
        keys = zip(self._sorted, query.order, strict=True)
        self._ranks = [sorted_by(variable, sort.descending, block) for variable, sort in keys]
        if query.is_ranked:
            self._keep_the_best()
        self.order: list[str] = []
        self.carried = [*self._parts, *self._sorted]

    def complete_order(self) -> None:
        """Make it the same on every run, so that the pages of a result fit together."""
        query, scope = self._query, self.scope
        for value, part in zip(query.within, self._parts, strict=True):
            self.order += [f"sameTerm({part}, {BLANK})", self._by_value(value), part]
        self.order += self._ranks
        if isinstance(scope, Groups):
            for key, variable in scope.keys.items():
                self.order += [self._by_value(key), variable]
        rest = self._identities(*query.select, *query.order, *query.within)
        self.order += rest
        self.carried += rest

    def _by_value(self, value: Value) -> str:
        scope = self.scope
        if isinstance(value, Path) and scope.is_thing(value):
            term = scope.term(value)
            variable = stated_name(scope.block, term, scope.triples) or term
            self.carried.append(variable)
            return f"DESC(BOUND({variable})) STR({variable})"
        is_text = isinstance(value, Path) and scope.sort_of(value) == "text"
        variable = (
            scope.block.bind(scope.identity(value), "key") if is_text else scope.variable(value)
        )
        self.carried.append(variable)
        return f"sameTerm({variable}, {BLANK}) " * is_text + sorted_by(variable, False, scope.block)

    def _identities(self, *used: Node) -> list[str]:
        """The variables that tell one row of the result from the next."""
        if isinstance(self.scope, Groups):
            return list(self.scope.keys.values())
        paths = starts_of(path for node in used for path in paths_in(node, (Exists,)))
        ordered = sorted(paths, key=lambda steps: (len(steps), repr(steps)))
        return [self.scope.term(Path(steps)) for steps in [(), *ordered]]

    def _sort_variable(self, sort: Sort) -> str:
        scope, key = self.scope, sort.key
        if isinstance(scope, Groups) and not (has_aggregate(key) or key in scope.keys):
            key = Aggregate("max" if sort.descending else "min", key)
        return scope.variable(key)

    def _leave_out_blanks(self) -> None:
        block = self.scope.block
        block.filters += [f"BOUND({variable})" for variable in self._sorted[:1]]
        if isinstance(self.scope, Groups):
            block.filters += [f"!sameTerm({key}, {BLANK})" for key in self.scope.keys.values()][:1]
        block.bound.update(self._sorted[:1])

    def _keep_the_best(self) -> None:
        """A first pass finds the places to keep. All that tie in one of them are then joined."""
        query, scope, block = self._query, self.scope, self.scope.block
        identities = self._identities(*query.order, *query.within)
        ties = [
            block.joinable(scope.spelled_alike(variable, sort.key), f"{variable} place")
            for variable, sort in zip(self._sorted, query.order, strict=True)
        ] or (identities if isinstance(scope, Groups) else identities[:1])
        ties = [tie for tie in dict.fromkeys(ties) if tie not in self._parts]
        if not ties:  # each part has one place
            block.filters += ["false"] * (query.limit == 0 or query.nth not in (None, 1))
            return
        shown = [*self._parts, *ties, *self._sorted, *identities]
        lines = select(shown, *scope.parts(), distinct=True)
        order = " ".join(self._ranks or ties)
        if query.within:
            block.steps.append(self._best_within(ties, lines, identities))
            return
        if query.limit is not None:
            first = f"{lines} ORDER BY {order} LIMIT {max(query.limit, 0):d}"
            block.steps.append(braced(select(ties, braced(first), distinct=True)))
        if query.nth is not None:
            then = f"ORDER BY {order} LIMIT {query.nth > 0:d} OFFSET {max(query.nth - 1, 0):d}"
            block.steps.append(braced(select(ties, braced(lines), distinct=True, then=then)))

    def _best_within(self, ties: list[str], lines: str, identities: list[str]) -> str:
        query, scope, parts = self._query, self.scope, list(dict.fromkeys(self._parts))
        if len(query.order) == 1 and {query.limit, query.nth} <= {1, None}:
            (sort,), (variable,) = query.order, self._sorted
            best = scope.spelled_alike(
                f"{'MAX' if sort.descending else 'MIN'}({variable})", sort.key
            )
            cells = braced(select([*parts, variable], braced(lines)))
            shown = [*parts, f"({scope.block.or_blank(best)} AS {ties[0]})"]
            return braced(select(shown, cells, then=f"GROUP BY {' '.join(parts)}"))
        order = " ".join([*parts, *self._ranks, *ties, *identities])
        return finishing.places_within(query, parts, ties, order, lines, scope.context)


def _scope(context: Context, query: Query) -> Expressions:
    if query.is_aggregated or query.distinct:
        return Groups(context, query)
    if query.is_ranked:  # the best row is the best even if its links lead nowhere
        needed = [path for sort in query.order[:1] for path in paths_in(sort)]
    else:
        needed = reached_by(query, context.triples.catalog)
    return Lines(context, query.root, Block(context.variables, object()), [query.where], needed)
