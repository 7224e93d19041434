"""Telling when a question was understood, and only its fact is missing."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from kbqa.answering.deciding import decide, pick
from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis
from kbqa.decision.lookups import lookup_confidence
from kbqa.engines.lookup import Hop
from kbqa.links.roles import USUAL_SHARE, ends_of, step_shares, steps_from
from kbqa.result import Result
from kbqa.store.arrays import Ints
from kbqa.store.index import Index

_MISSING = ("not_recorded", "no_match")
_UNREAD = ("no_such_relation", "low_confidence")
_TELLING_RELATIONS = 3
_MOST_STEPS = 40


class Gap(NamedTuple):
    declined: Result
    label: str  # of the subject
    hop: Hop


def gap_in(
    result: Result, analysis: Analysis, pipeline: Pipeline, threshold: float, number: int | None
) -> Gap | None:
    """There is one if a named thing lacks the one relation that was asked."""
    index = pipeline.index
    if result.reason in _UNREAD and number is None:
        analysis = _widened(analysis, pipeline)
        # A client could not ask for this analysis's alternatives by their numbers.
        result = replace(decide(analysis, index, threshold), alternatives=[])
    if result.reason not in _MISSING or (number is None and result.confidence < threshold):
        return None
    outline = pick(analysis, number or 0).outline
    if (
        not outline.is_chain
        or len(outline.path) != 1
        or outline.path[0].relation not in index.relation_ids
    ):
        return None
    key, inverse = outline.path[0]
    return Gap(result, outline.subject.label, Hop(index.relation_ids[key], inverse))


def _widened(analysis: Analysis, pipeline: Pipeline) -> Analysis:
    """Answering tries few of the relations that a subject lacks, and in Freebase none."""
    search = analysis.search or pipeline.search(pipeline.link(analysis.linked.question.text))
    if not search.chains:
        return analysis
    anchor, directions = search.chains[0].anchor, pipeline.layout.style.directions
    lacking = [hop for hop in _lacking(pipeline.index, anchor.nodes) if hop.inverse in directions]
    chains = [*search.along(anchor, [[hop] for hop in lacking]), *search.chains]
    chains.sort(key=lambda chain: -chain.score)
    if len(chains[0].levels[-1]):
        return analysis
    reading = pipeline.reading_of(
        chains[0], search.linked, lookup_confidence(chains, search.linked)
    )
    return replace(analysis, readings=(reading,)) if reading else analysis


def _lacking(index: Index, nodes: Ints) -> list[Hop]:
    """The steps that these nodes lack and their peers have. Peers share a rare relation."""
    own = sorted(steps_from(index, nodes), key=lambda step: index.relations[step.relation].facts)
    shares: Counter[Hop] = Counter()
    for shared in own[:_TELLING_RELATIONS]:
        shares += step_shares(index, ends_of(index, shared.relation, not shared.inverse))
    usual = (step for step, share in shares.most_common() if share >= USUAL_SHARE)
    return [step for step in usual if step not in own][:_MOST_STEPS]
