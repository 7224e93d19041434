"""Finding the reading that gives a known answer, and the correction that brings it back."""

import math
from collections.abc import Collection, Hashable, Iterator

import numpy as np

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Reading
from kbqa.corrections.matching import pattern_for, slots_of, wording
from kbqa.corrections.storing import Correction
from kbqa.english.words import name_key
from kbqa.errors import KBQAError
from kbqa.linking.question import Question
from kbqa.query.json_form import to_json
from kbqa.result import MAX_ANSWERS
from kbqa.store.arrays import Ints, among
from kbqa.store.index import Index

_CHAINS_TRIED = 5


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
    """Answers given by their labels or ids, and how far a set of nodes agrees with them."""

    def __init__(self, labels: Collection[str], index: Index) -> None:
        self._labels, self._index = list(dict.fromkeys(labels)), index
        bearers = [self._nodes_called(label.strip()) for label in self._labels]
        self._nodes = np.array([node for nodes in bearers for node in nodes], np.int32)
        self._owners = np.repeat(np.arange(len(bearers)), list(map(len, bearers)))

    def agreement(self, ends: Ints) -> tuple[float, float]:
        """The share of these answers that the nodes give, and the reverse."""
        is_single = len(self._labels) == len(ends) == 1
        if is_single and same_label(self._labels[0], self._index.label(ends[0])):
            return 1.0, 1.0
        if not len(ends) or not self._labels:
            return 0.0, 0.0
        given = among(self._nodes, ends)
        return len(set(self._owners[given].tolist())) / len(self._labels), given.sum() / len(ends)

    def are_given_by(self, reading: Reading) -> bool:
        """One of a list's answers will do, where the list is of something named."""
        answers = [] if reading.outcome.is_empty else reading.outcome.answers(MAX_ANSWERS)
        if len(answers) > len(self._labels) and not reading.outline.is_named:
            return False
        return all(
            any(label == answer.id or same_label(label, answer.label) for answer in answers)
            for label in self._labels
        )

    def _nodes_called(self, label: str) -> set[int]:
        index = self._index
        found = index.find(label)
        return {
            *index.names.bearers(name_key(label))[0].tolist(),
            *([] if found is None else [found]),
        }


def reading_giving(labels: Collection[str], text: str, pipeline: Pipeline) -> Reading | None:
    """Of those that give every label: one that uses most of the question's names and numbers,
    then one that gives nothing else, then the shortest."""
    known = KnownAnswers(labels, pipeline.index)

    def misfit(reading: Reading) -> tuple[int, bool, int]:
        quoted = sum(end - start for start, end in slots_of(reading.query))
        return -quoted, reading.outcome.total() > len(labels), len(reading.outline.path)

    fitting = filter(known.are_given_by, _candidates(known, text, pipeline))
    return min(fitting, key=misfit, default=None)


def _candidates(known: KnownAnswers, text: str, pipeline: Pipeline) -> Iterator[Reading]:
    yield from (r for r in pipeline.analyse(text).readings if r.has_answer)
    linked = pipeline.link(text)
    chains = pipeline.search(linked, exhaustive=True).chains
    chains = [chain for chain in chains if known.agreement(chain.levels[-1])[0] == 1]
    chains.sort(key=lambda chain: (-round(chain.anchor.mention.score), len(chain.hops)))
    yield from filter(None, (pipeline.reading_of(c, linked, 0) for c in chains[:_CHAINS_TRIED]))
    yield from pipeline.far_readings(text)


def teach(reading: Reading, question: Question, answer: str, pipeline: Pipeline) -> Correction:
    """It is stored only if the question then comes back with this reading."""
    outline = reading.outline
    path = [step._asdict() for step in outline.path]
    whole_type = "" if outline.is_named else outline.subject.label
    details = path, question.text, answer, whole_type, outline.operation
    if pipeline.teaches_queries:
        correction = Correction(
            pattern_for(reading.query, question), *details, to_json(reading.query)
        )
    else:
        spans = filter(None, [question.span_at(*outline.subject.span)])
        correction = Correction(wording(question.words, spans), *details)
    stored = pipeline.corrections.listed()
    replaced = [old for old in stored if _replaces(correction, old, pipeline)]
    kept = (old for old in stored if old not in replaced)
    again = pipeline.taught_only(*kept, correction).analyse(question.text).readings
    if not again or _gist(again[0]) != _gist(reading):
        raise KBQAError(
            "That reading cannot be taught for this wording: a name in it is unknown, or fits "
            "several things. Teach it with a question that names one thing in full."
        )
    pipeline.corrections.add(correction, replaced)
    return correction


def _gist(reading: Reading) -> tuple[str, Hashable]:
    return reading.words, reading.outcome.content


def _replaces(new: Correction, old: Correction, pipeline: Pipeline) -> bool:
    """One wording may have a correction for a department in its slot, and another for a city."""
    if new.question.casefold().split() == old.question.casefold().split():
        return True
    return new.pattern == old.pattern and pipeline.fits_slots(new, old.question)
