"""The way from a question to ranked readings: link, re-rank, propose, rank."""

import json
from copy import copy
from dataclasses import dataclass
from functools import cache

from kbqa.answering.layout import Layout
from kbqa.answering.paraphrases import Paraphrases
from kbqa.answering.proposing import Proposer
from kbqa.answering.ranking import RUN_AT_MOST, ranked
from kbqa.answering.reading import Reading
from kbqa.answering.teaching import taught_readings
from kbqa.corrections.storing import Corrections
from kbqa.folders import resource
from kbqa.linking.cues import read_cues
from kbqa.linking.linker import NameLinker
from kbqa.linking.mentions import Linker, Mention
from kbqa.linking.question import Question
from kbqa.linking.reranking import TOP_K, Candidates, going_on, rerank, top_candidates
from kbqa.mhmn.matcher import Matcher
from kbqa.store.index import Index

_RUN_WHEN_EXHAUSTIVE = 3000


@cache
def calibration() -> dict[str, dict[str, dict[str, float]]]:
    """Weights for "freebase" and for "other" KBs, from scripts/calibrate.py."""
    return json.loads(resource("calibration.json").read_text(encoding="utf-8"))


@dataclass
class Analysis:
    search: Proposer
    mentions: list[Mention]
    candidates: Candidates
    readings: list[Reading]  # best first


class Pipeline:
    def __init__(
        self, index: Index, matcher: Matcher, corrections: Corrections, linker: Linker | None = None
    ) -> None:
        self.index, self.matcher, self.corrections = index, matcher, corrections
        self.layout = Layout(index, matcher.vocabulary.knows)
        weights = calibration()["freebase" if index.is_freebase else "other"]
        self.weights, self.confidence_weights = (
            dict(weights["ranking"]),
            dict(weights["confidence"]),
        )
        self.reranks = True
        self._paraphrases = Paraphrases(self.layout, matcher)
        self._own_linker = linker
        self._linker = NameLinker(index, self.weights, self.layout.stems, matcher.vocabulary.knows)

    def ablated(self, reranks: bool, prominence: bool) -> "Pipeline":
        """For measuring. Without `reranks`, the linker's first candidate is the subject."""
        other = copy(self)
        other.reranks = reranks
        other.weights = self.weights | ({} if prominence else {"prominence": 0.0})
        return other

    def linked_by(self, linker: Linker) -> "Pipeline":
        other = copy(self)
        other._own_linker = linker
        return other

    def analyse(self, text: str, exhaustive: bool = False) -> Analysis:
        layout, weights, reranks = self.layout, self.weights, self.reranks
        question = Question(text, self.matcher.tags, layout.words)
        cues = read_cues(question, self.index.manifest["date_order"])
        search = Proposer(
            layout, self.matcher, self._paraphrases, weights, question, cues, exhaustive
        )
        mentions = self.mentions(question)
        candidates = top_candidates(self._linker.worth_reading(mentions), layout, weights)
        if reranks:
            candidates = rerank(candidates, layout, search.encoded, weights)
        anchors = going_on(candidates, layout)[: None if reranks else 1]
        readings = search.readings(anchors) if question.words else []
        readings += taught_readings(self.corrections, mentions, search)
        limit = _RUN_WHEN_EXHAUSTIVE if exhaustive else RUN_AT_MOST
        return Analysis(search, mentions, candidates, ranked(readings, search, weights, limit))

    def mentions(self, question: Question) -> list[Mention]:
        if self._own_linker is None:
            return self._linker.mentions(question)
        return self._linker.given(question, self._own_linker.link(question.text, TOP_K))
