"""What must exist for a line to count. A server finds such lines from its indexes."""

from collections.abc import Iterable

from kbqa.catalog.schema import Catalog
from kbqa.query import tree
from kbqa.query.tree import Compare, Condition, Path, Query, Step, Things, has_aggregate, paths_in

Steps = tuple[Step, ...]


def starts_of(paths: Iterable[Path]) -> set[Steps]:
    return {path.steps[: length + 1] for path in paths for length in range(len(path.steps))}


def needed_by(condition: Condition) -> set[Steps]:
    """The paths without which it cannot hold."""
    match condition:
        case tree.And(parts) if parts:
            return set.union(*map(needed_by, parts))
        case tree.Or(parts) if parts:
            return set.intersection(*map(needed_by, parts))
        case Compare(_, "!=", Query()):  # a blank differs from all of nothing
            return set()
        case Compare() | tree.Contains() | tree.Present():
            return starts_of(paths_in(condition))
    return set()


def named_in(condition: Condition) -> dict[Path, list[Things]]:
    """The paths that must end at one of some named things."""
    match condition:
        case Compare(Path() as path, "=", Things() as things):
            return {path: [things]}
        case tree.And(parts):
            return {path: own for part in parts for path, own in named_in(part).items()}
        case tree.Or(parts) if parts:
            each = list(map(named_in, parts))
            shared = (path for path in each[0] if all(path in own for own in each))
            return {path: [things for own in each for things in own[path]] for path in shared}
    return {}


def is_anchored(query: Query) -> bool:
    """Whether it starts from named things, and so reads only the graph around them."""
    return bool(query.where and named_in(query.where))


def reached_by(query: Query, catalog: Catalog) -> list[Path]:
    """A row whose link leads nowhere has nothing to show from beyond it, and one that no row points
    at has no place in an order of such rows."""
    shown = [value for value in (*query.select, *query.group) if not has_aggregate(value)]
    sorts = [path for sort in query.order if not has_aggregate(sort) for path in paths_in(sort)]
    paths = [path for value in shown for path in paths_in(value)]
    paths += [path for path in sorts if any(step.inverse for step in path.steps)]
    return [Path(path.steps[:-1]) if catalog.last(path) else path for path in paths]
