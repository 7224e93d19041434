"""Finding the reading that gives a known answer, and applying it to the same wording."""

import math
from collections.abc import Collection, Sequence
from typing import cast

import numpy as np

from kbqa.answering.anchors import comparison_anchors, extreme_anchors, type_anchors
from kbqa.answering.describing import answers_of, path_of
from kbqa.answering.layout import among
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Operation, Reading, Step
from kbqa.answering.routes import start
from kbqa.corrections.storing import Correction, Corrections
from kbqa.english.words import name_key
from kbqa.linking.mentions import Mention
from kbqa.linking.patterns import Span, pattern_of
from kbqa.linking.reranking import top_candidates
from kbqa.store.index import Index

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


class KnownAnswers:
    """Answers given by their labels or ids, and how far a reading agrees with them."""

    def __init__(self, labels: Collection[str], index: Index) -> None:
        self._labels, self._index = list(dict.fromkeys(labels)), index
        bearers = [self._nodes_called(label.strip()) for label in self._labels]
        self._nodes = np.array([node for nodes in bearers for node in nodes], np.int32)
        self._owners = np.repeat(np.arange(len(bearers)), list(map(len, bearers)))

    def agreement(self, reading: Reading) -> tuple[float, float]:
        """The share of these answers that it gives, and the share of its own that are these."""
        ends = reading.outcome.levels[-1]
        if len(self._labels) == 1 and (reading.outcome.label is not None or len(ends) == 1):
            (only,), _ = answers_of(reading, self._index)
            if same_label(self._labels[0], only.label):
                return 1.0, 1.0
        if reading.outcome.label is not None or not len(ends) or not self._labels:
            return 0.0, 0.0
        given = among(self._nodes, ends)
        return len(set(self._owners[given].tolist())) / len(self._labels), given.sum() / len(ends)

    def _nodes_called(self, label: str) -> set[int]:
        index = self._index
        found = index.find(label)
        return {
            *index.names.bearers(name_key(label))[0].tolist(),
            *([] if found is None else [found]),
        }


def reading_for(
    readings: Sequence[Reading], labels: Collection[str], index: Index
) -> Reading | None:
    """Of those that give every label, the shortest; the network's score decides among equals."""
    known = KnownAnswers(labels, index)
    fitting = [
        reading
        for reading in readings
        for given, share in [known.agreement(reading)]
        if given == 1 and (share == 1 or reading.anchor.kind != "type")
    ]
    # A reading that uses the question's names comes first.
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
        if anchor.kind == "value" and not all(step.inverse for step in steps[:1]):
            continue
        route = start(layout, anchor)
        for step in steps:
            route = route.extended(step)
        for reading in search.readings_of(route):
            reading.taught, reading.operation = True, cast(Operation, correction.operation)
            readings.append(reading)
    return readings
