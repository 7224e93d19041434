"""Finding the reading that gives a known answer, and applying it to the same wording."""

import math
from collections.abc import Collection, Sequence
from typing import cast

from kbqa.answering.anchors import comparison_anchors, extreme_anchors, type_anchors
from kbqa.answering.corrections import Correction, Corrections
from kbqa.answering.describing import answers_of, path_of
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Operation, Reading, Step
from kbqa.answering.reranking import top_candidates
from kbqa.answering.routes import start
from kbqa.kb.index import Index
from kbqa.linking.mentions import Mention
from kbqa.linking.patterns import Span, pattern_of

_BEARERS_TRIED = 8
_UNWEIGHTED = {"alias": -1.0, "prominence": 0.1}
_NEGLIGIBLE_WORDS = ("the", "a", "an", "please")


def wording(words: Sequence[str], span: Span | None) -> str:
    return " ".join(word for word in pattern_of(words, span) if word not in _NEGLIGIBLE_WORDS)


def same_label(one: str, other: str) -> bool:
    """Case does not count, nor how a number is written."""
    one, other = one.strip(), other.strip()
    if one.casefold() == other.casefold():
        return True
    try:
        return math.isclose(float(one.replace(",", "")), float(other.replace(",", "")))
    except ValueError:
        return False


def overlap_with(reading: Reading, labels: Collection[str], index: Index) -> tuple[int, int]:
    """How many of the labels the reading gives, and how many answers it has."""
    answers, total = answers_of(reading, index)
    given = {text.casefold() for answer in answers for text in (answer.id, answer.label)}
    hits = sum(
        label.strip().casefold() in given or (total == 1 and same_label(label, answers[0].label))
        for label in labels
    )
    return hits, total


def reading_for(
    readings: Sequence[Reading], labels: Collection[str], index: Index
) -> Reading | None:
    """Of those that give every label, the shortest; the network's score decides among equals."""
    fitting = [r for r in readings if overlap_with(r, labels, index)[0] == len(labels)]
    # A whole column holds any answer, so a reading that uses the question's names comes first.
    return min(
        fitting,
        key=lambda r: (
            -round(r.features.get("own_words", 0)),
            not r.anchor.mention,
            len(r.steps),
            -r.score,
        ),
        default=None,
    )


def correction_for(reading: Reading, search: Proposer, answer: str) -> Correction:
    question = search.question
    path = [step._asdict() for step in path_of(reading.steps, search.layout.index)]
    whole_type = reading.anchor.wording if reading.anchor.kind == "type" else ""
    pattern = wording(question.words, reading.anchor.span)
    return Correction(pattern, path, question.text, answer, whole_type, reading.operation)


def taught_readings(
    corrections: Corrections, mentions: Sequence[Mention], search: Proposer
) -> list[Reading]:
    taught = corrections.by_pattern()
    if not taught:
        return []
    layout, question = search.layout, search.question
    fitting = [mention for mention in mentions if wording(question.words, mention.span) in taught]
    candidates = top_candidates(fitting, layout, _UNWEIGHTED, _BEARERS_TRIED)
    readings = []
    for anchor in (
        *(candidates.anchor(row, layout) for row in range(len(candidates.nodes))),
        *comparison_anchors(layout, question, search.cues),
        *extreme_anchors(layout, question, search.cues),
        *type_anchors(layout, search.named_types),
    ):
        correction = taught.get(wording(question.words, anchor.span))
        if correction is None or (
            anchor.kind == "type" and anchor.wording != correction.whole_type
        ):
            continue
        known = layout.index.relation_ids
        steps = [
            Step(known.get(str(s["relation"]), -1), bool(s["inverse"])) for s in correction.path
        ]
        if any(step.relation < 0 for step in steps):
            continue  # a column that the file no longer has
        if anchor.relation >= 0 and steps[:1] != [Step(anchor.relation, True)]:
            continue
        route = start(layout, anchor)
        for step in steps:
            route = route.extended(step)
        for reading in search.readings_of(route):
            reading.taught, reading.operation = True, cast(Operation, correction.operation)
            readings.append(reading)
    return readings
