"""Proposing readings: a scored path from one anchor, with the other anchors as filters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from kbqa.answering.anchors import comparison_anchors, extreme_anchors, flag_anchors, type_anchors
from kbqa.answering.contrasts import Choice, choice_of, rival_anchors
from kbqa.answering.joining import Joiner
from kbqa.answering.layout import Layout
from kbqa.answering.paraphrases import Paraphrases
from kbqa.answering.reading import Anchor, Filter, Reading, Step
from kbqa.answering.routes import Route, next_routes, start
from kbqa.linking.cues import Cues
from kbqa.linking.linker import weighted
from kbqa.linking.patterns import Span, pattern_of
from kbqa.linking.question import Question
from kbqa.mhmn.matcher import EncodedPattern, Matcher
from kbqa.mhmn.views import MAX_STEPS

# These bound the search, so that a hub cannot stall it.
_EXTENDED_PER_SPAN = 40
_EXTENDED_IN_FREEBASE = 4
_SINGLE_STEPS = 3
_ROUTES_PER_LENGTH = 500
_KEPT_PER_SPAN = 6
_KEPT_GAP = 9.0
_REWORDING_COST = 1.5  # off the logit of a path that only a reworded question favours


class Proposer:
    """The search for one question. With `exhaustive`, the network prunes nothing."""

    def __init__(
        self,
        layout: Layout,
        matcher: Matcher,
        paraphrases: Paraphrases,
        weights: Mapping[str, float],
        question: Question,
        cues: Cues,
        exhaustive: bool = False,
    ) -> None:
        self.layout, self.question, self.cues = layout, question, cues
        self._matcher, self._weights, self._exhaustive = matcher, weights, exhaustive
        self.named_types = layout.named_types(question.stems)
        self.paraphrases = paraphrases
        self.patterns: dict[Span | None, EncodedPattern] = {}
        self._routes: dict[Span | None, list[Route]] = {}
        self._anchor_ranks: dict[Anchor, float] = {}
        self._standings: dict[Route, float] = {}
        self._joiner = Joiner([], self._routes, self.encoded, weights, cues.verifies)

    def encoded(self, span: Span | None) -> EncodedPattern:
        if span not in self.patterns:
            self.patterns[span] = self._matcher.encode(pattern_of(self.question.words, span))
        return self.patterns[span]

    def readings(self, named: Sequence[Anchor]) -> list[Reading]:
        layout, question, cues = self.layout, self.question, self.cues
        if choice := choice_of(named, layout, question, cues):
            readings = self._choosing(choice)
            if readings:
                return readings
        anchors = [
            *named,
            *rival_anchors(named, layout, question),
            *comparison_anchors(layout, question, cues),
            *extreme_anchors(layout, question, cues),
        ]
        if not self._is_surely_named(named):
            anchors += type_anchors(layout, self.named_types)
        for span in dict.fromkeys(anchor.span for anchor in anchors):
            self._routes[span] = self._search([a for a in anchors if a.span == span])
        self._rescore_as_lists()
        self._joiner.anchors = [
            a for a in (*anchors, *flag_anchors(layout, question)) if a.span and self._may_filter(a)
        ]
        kept = [route for routes in self._routes.values() for route in self._best(routes)]
        return [reading for route in kept for reading in self.readings_of(route)]

    def readings_of(self, route: Route) -> list[Reading]:
        pattern = self.encoded(route.anchor.span)
        pattern.score([route.views])
        passed = frozenset(type_id for type_id in self.named_types if route.passes(type_id))
        return [
            Reading(
                route.anchor, route.steps, route.views, pattern.scores[route.views], filters, passed
            )
            for filters in self._joiner.filter_sets(route)
        ]

    def _choosing(self, choice: Choice) -> list[Reading]:
        """Only the column is open. The network reads it from the question as a plain extreme."""
        pattern = self._matcher.encode(pattern_of(choice.words, (choice.position,) * 2))
        readings = []
        for anchor in choice.extremes:
            self.patterns[anchor.span] = pattern
            route = start(self.layout, anchor).extended(Step(anchor.relation, True))
            if anchor.relation in self.layout.index.relations_of(choice.among.nodes):
                (reading,) = self.readings_of(route)
                readings.append(replace(reading, filters=(Filter(choice.among, (), 1),)))
        return readings

    def _rescore_as_lists(self) -> None:
        """ "How many people work there" fits a stored number, and so the network doubts the
        people themselves. They are what "which people work there" asks for."""
        cue, words = self.cues.operations.get("count"), self.question.words
        if cue is None or cue[1] - cue[0] != 2 or self.layout.index.is_freebase:
            return
        for span, routes in self._routes.items():
            lists = [route.views for route in routes if route.steps and route.steps[-1].inverse]
            if span and lists and span[0] >= cue[1]:
                reworded = [*words[: cue[0]], "which", *words[cue[1] :]]
                other = self._matcher.encode(pattern_of(reworded, (span[0] - 1, span[1] - 1)))
                other.score(lists)
                own = self.patterns[span].scores
                for views in lists:
                    as_list = other.scores[views]
                    own[views] = max(
                        own[views], as_list._replace(relation=as_list.relation - _REWORDING_COST)
                    )

    def _is_surely_named(self, named: Sequence[Anchor]) -> bool:
        """Then the question is not about a whole type, and that encoder pass is saved."""
        return any(
            a.mention
            and a.mention.fit == "exact"
            and a.features.get("own_words")
            and a.features["tagged"] > 2
            for a in named
        )

    def _may_filter(self, anchor: Anchor) -> bool:
        return anchor.mention is None or anchor.mention.score > self._weights["least_filter"]

    def _rank(self, route: Route) -> float:
        if route not in self._standings:
            self._standings[route] = self._standing(route)
        score = self.patterns[route.anchor.span].scores[route.views].relation
        return self._standings[route] + self._weights["relation"] * score

    def _standing(self, route: Route) -> float:
        """The part of a route's rank that does not come from the network."""
        anchor, weights, layout = route.anchor, self._weights, self.layout
        if anchor not in self._anchor_ranks:
            self._anchor_ranks[anchor] = weighted(anchor.features, weights)
        if layout.index.is_freebase:
            return self._anchor_ranks[anchor]
        features = {
            "header_words": sum(map(layout.words.weight, self._said(route))),
            "unnamed_between": sum(stage.is_unnamed for stage in route.stages[1:-1]),
        }
        return self._anchor_ranks[anchor] + weighted(features, weights)

    def _said(self, route: Route) -> set[str]:
        """The words of the route's headers that the question holds."""
        headers = (self.layout.header_stems.get(step.relation, frozenset()) for step in route.steps)
        return {word for header in headers for word in header.intersection(self.question.stems)}

    def _may_go_further(self, found: list[Route], length: int) -> bool:
        pattern = self.encoded(found[0].anchor.span)
        if (
            self._exhaustive
            or pattern.length_chances[length - 1 :].sum() >= self._weights["chain_chance"]
        ):
            return True
        if self.layout.index.is_freebase:
            return False
        best = max(found, key=self._rank)
        if any(stage.is_unnamed for stage in best.stages[1:]):
            return True
        if length > 2:
            return False
        outside = {s for i, s in enumerate(self.question.stems) if i not in best.anchor.explains}
        headers = self.layout.stems.difference(*self.layout.type_stems)
        return pattern.scores[best.views].relation < 0 or bool(
            (outside & headers) - self._said(best)
        )

    def _best(self, routes: list[Route]) -> list[Route]:
        if self._exhaustive or not routes:
            return routes
        ranked = sorted(((self._rank(route), route) for route in routes), key=lambda pair: -pair[0])
        least = ranked[0][0] - _KEPT_GAP * self._weights["relation"]
        kept = [
            route
            for i, (rank, route) in enumerate(ranked[:_KEPT_PER_SPAN])
            if rank > least or i < 3
        ]
        if self.layout.index.is_freebase:
            return kept
        # The rows that hold a value are always a reading, however strange its column's header.
        plain = (r for _, r in ranked if r.anchor.kind == "value" and len(r.steps) == 1)
        kept += [route for route in islice(plain, 1) if route not in kept]
        if any(len(route.ends) for route in kept):
            return kept
        return kept + [route for _, route in ranked if len(route.ends)][:1]

    def _search(self, anchors: list[Anchor]) -> list[Route]:
        pattern = self.encoded(anchors[0].span)
        through_numbers = "same" in self.question.words
        layer = [start(self.layout, anchor) for anchor in anchors]
        found = [route for route in layer if route.views]
        pattern.score(route.views for route in found)
        is_freebase = self.layout.index.is_freebase and not self._exhaustive
        if (
            is_freebase
            and pattern.scores
            and pattern.length_chances[1:].sum() < self._weights["chain_chance"]
        ):
            return [route for origin in layer for route in self._best_single_steps(origin)]
        extended = _EXTENDED_IN_FREEBASE if is_freebase else _EXTENDED_PER_SPAN
        for length in range(len(layer[0].views) + 1, MAX_STEPS + 1):
            if found and not self._may_go_further(found, length):
                break
            if len(layer) > extended and length > 1:
                layer = sorted(layer, key=self._rank, reverse=True)[:extended]
            layer = [
                r for route in layer for r in next_routes(route, self.named_types, through_numbers)
            ]
            if len(layer) > _ROUTES_PER_LENGTH and length > 1:
                pattern.score(route.views[-1:] for route in layer)
                layer.sort(key=lambda route: -pattern.scores[route.views[-1:]].relation)
                del layer[_ROUTES_PER_LENGTH:]
            pattern.score(route.views for route in layer)
            found += layer
        return found

    def _best_single_steps(self, origin: Route) -> list[Route]:
        """Re-ranking has scored these already, and only the best need become routes."""
        pattern, views = self.patterns[origin.anchor.span], self.layout.views
        paths = {r: (views(r, False, -1),) for r in self.layout.index.relations_of(origin.ends)}
        pattern.score(paths.values())
        best = sorted(paths, key=lambda relation: -pattern.scores[paths[relation]].relation)
        return [origin.extended(Step(relation)) for relation in best[:_SINGLE_STEPS]]
