"""From ranked readings to a result: an answer, or a decline that says why."""

from dataclasses import replace

from kbqa.answering.accounting import account_for
from kbqa.answering.confidence import evidence, same_answer, shares, sigmoid
from kbqa.answering.describing import (
    answers_of,
    constraints_of,
    facts_of,
    path_of,
    query_of,
    subject_of,
)
from kbqa.answering.layout import sample
from kbqa.answering.objections import Objection, objection, rivals
from kbqa.answering.pipeline import Analysis, Pipeline
from kbqa.answering.reading import Reading
from kbqa.answering.suggesting import held_relations, near_names
from kbqa.errors import KBQAError
from kbqa.linking.linker import weighted
from kbqa.linking.patterns import Span
from kbqa.result import Alternative, Result

DEFAULT_MIN_CONFIDENCE = 0.5
_MOST_ALTERNATIVES = 4
_ALTERNATIVE_ANSWERS = 3
_CEILINGS = {"ambiguous": 0.45}  # of the confidence, under an objection
_OBJECTED_CEILING = 0.05
_NO_RELATION_LOGIT = -1.0


def offered(analysis: Analysis) -> list[Reading]:
    """The best reading, then its rivals, then those with other answers."""
    if not analysis.readings:
        return []
    kept = [analysis.readings[0], *rivals(analysis.readings, analysis.search)]
    for reading in analysis.readings[1:]:
        if len(kept) > _MOST_ALTERNATIVES:
            break
        if not reading.outcome.is_empty and not any(same_answer(reading, k) for k in kept):
            kept.append(reading)
    return kept[: _MOST_ALTERNATIVES + 1]


def pick(analysis: Analysis, number: int) -> Reading:
    readings = offered(analysis)
    if not 0 <= number < len(readings):
        raise KBQAError(f"The question has no reading {number}. Take a number from `alternatives`.")
    return readings[number]


def decide(
    analysis: Analysis, pipeline: Pipeline, threshold: float, number: int | None = None
) -> Result:
    """With `number`, that reading is answered whatever its confidence."""
    search, index, readings = analysis.search, pipeline.index, analysis.readings
    question = search.question
    if not readings and number is None:
        return _no_entity(Result(question.text, "no_entity"), analysis, None)
    first = pick(analysis, number) if number is not None else readings[0]

    objected = objection(readings, search)
    features = evidence(readings, analysis.mentions, search)
    top = 0.99 if readings[0].taught else sigmoid(weighted(features, pipeline.confidence_weights))
    if objected is not None:
        top = min(top, _CEILINGS.get(objected.reason, _OBJECTED_CEILING))
    share = dict(zip(readings, shares(readings), strict=True))

    def confidence(reading: Reading) -> float:
        return round(top * share[reading] / share[readings[0]], 4)

    if threshold == 0 and number is None:
        first = next((reading for reading in readings if not reading.outcome.is_empty), first)
    result = Result(
        question.text,
        "answered",
        confidence(first),
        subject=subject_of(first.anchor, question, index),
        path=path_of(first.steps, index),
        constraints=constraints_of(first, question, index),
        operation=first.operation if first.outcome.label is not None else "list",
        query=query_of(first, index),
        alternatives=[
            Alternative(
                position,
                confidence(reading),
                subject_of(reading.anchor, question, index),
                tuple(path_of(reading.steps, index)),
                query_of(reading, index),
                tuple(answers_of(reading, index, _ALTERNATIVE_ANSWERS)[0]),
            )
            for position, reading in enumerate(offered(analysis))
            if reading is not first
        ],
    )
    is_trusted = number is not None or result.confidence >= threshold
    if first.outcome.is_empty or not is_trusted:
        return _declined(result, first, analysis, objected, is_trusted)
    answers, total = answers_of(first, index)
    facts, labels = facts_of(first, index)
    return replace(result, answers=answers, total=total, facts=facts, labels=labels)


