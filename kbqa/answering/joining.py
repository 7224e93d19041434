"""Joining a question's other anchors to a path, as filters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from kbqa.answering.execution import walk
from kbqa.answering.layout import among
from kbqa.answering.reading import Anchor, Filter, Step
from kbqa.answering.routes import Route
from kbqa.linking.linker import weighted
from kbqa.linking.patterns import Span
from kbqa.mhmn.matcher import EncodedPattern
from kbqa.mhmn.views import MAX_STEPS

_JOINS_TRIED = 6
_FILTERS_PER_SPAN = 2
_FILTER_SPANS = 4
_FITTING_TARGET = 20  # puts what a yes/no question asks about ahead of any join

Ranked = tuple[float, Filter]


@dataclass
class Joiner:
    """`branches` are the scored routes from each span, and `encoded` gives a span's pattern."""

    anchors: Sequence[Anchor]
    branches: Mapping[Span | None, list[Route]]
    encoded: Callable[[Span | None], EncodedPattern]
    weights: Mapping[str, float]
    verifies: bool

    def filter_sets(self, route: Route) -> Iterator[tuple[Filter, ...]]:
        """Each way of using, or of leaving, the anchors in the rest of the question."""
        free = [anchor for anchor in self.anchors if not anchor.explains & route.anchor.explains]
        if route.anchor.kind == "type":  # any other anchor is a start of its own
            free = [anchor for anchor in free if anchor.kind == "flag"]
        choices: list[list[Filter | None]] = []
        for span in dict.fromkeys(anchor.span for anchor in free):
            options = [f for a in free if a.span == span for f in self._options(route, a)]
            options.sort(key=lambda option: -option[0])
            if options and len(choices) < _FILTER_SPANS:
                choices.append([None, *(option for _, option in options[:_FILTERS_PER_SPAN])])
        for chosen in product(*choices):
            filters = tuple(option for option in chosen if option is not None)
            words = [word for option in filters for word in option.anchor.explains]
            kinds = [route.anchor.kind, *(option.anchor.kind for option in filters)]
            if len(words) == len(set(words)) and kinds.count("extreme") < 2:
                yield filters

    def _options(self, route: Route, anchor: Anchor) -> list[Ranked]:
        if anchor.kind == "flag":
            options = list(_as_flag(route, anchor))
        else:
            options = [
                *(_as_target(route, anchor) if self.verifies else ()),
                *self._as_join(route, anchor),
            ]
        own = weighted(anchor.features, self.weights)
        return [(own + rank, option) for rank, option in options]

    def _as_join(self, route: Route, anchor: Anchor) -> Iterator[Ranked]:
        """A branch from the anchor is scored together with the rest of the route."""
        pattern, is_extreme = self.encoded(anchor.span), anchor.kind == "extreme"
        first_level = 0 if route.anchor.kind == "entity" and not is_extreme else 1
        stages = list(enumerate(route.stages))[first_level:]
        joins = []
        for branch in self.branches.get(anchor.span, ()):
            if branch.anchor is not anchor or len(branch.steps) > (1 if is_extreme else 2):
                continue
            last = branch.steps[-1]
            if not last.inverse and last.relation in route.layout.ordered:
                continue  # rows that happen to share a number have nothing else in common
            for level, stage in stages:
                views = (*branch.views, *route.views[len(stage.views) :])
                if len(branch.steps) > 1 and views not in pattern.scores:
                    continue
                if (len(branch.ends) or not anchor.mention) and stage.offers(branch.steps[-1]):
                    joins.append((branch, level, stage, views[:MAX_STEPS]))
        pattern.score(views for *_, views in joins)
        joins.sort(key=lambda join: -pattern.scores[join[-1]].relation)
        for branch, level, stage, views in joins[:_JOINS_TRIED]:
            score = pattern.scores[views].relation
            reached = walk(route.layout.index, anchor.nodes, branch.steps)[-1]
            features = {"relation": score, "no_match": not among(stage.ends, reached).any()}
            yield weighted(features, self.weights), Filter(anchor, branch.steps, level, score)


def _as_flag(route: Route, anchor: Anchor) -> Iterator[Ranked]:
    step = Step(anchor.relation, True)
    if all(taken.relation != step.relation for taken in route.steps):
        for level, stage in enumerate(route.stages):
            if stage.offers(step):
                yield 0, Filter(anchor, (step,), level)


def _as_target(route: Route, anchor: Anchor) -> Iterator[Ranked]:
    if not route.steps or anchor.kind == "extreme":
        return
    last, target = route.steps[-1], Filter(anchor, (), len(route.steps))
    if anchor.mention is not None:
        fits = last.relation in route.layout.index.relations_of(anchor.nodes, not last.inverse)
        yield _FITTING_TARGET * fits, target
    elif anchor.relation == last.relation and not last.inverse:
        yield _FITTING_TARGET, target
