"""From ranked readings to a result: an answer, or a decline that says why."""

from dataclasses import replace

import numpy as np

from kbqa.answering.reading import Analysis, Reading
from kbqa.decision.doubts import Doubt
from kbqa.decision.suggesting import held_relations, near_names, told_apart
from kbqa.errors import KBQAError
from kbqa.linking.mentions import overlap
from kbqa.query import tree
from kbqa.query.json_form import to_json
from kbqa.result import MAX_ANSWERS, Alternative, Result
from kbqa.store.index import NO_NODES, Index

_ALTERNATIVE_ANSWERS = 3
_UNCLEAR = (
    "kbqa cannot turn this question into a query. It may need context, such as who is asking, "
    "an earlier question or today's date. Name what you mean."
)


def pick(analysis: Analysis, number: int) -> Reading:
    if not 0 <= number < len(analysis.readings):
        raise KBQAError(f"The question has no reading {number}. Take a number from `alternatives`.")
    return analysis.readings[number]


def decide(analysis: Analysis, index: Index, threshold: float, number: int | None = None) -> Result:
    """With `number`, that reading is answered whatever its confidence."""
    text, readings = analysis.linked.question.text, analysis.readings
    if not readings and number is None:
        return _declined(
            Result(text, "unsure"), analysis.worry or Doubt("no_name"), analysis, index
        )
    first = pick(analysis, number or 0)
    if threshold == 0 and number is None:
        first = min(
            readings, key=lambda reading: (not reading.has_answer, reading.outcome.is_empty)
        )
    alternatives = [
        Alternative(
            place,
            round(other.confidence, 4),
            other.outline.subject,
            other.outline.path,
            other.words,
            () if other.outcome.is_empty else tuple(other.outcome.answers(_ALTERNATIVE_ANSWERS)),
        )
        for place, other in enumerate(readings)
        if other is not first
    ]
    result = replace(described(text, first), alternatives=alternatives)
    is_trusted = number is not None or result.confidence >= threshold
    if first.doubt and (not is_trusted or (first.names_unknown and first.outcome.is_empty)):
        return _declined(result, first.doubt, analysis, index)
    if not is_trusted:
        return _declined(result, analysis.worry or Doubt("low_confidence"), analysis, index)
    return concluded(result, first, index)


def described(question: str, reading: Reading) -> Result:
    """A result that says how the question was read, and does not yet answer it."""
    outline = reading.outline
    return Result(
        question,
        "unsure",
        round(reading.confidence, 4),
        subject=outline.subject,
        path=list(outline.path),
        constraints=list(outline.constraints),
        operation=outline.operation,
        query=reading.words,
        tree=to_json(reading.query),
        assumptions=list(reading.assumptions),
    )


def concluded(result: Result, reading: Reading, index: Index) -> Result:
    """The answer of a reading that is trusted, or that there is none."""
    outcome = reading.outcome
    if outcome.is_empty:
        lacking = replace(result, status="no_relation", suggestions=_held(result, index))
        if outcome.is_unrecorded():
            return replace(lacking, reason="not_recorded", message=f"Not recorded: {result.query}.")
        return replace(lacking, reason="no_match", message=f"Nothing matches: {result.query}.")
    facts, answers = outcome.facts(), outcome.answers(MAX_ANSWERS)
    if reading.outline.is_chain:  # one that leads back to its start is least news
        answers = sorted(answers, key=lambda answer: answer.label == reading.outline.subject.label)
    return replace(
        result,
        status="answered",
        answers=answers,
        total=outcome.total(),
        facts=facts.triples,
        labels=facts.labels,
        **outcome.table()._asdict(),
    )


def _declined(result: Result, doubt: Doubt, analysis: Analysis, index: Index) -> Result:
    question, result = analysis.linked.question, replace(result, reason=doubt.reason)
    words = question.typed(doubt.span) if doubt.span else ""
    match doubt.reason:
        case "no_name":
            message = "The question names nothing that is in the KB."
            return replace(result, status="no_entity", message=message)
        case "unknown_name" if doubt.span:
            near = near_names(question.words[slice(*doubt.span)], index)
            message = f'"{words}" is not a name in the KB.'
            return replace(result, status="no_entity", message=message, suggestions=near)
        case "no_such_relation":
            about = (
                f" about {result.subject.label}"
                if result.subject and result.subject.is_entity
                else ""
            )
            kind = f'for "{words}"' if words else "of that kind"
            message, held = f"The KB holds nothing {kind}{about}.", _held(result, index)
            return replace(result, status="no_relation", message=message, suggestions=held)
        case "ambiguous":
            rivals = [r for r in analysis.readings if r.doubt == doubt]
            message = f'More than one thing in the KB fits "{words}" equally well.'
            return replace(
                result,
                message=message,
                suggestions=[_rival(r, doubt, analysis, index) for r in rivals],
            )
        case "not_comparable":
            return replace(result, message=doubt.detail)
        case "unexplained":
            message = f'No reading of the question accounts for "{words}".' if words else _UNCLEAR
            return replace(result, message=message)
    message = f"The best reading is too uncertain: {result.query}."
    return replace(result, message=message, suggestions=_held(result, index))


def _held(result: Result, index: Index) -> list[str]:
    is_named = result.subject is not None and result.subject.span != (0, 0)
    node = index.find(result.subject.id) if result.subject and is_named else None
    return held_relations(NO_NODES if node is None else np.array([node]), index)


def _rival(reading: Reading, doubt: Doubt, analysis: Analysis, index: Index) -> str:
    start, end = analysis.linked.question.characters(doubt.span or (0, 0))
    for named in tree.every_node(reading.query):
        if isinstance(named, tree.Things) and overlap(named.span or (-1, -1), (start, end)):
            asked = {step.relation for step in reading.outline.path}
            node = index.find(named.ids[0])
            return named.label if node is None else told_apart(node, asked, index)
    return reading.words
