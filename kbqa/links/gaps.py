"""Telling when a question was understood, and only its fact is missing."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kbqa.answering.deciding import decide, pick
from kbqa.answering.layout import sample
from kbqa.answering.pipeline import Analysis, Pipeline
from kbqa.answering.ranking import ranked
from kbqa.answering.reading import Reading, Step
from kbqa.answering.routes import start
from kbqa.result import Result
from kbqa.store.arrays import Ints, row_positions
from kbqa.store.index import Index

_MISSING = ("not_recorded", "no_match")
_UNREAD = ("no_such_relation", "low_confidence")
_TELLING_RELATIONS = 3
_LEAST_SHARE = 0.02  # of a node's peers that must have a relation
_MOST_STEPS = 40


def gap_in(
    result: Result, analysis: Analysis, pipeline: Pipeline, threshold: float, number: int | None
) -> tuple[Result, Reading] | None:
    """The decline and the reading, if one named thing lacks the one relation that was asked."""
    if result.reason in _UNREAD and number is None:
        analysis = _widened(analysis, pipeline)
        # A client could not ask for this analysis's alternatives by their numbers.
        result = replace(decide(analysis, pipeline, threshold), alternatives=[])
    if result.reason not in _MISSING or (number is None and result.confidence < threshold):
        return None
    reading = pick(analysis, number or 0)
    is_one_fact = reading.anchor.mention and len(reading.steps) == 1 and not reading.filters
    asks_for_it = reading.operation not in ("count", "verify")
    if is_one_fact and asks_for_it and not len(reading.outcome.levels[-1]):
        return result, reading
    return None


def ends_of(index: Index, relation: int, inverse: bool) -> Ints:
    """A sample of the nodes that a relation leads to."""
    subjects = sample(index.subjects_of(relation))
    return subjects if inverse else sample(index.follow(subjects, relation))


def _widened(analysis: Analysis, pipeline: Pipeline) -> Analysis:
    """Answering tries few of the relations that a subject lacks, and in Freebase none."""
    search, best = analysis.search, analysis.readings[0]
    if best.anchor.mention is None:
        return analysis
    origin = start(search.layout, best.anchor)
    tried = {
        r.steps[0][:2] for r in analysis.readings if r.anchor is best.anchor and len(r.steps) == 1
    }
    added = [
        reading
        for step in _lacking(pipeline.index, best.anchor.nodes)
        if step[:2] not in tried
        for reading in search.readings_of(origin.extended(step))
    ]
    readings = ranked([*analysis.readings, *added], search, pipeline.weights)
    return replace(analysis, readings=readings)


def _lacking(index: Index, nodes: Ints) -> list[Step]:
    """The steps that these nodes lack and their peers have. Peers share a rare relation."""
    own = [
        Step(r, inverse) for inverse in (False, True) for r in index.relations_of(nodes, inverse)
    ]
    own.sort(key=lambda step: index.relations[step.relation].facts)
    shares: Counter[Step] = Counter()
    for shared in own[:_TELLING_RELATIONS]:
        peers = ends_of(index, shared.relation, not shared.inverse)
        for inverse in (False, True):
            edges = index.sides[inverse]
            held = edges.relations[row_positions(edges.groups, peers)[0]]
            for relation, count in zip(*np.unique(held, return_counts=True), strict=True):
                shares[Step(int(relation), inverse)] += count / len(peers)
    usual = (step for step, share in shares.most_common() if share >= _LEAST_SHARE)
    return [step for step in usual if step not in own][:_MOST_STEPS]
