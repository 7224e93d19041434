"""The paths that the KB offers from an anchor. Each carries a sample of the nodes on it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbqa.answering.execution import take_step
from kbqa.answering.layout import Layout, among, sample
from kbqa.answering.reading import Anchor, Step
from kbqa.mhmn.views import PathViews, whole_type_step
from kbqa.store.arrays import Ints, distinct


@dataclass(eq=False)
class Route:
    layout: Layout
    anchor: Anchor
    steps: tuple[Step, ...] = ()
    views: PathViews = ()
    parent: "Route | None" = None

    @cached_property
    def ends(self) -> Ints:
        if self.parent is None:
            return sample(self.anchor.nodes)
        return sample(take_step(self.layout.index, self.parent.ends, self.steps[-1]))

    @property
    def stages(self) -> list["Route"]:
        """The route as it stands after 0, 1, ... steps."""
        return [*(self.parent.stages if self.parent else ()), self]

    @cached_property
    def main_type(self) -> int:
        """Of the first end, or -1."""
        return int(self.layout.index.main_types[self.ends[0]]) if len(self.ends) else -1

    @cached_property
    def is_unnamed(self) -> bool:
        return self.layout.is_unnamed(self.ends)

    @cached_property
    def _arrivals(self) -> set[tuple[int, bool]]:
        layout, index = self.layout, self.layout.index
        found = set()
        for inverse in (False, True) if len(self.ends) else ():
            relations = index.relations_of(self.ends, not inverse)
            if self.main_type >= 0 and not index.is_freebase:
                relations += layout.usual_relations(self.main_type, not inverse)
            found |= {(relation, inverse) for relation in relations}
        return found

    def offers(self, step: Step) -> bool:
        """Whether this step could lead to nodes such as those at the end."""
        return (step.relation, step.inverse) in self._arrivals and (
            step.end_type < 0
            or bool(among(self.ends, self.layout.index.members(step.end_type)).any())
        )

    def passes(self, type_id: int) -> bool:
        members = self.layout.index.members(type_id)
        return any(len(s.ends) and among(s.ends, members).all() for s in self.stages)

    def extended(self, step: Step) -> "Route":
        row_type = step.end_type if step.inverse else -1
        if not step.inverse and not self.layout.index.is_freebase:
            row_type = self.main_type
        views = self.layout.views(step.relation, step.inverse, row_type)
        return Route(self.layout, self.anchor, (*self.steps, step), (*self.views, views), self)


def start(layout: Layout, anchor: Anchor) -> Route:
    return Route(
        layout, anchor, (), (whole_type_step(anchor.wording),) if anchor.kind == "type" else ()
    )


def next_routes(
    route: Route, named_types: Collection[int], through_numbers: bool
) -> Iterator[Route]:
    for relation, inverse in _next_relations(route, through_numbers):
        onward = route.extended(Step(relation, inverse))
        end_types = _telling_types(onward, named_types)
        if not (end_types and inverse and route.layout.is_tabular):
            yield onward
        yield from (route.extended(Step(relation, inverse, end_type)) for end_type in end_types)


def _next_relations(route: Route, through_numbers: bool) -> list[tuple[int, bool]]:
    layout, index, anchor = route.layout, route.layout.index, route.anchor
    if not route.steps and anchor.relation >= 0:
        return [(anchor.relation, True)]
    if not len(route.ends):
        return []
    if index.is_freebase:
        return [(relation, False) for relation in index.relations_of(route.ends)]
    last = route.steps[-1] if route.steps else None
    if last and not last.inverse and last.relation in (*layout.ordered, *layout.flags):
        return [(last.relation, True)] if through_numbers else []
    found = []
    for inverse in (False, True):
        relations = index.relations_of(route.ends, inverse)
        if route.main_type >= 0:
            relations = sorted({*relations, *layout.usual_relations(route.main_type, inverse)})
        elif relations and not inverse and not route.steps:
            rarest = min(relations, key=lambda relation: index.relations[relation].facts)
            relations = sorted({*relations, *layout.companions(rarest)})
        found += [(relation, inverse) for relation in relations]
    return found


def _telling_types(route: Route, named_types: Collection[int]) -> list[int]:
    """Types that part the route's ends: those of separate tables, and those the question names."""
    layout, index, step = route.layout, route.layout.index, route.steps[-1]
    if layout.is_tabular:
        if not step.inverse or len(layout.subject_types(step.relation)) < 2:
            return []
        present = distinct(index.main_types[route.ends]).tolist()
        return sorted(
            {*present, *set(named_types).intersection(layout.subject_types(step.relation))}
        )
    shares = {
        t: np.mean(among(route.ends, index.members(t))) for t in named_types if len(route.ends)
    }
    possible = layout.subject_types(step.relation) if shares and step.inverse else []
    return [t for t, share in shares.items() if share < 1 and (share > 0 or t in possible)]