def _declined(
    result: Result, best: Reading, analysis: Analysis, objected: Objection | None, is_trusted: bool
) -> Result:
    search = analysis.search
    question, index = search.question, search.layout.index
    reason, span, detail = objected if objected and not is_trusted else (None, None, "")
    held = held_relations(sample(best.anchor.nodes), index) if best.anchor.mention else []
    unsure = replace(result, status="unsure", reason=reason or "low_confidence")
    if reason in ("unknown_name", "no_name"):
        return _no_entity(result, analysis, span)
    if reason == "not_comparable":
        return replace(unsure, message=detail)
    left = account_for(best, question, search.cues, search.layout).left
    is_named = any(a.mention and a.mention.score > 0 for a in best.anchors)
    strangers = [i for i in left if question.tags[i] > 0]
    if (
        not is_trusted
        and not is_named
        and not (reason == "unexplained" and span and span[0] not in strangers)
        and (strangers or best.path_score.relation < 0)
        and not any(a.relation >= 0 for a in best.anchors)
    ):
        return _no_entity(result, analysis, None)
    if reason == "ambiguous" and span and best.path_score.relation > _NO_RELATION_LOGIT:
        return replace(
            unsure,
            message=f'More than one thing in the KB fits "{question.typed(span)}" equally well.',
            suggestions=[
                _told_apart(r, analysis) for r in (best, *rivals(analysis.readings, search))
            ][:5],
        )
    if reason == "unexplained" and span:
        return replace(
            unsure, message=f'No reading of the question accounts for "{question.typed(span)}".'
        )
    if (
        any(question.capitalised[i] for i in strangers)
        and not is_trusted
        and not best.anchor.mention
    ):
        return _no_entity(result, analysis, _run_from(strangers))
    assert result.subject is not None
    lacking = replace(result, status="no_relation", suggestions=held)
    if best.path_score.relation < _NO_RELATION_LOGIT and not is_trusted:
        about = f" about {result.subject.label}" if best.anchor.mention else ""
        message = f"The KB holds nothing of that kind{about}."
        return replace(lacking, reason="no_such_relation", message=message)
    if best.outcome.unrecorded:
        return replace(lacking, reason="not_recorded", message=f"Not recorded: {result.query}.")
    if best.outcome.is_empty:
        return replace(lacking, reason="no_match", message=f"Nothing matches: {result.query}.")
    if strangers:
        words = question.typed(_run_from(strangers))
        return replace(
            unsure,
            reason="unexplained",
            message=f'No reading of the question accounts for "{words}".',
        )
    return replace(
        unsure, message=f"The best reading is too uncertain: {result.query}.", suggestions=held
    )


def _no_entity(result: Result, analysis: Analysis, span: Span | None) -> Result:
    question = analysis.search.question
    tagged = [i for i, tag in enumerate(question.tags) if tag > 0 and question.is_content[i]]
    span = span or (_run_from(tagged) if tagged else None)
    if span is None:
        return replace(
            result,
            status="no_entity",
            reason="no_name",
            message="The question names nothing that is in the KB.",
        )
    return replace(
        result,
        status="no_entity",
        reason="unknown_name",
        message=f'"{question.typed(span)}" is not a name in the KB.',
        suggestions=near_names(question.words[slice(*span)], analysis.search.layout.index),
    )


def _run_from(positions: list[int]) -> Span:
    end = positions[0]
    while end in positions:
        end += 1
    return positions[0], end


def _told_apart(reading: Reading, analysis: Analysis) -> str:
    """A subject's label with a few of its facts, since namesakes share the label."""
    index, node = analysis.search.layout.index, reading.anchor.nodes[:1]
    if reading.anchor.mention is None:
        return query_of(reading, index)
    label = index.label(node[0])
    asked = {step.relation for step in reading.steps}
    relations = [r for r in index.relations_of(node) if r not in asked][:6]
    ends = [int(index.follow(node, relation)[0]) for relation in relations]
    details = [
        index.label(end)
        for end in ends
        if index.has_label(end)
        and index.label(end) not in label
        and index.label(end).lower() != index.type_label(node[0]).lower()
    ]
    return f"{label} ({', '.join(details[:3])})" if details else label
