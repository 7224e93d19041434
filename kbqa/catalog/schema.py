"""What a KB holds. A table or a class is a type, and a column or a property a relation."""

from collections import deque
from dataclasses import dataclass
from functools import cache
from typing import Literal

from kbqa.errors import KBQAError
from kbqa.query.tree import Path, Step
from kbqa.store.arrays import Ints

Kind = Literal["text", "number", "date", "flag", "link"]
Role = Literal["name", "key", "measure", "category", "time", "other"]
ANYTHING = "thing"  # the type that every entity of a graph has
_LONGEST_ROUTE = 5


@dataclass(frozen=True)
class Type:
    name: str
    noun: str  # what one member is called
    size: int
    is_table: bool
    is_named: bool = True  # its members have names, and not only ids or values
    name_key: str = ""  # the one column that holds those names
    table: str = ""  # in the engine
    is_sampled: bool = False  # its size and its relations' counts are those of some of its rows


@dataclass(frozen=True)
class Relation:
    owner: str
    key: str
    label: str
    kind: Kind
    role: Role
    target: str = ""  # the type that a link leads to
    many: bool = False  # a row may have several values
    unique: bool = False  # no two rows share a value
    repeats: bool = False  # many rows do
    reversible: bool = False  # what it leads to may have it too, as with `manager`
    offered: bool = True  # to the parser; a graph's relations also stand under `ANYTHING`
    unit: str = ""
    decimals: int | None = None  # with which every number is exact
    bounds: tuple[float, float] | None = None
    samples: tuple[str, ...] = ()  # every value, if `is_category`
    is_category: bool = False
    blanks: int = 0
    unreadable: int = 0  # cells that are not of the relation's kind
    problem: str | None = None  # why its values cannot be compared
    column: str = ""  # in the engine; without one, the values are among its facts
    has_own_text: bool = False  # the cells' text is stored beside their values

    @property
    def step(self) -> Step:
        return Step(self.owner, self.key)


class Catalog:
    """`node_types` gives each node of the index its type's position in `types`, or -1."""

    def __init__(self, types: list[Type], relations: list[Relation], node_types: Ints) -> None:
        self.node_types, self._names = node_types, [kind.name for kind in types]
        self.types = {kind.name: kind for kind in types}
        self.relations = relations
        self._by_key = {(r.owner, r.key): r for r in relations}
        self.owned: dict[str, list[Relation]] = {name: [] for name in self.types}
        self._links: dict[str, list[tuple[Step, str]]] = {name: [] for name in self.types}
        for relation in relations:
            self.owned[relation.owner].append(relation)
            if relation.target and relation.offered:
                self._links[relation.owner].append((relation.step, relation.target))
                self._links[relation.target].append((relation.step.reversed(), relation.owner))
        self.routes = cache(self._routes)

    def type(self, name: str) -> Type:
        if name not in self.types:
            raise KBQAError(f"The KB has no table or class called {name!r}.")
        return self.types[name]

    def type_of(self, node: int) -> str:
        """Empty for a value."""
        number = self.node_types[node]
        return self._names[number] if number >= 0 else ""

    def has(self, step: Step) -> bool:
        return (step.owner, step.relation) in self._by_key

    def relation(self, step: Step) -> Relation:
        if not self.has(step):
            raise KBQAError(f"{step.owner!r} has no column or property called {step.relation!r}.")
        return self._by_key[step.owner, step.relation]

    def last(self, path: Path) -> Relation | None:
        """The relation whose values the path ends at. None if it ends at a type's own rows."""
        steps = path.steps
        return self.relation(steps[-1]) if steps and not steps[-1].inverse else None

    def end_type(self, root: str, path: Path) -> str:
        """Empty for a path that ends at values."""
        if relation := self.last(path):
            return relation.target
        return path.steps[-1].owner if path.steps else root

    def is_many(self, step: Step) -> bool:
        relation = self.relation(step)
        return not relation.unique if step.inverse else relation.many

    def _routes(self, start: str, end: str) -> list[tuple[Step, ...]]:
        """The shortest ways between two types, those that branch least first."""
        found: list[tuple[Step, ...]] = []
        queue: deque[tuple[str, tuple[Step, ...]]] = deque([(start, ())])
        depths, visits = {start: 0}, dict.fromkeys(self.types, 0)
        while queue:
            name, steps = queue.popleft()
            if name == end:
                found.append(steps)
            elif len(steps) < _LONGEST_ROUTE and visits[name] < 3:
                visits[name] += 1
                for step, other in self._links[name]:
                    if depths.setdefault(other, len(steps) + 1) == len(steps) + 1:
                        queue.append((other, (*steps, step)))
        return sorted(found, key=lambda steps: sum(step.inverse for step in steps))
