"""The paper's way: re-rank the linked entities, and score the paths that leave the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbqa.chains.routes import Route, next_routes
from kbqa.deadline import check_time
from kbqa.engines.lookup import Hop, take
from kbqa.english.words import name_key
from kbqa.linking.layout import Layout
from kbqa.linking.linked import Linked, Linking
from kbqa.linking.linker import weighted
from kbqa.linking.patterns import Span, pattern_of
from kbqa.linking.reranking import Anchor, going_on, rerank, top_candidates
from kbqa.mhmn.matcher import EncodedPattern, Matcher, PathScore
from kbqa.mhmn.views import MAX_STEPS, PathViews
from kbqa.store.arrays import Ints, among

# These bound the search, so that a hub cannot stall it.
_ROUTES_PER_LENGTH = 500
_KEPT_PER_SPAN = 6
_KEPT_GAP = 9.0
_FOLLOWED, _FOLLOWED_WHEN_EXHAUSTIVE = 12, 3000
_BETTER_KNOWN = math.log(1.15)


class ChainFeatures(NamedTuple):
    """Each has its weight in resources/ranking.json."""

    relation: float  # M-HMN's logit
    type_match: float
    further_steps: int
    header_words: float  # of the question, found in the chain's own headers and types
    other_header_words: float
    wrong_type: bool
    unrecorded: bool  # it stopped at a cell that is empty
    no_match: bool
    own_answer: bool
    unnamed_answer: bool
    unnamed_between: int


@dataclass(frozen=True, eq=False)
class Chain:
    """A path from an anchor, scored and followed."""

    anchor: Anchor
    hops: tuple[Hop, ...]
    views: PathViews
    levels: tuple[Ints, ...]  # the nodes after 0, 1, ... hops
    without_start: tuple[int, ...]  # the levels from which the anchor was left out
    features: ChainFeatures
    score: float


class Search:
    """That of one question. With `exhaustive`, the network prunes nothing."""

    def __init__(
        self,
        linked: Linked,
        linking: Linking,
        layout: Layout,
        matcher: Matcher,
        reranks: bool = True,
        exhaustive: bool = False,
    ) -> None:
        self.linked, self.layout, self.patterns = (
            linked,
            layout,
            dict[Span | None, EncodedPattern](),
        )
        self._linking, self._matcher, self._exhaustive = linking, matcher, exhaustive
        self._weights, self._stems = layout.style.weights, linked.question.stems
        self._named_types = layout.named_types(self._stems)
        self._ranks: dict[Route, float] = {}
        found = top_candidates(linking.names.worth_reading(linked.mentions), layout)
        self.candidates = rerank(found, layout, self.encoded) if reranks else found
        self._anchors = going_on(self.candidates, layout)[: None if reranks else 1]

    def encoded(self, span: Span | None) -> EncodedPattern:
        if span not in self.patterns:
            self.patterns[span] = self._matcher.encode(pattern_of(self.linked.question.words, span))
        return self.patterns[span]

    @cached_property
    def chains(self) -> list[Chain]:
        """Best first."""
        spans: dict[Span, list[Anchor]] = {}
        for anchor in self._anchors:
            spans.setdefault(anchor.mention.span, []).append(anchor)
        routes = [route for own in spans.values() for route in self._best(self._routes(own))]
        routes.sort(key=self._rank, reverse=True)
        most = _FOLLOWED_WHEN_EXHAUSTIVE if self._exhaustive else _FOLLOWED
        return sorted(map(self._followed, routes[:most]), key=lambda chain: -chain.score)

    def along(self, anchor: Anchor, paths: Sequence[Sequence[Hop]]) -> list[Chain]:
        """The chains of given paths, whether or not the search would have tried them."""
        routes = [Route(self.layout, anchor).extended(*hops) for hops in paths]
        self.encoded(anchor.mention.span).score(route.views for route in routes)
        return list(map(self._followed, routes))

    def score_of(self, route: Route) -> PathScore:
        return self.patterns[route.anchor.mention.span].scores[route.views]

    def _routes(self, anchors: list[Anchor]) -> list[Route]:
        pattern, most = self.encoded(anchors[0].mention.span), self.layout.style.extended_routes
        layer, found = [Route(self.layout, anchor) for anchor in anchors], list[Route]()
        for length in range(1, MAX_STEPS + 1):
            if found and not self._may_go_further(found, length):
                break
            if length > 1 and not (self._exhaustive and len(layer) <= _ROUTES_PER_LENGTH):
                layer = sorted(layer, key=self._rank, reverse=True)[:most]
            layer = [onward for route in layer for onward in next_routes(route, self._named_types)]
            if len(layer) > _ROUTES_PER_LENGTH and length > 1:
                pattern.score(route.views[-1:] for route in layer)
                layer.sort(key=lambda route: -pattern.scores[route.views[-1:]].relation)
                del layer[_ROUTES_PER_LENGTH:]
            pattern.score(route.views for route in layer)
            found += layer
        return found

    def _may_go_further(self, found: list[Route], length: int) -> bool:
        pattern = self.encoded(found[0].anchor.mention.span)
        chance = pattern.length_chances[length - 1 :].sum()
        if self._exhaustive or chance >= self._weights["chain_chance"]:
            return True
        if not self.layout.style.reads_schema:
            return False
        best = max(found, key=self._rank)
        if any(stage.is_unnamed for stage in best.stages[1:]):
            return True
        headers = self._linking.words.stems.difference(*self.layout.type_stems)
        unused = (self._outside(best.anchor) & headers) - self._said(best)
        return length == 2 and (pattern.scores[best.views].relation < 0 or bool(unused))

    def _best(self, routes: list[Route]) -> list[Route]:
        if self._exhaustive or not routes:
            return routes
        ranked = sorted(routes, key=self._rank, reverse=True)
        least = self._rank(ranked[0]) - _KEPT_GAP * self._weights["relation"]
        kept = [r for i, r in enumerate(ranked[:_KEPT_PER_SPAN]) if i < 3 or self._rank(r) > least]
        if not any(len(route.ends) for route in kept):
            kept += [route for route in ranked if len(route.ends)][:1]
        return kept

    def _rank(self, route: Route) -> float:
        """A route's score, as far as it is known before the route is followed."""
        if route not in self._ranks:
            weights, anchor = self._weights, route.anchor
            logit = self.score_of(route).relation
            self._ranks[route] = anchor.score + weights["relation"] * logit
            if self.layout.style.reads_schema:
                unnamed = sum(stage.is_unnamed for stage in route.stages[1:-1])
                self._ranks[route] += weights["header_words"] * self._weight(self._said(route))
                self._ranks[route] += weights["unnamed_between"] * unnamed
        return self._ranks[route]

    def _outside(self, anchor: Anchor) -> set[str]:
        start, end = anchor.mention.span
        return {*self._stems[:start], *self._stems[end:]}

    def _said(self, route: Route) -> set[str]:
        """The words of the route's headers that the question holds."""
        headers = (self.layout.header_stems.get(hop.relation, ()) for hop in route.hops)
        return self._outside(route.anchor) & set().union(*headers)

    def _weight(self, stems: set[str]) -> float:
        return sum(map(self._linking.words.weight, stems))

    def _followed(self, route: Route) -> Chain:
        check_time()
        layout, anchor, hops = self.layout, route.anchor, route.hops
        levels, without_start = self._levels(route)
        passed = [t for t in self._named_types if route.passes(t)]
        missed = set(self._named_types).difference(passed)
        question, outside = self.linked.question, self._outside(anchor)
        said = self._said(route) | (outside & set().union(*(layout.type_stems[t] for t in passed)))
        content = {
            s for s, is_content in zip(self._stems, question.is_content, strict=True) if is_content
        }
        ends, score = levels[-1], self.score_of(route)
        unrecorded = any(
            len(before) and not len(after) and not hop.inverse
            for before, after, hop in zip(levels, levels[1:], hops, strict=False)
        )
        features = ChainFeatures(
            *score,
            further_steps=len(hops) - 1,
            header_words=self._weight(said),
            other_header_words=self._weight((outside & content) - said),
            wrong_type=any(
                missed.intersection(layout.subject_types(hop.relation))
                for hop in hops
                if missed and hop.inverse and hop.end_type < 0
            ),
            unrecorded=unrecorded,
            no_match=not len(ends) and not unrecorded,
            own_answer=len(ends) == 1
            and name_key(layout.index.label(ends[0])) == anchor.mention.name,
            unnamed_answer=layout.is_unnamed(ends),
            unnamed_between=sum(map(layout.is_unnamed, levels[1:-1])),
        )
        total = anchor.score + weighted(features._asdict(), self._weights)
        return Chain(anchor, hops, route.views, levels, without_start, features, total)

    def _levels(self, route: Route) -> tuple[tuple[Ints, ...], tuple[int, ...]]:
        """The films by the director of a film leave that film out."""
        levels, without_start = [route.anchor.nodes], []
        for level, hop in enumerate(route.hops, 1):
            nodes = take(self.layout.index, levels[-1], hop)
            others = nodes[~among(nodes, levels[0])] if level > 1 else nodes
            # Someone may be the head of their own department.
            is_retraced = hop.relation == route.hops[level - 2].relation
            if len(others) < len(nodes) and (len(others) or is_retraced):
                nodes = others
                without_start.append(level)
            levels.append(nodes)
        return tuple(levels), tuple(without_start)


def rivals_of(chain: Chain, chains: Sequence[Chain], are_peers: bool) -> tuple[Chain, ...]:
    """Those that differ from it only in a name that fits two things equally.

    In a graph of the world, "Paris" is the better-known one. The rows of a table are peers.
    """

    def fit(anchor: Anchor) -> tuple[object, ...]:
        mention = anchor.mention
        return (
            mention.span,
            mention.fit,
            mention.features.get("slips"),
            anchor.is_alias,
            anchor.is_value,
        )

    own = chain.anchor
    return tuple(
        other
        for other in chains
        if other.hops == chain.hops
        and other.anchor.nodes[0] != own.nodes[0]
        and fit(other.anchor) == fit(own)
        and other.features.no_match <= chain.features.no_match
        and not np.array_equal(other.levels[-1], chain.levels[-1])
        and (are_peers or own.prominence - other.anchor.prominence < _BETTER_KNOWN)
    )
