"""The paths that the KB offers from an anchor. Each carries a sample of the nodes on it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbqa.deadline import check_time
from kbqa.engines.lookup import Hop, take
from kbqa.linking.layout import Layout
from kbqa.linking.reranking import Anchor
from kbqa.mhmn.views import PathViews
from kbqa.store.arrays import Ints, among, distinct, sample


@dataclass(frozen=True, eq=False)
class Route:
    layout: Layout
    anchor: Anchor
    hops: tuple[Hop, ...] = ()
    views: PathViews = ()
    parent: "Route | None" = None

    @cached_property
    def ends(self) -> Ints:
        if self.parent is None:
            return sample(self.anchor.nodes)
        return sample(take(self.layout.index, self.parent.ends, self.hops[-1]))

    @property
    def stages(self) -> list["Route"]:
        """The route as it stands after 0, 1, ... hops."""
        return [*(self.parent.stages if self.parent else ()), self]

    @cached_property
    def main_type(self) -> int:
        return self.layout.main_type(self.ends)

    @cached_property
    def is_unnamed(self) -> bool:
        return self.layout.is_unnamed(self.ends)

    def passes(self, type_id: int) -> bool:
        members = self.layout.index.members(type_id)
        return any(len(s.ends) and among(s.ends, members).all() for s in self.stages)

    def extended(self, *hops: Hop) -> "Route":
        route = self
        for hop in hops:
            row_type = hop.end_type if hop.inverse else route.main_type
            views = (*route.views, self.layout.views(hop.relation, hop.inverse, row_type))
            route = Route(self.layout, self.anchor, (*route.hops, hop), views, route)
        return route


def next_routes(route: Route, named_types: Collection[int]) -> Iterator[Route]:
    check_time()
    for hop in _next_hops(route):
        onward = route.extended(hop)
        end_types = _telling_types(onward, named_types)
        if not (end_types and hop.inverse and route.layout.is_tabular):
            yield onward
        yield from (route.extended(hop._replace(end_type=end_type)) for end_type in end_types)


def _next_hops(route: Route) -> Iterator[Hop]:
    layout, index = route.layout, route.layout.index
    if not len(route.ends):
        return
    if route.hops and not (last := route.hops[-1]).inverse and last.relation in layout.measured:
        yield Hop(last.relation, True)  # a number leads only to those who share it
        return
    for inverse in layout.style.directions:
        relations = index.relations_of(route.ends, inverse)
        if route.main_type >= 0:
            relations = sorted({*relations, *layout.usual_relations(route.main_type, inverse)})
        elif relations and layout.style.reads_schema and not inverse and not route.hops:
            rarest = min(relations, key=lambda relation: index.relations[relation].facts)
            relations = sorted({*relations, *layout.companions(rarest)})
        yield from (Hop(relation, inverse) for relation in relations)


def _telling_types(route: Route, named_types: Collection[int]) -> list[int]:
    """Types that part the route's ends: those of separate tables, and those the question names."""
    layout, index, hop = route.layout, route.layout.index, route.hops[-1]
    if layout.is_tabular:
        if not hop.inverse or len(layout.subject_types(hop.relation)) < 2:
            return []
        present = distinct(index.main_types[route.ends]).tolist()
        return sorted({*present, *set(named_types) & set(layout.subject_types(hop.relation))})
    shares = {
        t: np.mean(among(route.ends, index.members(t))) for t in named_types if len(route.ends)
    }
    possible = layout.subject_types(hop.relation) if shares and hop.inverse else []
    return [t for t, share in shares.items() if share < 1 and (share > 0 or t in possible)]
