"""The tables of one SELECT, and the path from its root to each of them."""

from typing import Any

from sqlglot import exp

from kbqa.catalog.schema import Catalog, Relation
from kbqa.parser.program import ProgramError, Rows, Token
from kbqa.parser.references import route, spelled
from kbqa.query.tree import Step

Steps = tuple[Step, ...]


def _backwards(steps: Steps) -> Steps:
    return tuple(step.reversed() for step in reversed(steps))


def _conjuncts(node: Any) -> list[Any]:
    node = node.unnest() if isinstance(node, exp.Paren) else node
    return (
        [*_conjuncts(node.left), *_conjuncts(node.right)] if isinstance(node, exp.And) else [node]
    )


class Scope:
    """`filters` are the conditions that join nothing. `finest` has a row for each joined row."""

    def __init__(self, select: Any, catalog: Catalog) -> None:
        self._catalog, self.used = catalog, set[str]()
        source, joins = select.args.get("from_"), select.args.get("joins") or []
        names = {name.lower(): name for name in catalog.types}
        self._types: dict[str, str] = {}
        for table in ([source.this] if source else []) + [join.this for join in joins]:
            if not isinstance(table, exp.Table) or table.name.lower() not in names:
                raise ProgramError(f"the KB has no table {table.sql()}")
            self._types[table.alias_or_name.lower()] = names[table.name.lower()]
        if not self._types:
            raise ProgramError("the SQL names no table")
        self._edges: dict[str, dict[str, Steps]] = {alias: {} for alias in self._types}
        for join in joins:
            for condition in _conjuncts(join.args["on"]) if join.args.get("on") else ():
                self._join(condition)
        where = select.args.get("where")
        self.filters = [c for c in (_conjuncts(where.this) if where else ()) if not self._join(c)]
        self.finest = min(self._types, key=self._branching)
        self._root = self._root_alias(select)
        self.root_type, self.paths = self._types[self._root], self._paths(self._root)

    def knows(self, node: Any) -> bool:
        return bool(self._matches(node))

    def column(self, node: Any) -> tuple[str, Relation]:
        if not isinstance(node, exp.Column) or not (found := self._matches(node)):
            raise ProgramError(f"the KB has no column {node.sql()}")
        return found[0]

    def rows(self, alias: str) -> list[Token]:
        self.used.add(alias)
        return spelled(self.root_type, self.paths[alias], Rows(self._types[alias]), self._catalog)

    def unused(self, must_exist: bool) -> list[str]:
        """The tables that are joined only so that a row must have a partner there."""
        reached = [self.paths[alias] for alias in self.used]
        others = [*self.paths.values()]
        return [
            alias
            for alias, path in self.paths.items()
            if not any(other[: len(path)] == path for other in reached)
            and not any(other[: len(path)] == path != other for other in others)
            and path
            and (path[-1].inverse or (must_exist and not self.used) or not self._is_reached(path))
        ]

    def _is_reached(self, path: Steps) -> bool:
        """Whether its last branching is already on the way to something used."""
        last = max((i + 1 for i, step in enumerate(path) if step.inverse), default=0)
        return not last or any(self.paths[alias][:last] == path[:last] for alias in self.used)

    def identifies(self, shown: Any, key: Any) -> bool:
        """Whether grouping by what is shown comes to the same as grouping by `key`."""
        if not isinstance(key, exp.Column):
            return False
        (alias, relation), (key_alias, key_relation) = self.column(shown), self.column(key)
        if (alias, relation) == (key_alias, key_relation):
            return True
        is_identity = relation.unique or relation.role in ("name", "key") or relation.target
        is_key = key_relation.unique or key_relation.target or key_relation.role == "key"
        return bool(is_identity and is_key) and self._thing(shown) == self._thing(key)

    def adopt(self, key: Any, other: "Scope", their_key: Any, by_row: bool = False) -> bool:
        """Let another SELECT's paths start at this root, if both keys stand for the same things."""
        if not (isinstance(key, exp.Column) and isinstance(their_key, exp.Column)):
            return False
        (alias, mine), (their_alias, theirs) = self.column(key), other.column(their_key)
        if mine == theirs and (not by_row or mine.unique):
            prefix = self.paths[alias]
        elif (mine.target or mine.owner) == (theirs.target or theirs.owner) and (
            mine.target or theirs.target
        ):
            prefix = self._thing(key) + (theirs.step.reversed(),) * bool(theirs.target)
        else:
            return False
        other.root_type = self.root_type
        other.paths = {a: _shortened(prefix, p) for a, p in other._paths(their_alias).items()}
        return True

    def _thing(self, node: Any) -> Steps:
        alias, relation = self.column(node)
        return _shortened(self.paths[alias], (relation.step,) * bool(relation.target))

    def _matches(self, node: Any) -> list[tuple[str, Relation]]:
        return [
            (alias, relation)
            for alias, name in self._types.items()
            if node.table.lower() in ("", alias, name.lower())
            for relation in self._catalog.owned[name]
            if relation.key.lower() == node.name.lower()
        ]

    def _join(self, condition: Any) -> bool:
        sides = [condition.args.get(side) for side in ("this", "expression")]
        if not isinstance(condition, exp.EQ) or not all(
            isinstance(side, exp.Column) and self.knows(side) for side in sides
        ):
            return False
        (one, first), (other, second) = map(self.column, sides)
        if one == other:
            return False
        steps: Steps
        if first.target == second.owner and not (second.target == first.owner and first.unique):
            steps = (first.step,)
        elif second.target == first.owner:
            steps = (second.step.reversed(),)
        elif first.target and first.target == second.target:
            steps = (first.step, second.step.reversed())
        else:
            steps = route(first.owner, (), second.owner, self._catalog)
        self._edges[one].setdefault(other, steps)
        self._edges[other].setdefault(one, _backwards(steps))
        return True

    def _paths(self, root: str) -> dict[str, Steps]:
        paths: dict[str, Steps] = {root: ()}
        queue = [root]
        for alias in queue:
            for other, steps in self._edges[alias].items():
                if other not in paths:
                    paths[other] = paths[alias] + steps
                    queue.append(other)
        for alias in self._types.keys() - paths.keys():
            paths[alias] = route(self._types[root], (), self._types[alias], self._catalog)
        return paths

    def _branching(self, root: str) -> int:
        return sum(step.inverse for path in self._paths(root).values() for step in path)

    def _root_alias(self, select: Any) -> str:
        clauses = [*select.expressions, *filter(None, map(select.args.get, ("having", "order")))]
        for clause in clauses:
            for aggregate in clause.find_all(exp.AggFunc, bfs=False):
                if aggregate.parent_select is not select:
                    continue
                column = aggregate.find(exp.Column)
                if isinstance(aggregate, exp.Count) and not aggregate.find(exp.Distinct):
                    return self.finest
                if column:
                    return self.column(column)[0]
        first = select.expressions[0].find(exp.Column)
        return self.column(first)[0] if first and self.knows(first) else next(iter(self._types))


def _shortened(prefix: Steps, rest: Steps) -> Steps:
    """Going down a link and up again ends where it started."""
    while prefix and rest and prefix[-1].inverse and prefix[-1].reversed() == rest[0]:
        prefix, rest = prefix[:-1], rest[1:]
    return prefix + rest
