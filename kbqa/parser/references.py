"""How a program's columns imply its root, and the paths that lead to them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from kbqa.catalog.schema import ANYTHING, Catalog
from kbqa.parser.program import AGGREGATES, Program, ProgramError, Rows, Token
from kbqa.query.tree import Step


def ends_of(token: Step | Rows, catalog: Catalog) -> tuple[str, str]:
    """The types at which it starts and ends."""
    if isinstance(token, Rows):
        return token.type, token.type
    ends = token.owner, catalog.relation(token).target
    return ends[::-1] if token.inverse else ends


def inferred_root(program: Program, catalog: Catalog) -> str:
    """That of the first aggregate, else of the first thing shown or asked about."""
    own = list(_outside_subqueries(program))
    starts = [i for i, token in enumerate(own) if token == "from"]
    starts += [i for i, token in enumerate(own) if token in AGGREGATES]
    starts += [i for i, token in enumerate(own) if token == "where" and own[0] == "whether"]
    for start in (*starts, 0):
        for before, token in zip(own[start:], own[start + 1 :], strict=False):
            if isinstance(token, Step | Rows):
                is_back = before == "back" and isinstance(token, Step)
                if root := ends_of(token, catalog)[is_back]:
                    return root
    raise ProgramError("the program names no table")


def _outside_subqueries(program: Program) -> Iterator[Token]:
    depth = 0
    for token, following in zip(program, (*program[1:], ""), strict=True):
        depth += token == "(" and (depth > 0 or following in ("show", "unique"))
        if not depth:
            yield token
        depth -= token == ")" and depth > 0


def route(root: str, links: Sequence[Step], end: str, catalog: Catalog) -> tuple[Step, ...]:
    """The shortest way from one type to another that takes these links."""
    steps: tuple[Step, ...] = ()
    for link in links:
        start, after = ends_of(link, catalog)
        steps += (*_ways(root, start, catalog)[0], link)
        root = after
    return steps + _ways(root, end, catalog)[0]


def _ways(start: str, end: str, catalog: Catalog) -> list[tuple[Step, ...]]:
    in_graph = not (catalog.type(start).is_table or catalog.type(end).is_table)
    if in_graph and ANYTHING in (start, end):
        return [()]
    if not (ways := catalog.routes(start, end)):
        raise ProgramError(f"nothing joins {start} to {end}")
    return ways


def spelled(root: str, steps: Sequence[Step], end: Step | Rows, catalog: Catalog) -> list[Token]:
    """The fewest tokens that lead along these steps to `end`, and along no others."""
    target = ends_of(end, catalog)[0]

    def is_clear(links: Sequence[Step]) -> bool:
        places = [root, *(place for link in links for place in ends_of(link, catalog)), target]
        for start, stop in zip(places[::2], places[1::2], strict=True):
            branches = [sum(s.inverse for s in way) for way in _ways(start, stop, catalog)]
            if branches.count(branches[0]) > 1:
                return False
        return route(root, links, target, catalog) == tuple(steps)

    choices = (links for size in range(len(steps)) for links in combinations(steps, size))
    tokens: list[Token] = []
    for link in next(filter(is_clear, choices), steps):
        tokens += ["back", link.reversed()] if link.inverse else ["via", link]
    return [*tokens, end]
