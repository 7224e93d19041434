"""The search in Freebase, where a chooser scores each relation among its subject's others."""

from functools import cached_property

from kbqa.chains.routes import Route
from kbqa.chains.search import Search
from kbqa.linking.layout import Layout
from kbqa.linking.linked import Linked, Linking
from kbqa.linking.patterns import Span
from kbqa.linking.reranking import Anchor
from kbqa.mhmn.chooser.choosing import Choice, Chooser, is_pool
from kbqa.mhmn.matcher import PathScore
from kbqa.mhmn.views import PathViews

_CHOSEN_AMONG = 2  # of the best subjects: choosing costs time, and the others seldom win


class ChoosingSearch(Search):
    def __init__(
        self,
        linked: Linked,
        linking: Linking,
        layout: Layout,
        chooser: Chooser,
        reranks: bool,
        exhaustive: bool,
    ) -> None:
        super().__init__(linked, linking, layout, chooser.matcher, reranks, exhaustive)
        self._chooser = chooser

    def score_of(self, route: Route) -> PathScore:
        score = super().score_of(route)
        chosen = self._chosen.get(route.anchor, {}).get(route.views)
        return score if chosen is None else score._replace(relation=chosen)

    @cached_property
    def _chosen(self) -> dict[Anchor, dict[PathViews, float]]:
        chooser, layout = self._chooser, self.layout
        choices: dict[Span, Choice] = {}
        chosen = {}
        for anchor in self._anchors[:_CHOSEN_AMONG]:
            span, relations = anchor.mention.span, layout.index.relations_of(anchor.nodes)
            pool = [(layout.views(relation, False, -1),) for relation in relations]
            if is_pool(pool):
                if span not in choices:
                    name = self.linked.question.words[slice(*span)]
                    choices[span] = chooser.read(self.encoded(span), name)
                chosen[anchor] = choices[span].scores(pool)
        return chosen
