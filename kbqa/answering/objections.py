"""Causes for declining that no score outweighs."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from kbqa.answering.accounting import account_for
from kbqa.answering.confidence import same_answer
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Anchor, Reading
from kbqa.english.lexicon import singulars
from kbqa.linking.patterns import Span
from kbqa.result import Reason

_TYPES_COMPARED = 20
_CLEARLY_NEARER = 0.05
_OTHER_SCALE, _DOUBTED = 0.9, -3.0
_BETTER_KNOWN = math.log(1.15)
_SURELY_A_NAME = 3.0  # the tagger's logit


class Objection(NamedTuple):
    reason: Reason
    span: Span | None = None
    detail: str = ""


def objection(readings: Sequence[Reading], search: Proposer) -> Objection | None:
    best, question, layout = readings[0], search.question, search.layout
    account = account_for(best, question, search.cues, layout)
    for anchor in best.anchors:
        if span := _longer_name(anchor, account.left, search):
            return Objection("unknown_name", span)
        if (
            anchor.features.get("corrected_real_word")
            and not layout.index.is_freebase
            and anchor.features["tagged"] > 0
        ):
            return Objection("unknown_name", anchor.span)  # "Adam" is a name, not a slip for "Ada"
    parts = [
        a.mention.span
        for a in best.anchors
        if a.kind == "entity" and a.mention and a.mention.fit == "partial"
    ]
    for one, other in permutations(parts, 2):
        if one[1] == other[0]:  # one person's first name, and another's last
            return Objection("unknown_name", (one[0], other[1]))
    compared = [layout.index.relations[a.relation] for a in best.anchors if a.relation >= 0]
    if best.operation in ("sum", "average"):
        compared.append(layout.index.relations[best.steps[-1].relation])
    problems = [
        f"{relation.label}: {relation.problem}" for relation in compared if relation.problem
    ]
    problems += [
        c.quantity.problem
        for c in search.cues.comparisons
        if c.quantity.problem and c.span[1] - 1 in account.ignored
    ]
    if problems:
        return Objection("not_comparable", detail=problems[0])
    if not (any(question.is_content) or best.anchor.explains or search.cues.operations):
        return Objection("no_name")  # else a greeting would list a whole type
    if span := _unknown_member(best, account.left, search):
        return Objection("unknown_name", span)
    if account.ignored and not best.taught:
        position = min(account.ignored)
        return Objection(
            "unexplained", (position - (question.words[position] == "t"), position + 1)
        )
    if search.cues.has_unequal_sign:
        return Objection("unexplained", (0, len(question.words)))
    if not best.taught and (
        span := _grouping(best, search) or _dropped_conjunct(best, account.left, search)
    ):
        return Objection("unexplained", span)
    if best.features.get("wrong_scale", 0) > _OTHER_SCALE and best.path_score.relation < _DOUBTED:
        return Objection("no_such_relation")  # "the tallest", where no column is a height
    if rivals(readings, search):
        return Objection("ambiguous", best.anchor.span)
    return None


def _unknown_member(best: Reading, left: list[int], search: Proposer) -> Span | None:
    """ "What is a spoon used for" does not ask about every tool in a table that has no spoon."""
    if best.anchor.kind != "type" or best.anchor.explains or best.filters or best.taught:
        return None
    question = search.question
    for i in left:
        is_one = i > 0 and question.words[i - 1] in ("a", "an") and best.operation == "list"
        if is_one and question.tags[i] > _SURELY_A_NAME:
            return i, i + 1
    return None


def _grouping(best: Reading, search: Proposer) -> Span | None:
    """ "The most books" counts rows, where "the most pages" compares a column."""
    question, layout = search.question, search.layout
    for anchor in best.anchors:
        if anchor.kind != "extreme" or anchor.span is None:
            continue
        start = anchor.span[0]
        word, counted = [*question.words[start : start + 2], ""][:2]
        if word in ("most", "fewest", "least") and singulars(counted):
            header = layout.views(anchor.relation, False, -1).name
            if question.stems[start + 1] in layout.header_stems[anchor.relation]:
                return None
            nearness = search.paraphrases.nearness
            if (
                nearness([counted], [t.lower() for t in layout.index.types[:_TYPES_COMPARED]])
                > nearness([counted], [header]) + _CLEARLY_NEARER
            ):
                return start, start + 2
    return None


def _dropped_conjunct(best: Reading, left: list[int], search: Proposer) -> Span | None:
    """The half of "Ada and Grace", or of "salary and city", that the reading leaves out."""
    question, layout = search.question, search.layout
    for i in left:
        is_known = question.stems[i] in layout.stems or (
            question.tags[i] > 0 and question.words[i] in layout.index.names.words
        )
        if (
            is_known
            and "and" in question.words[max(0, i - 1) : i + 2]
            and not layout.index.is_freebase
        ):
            return i, i + 1
    return None


def rivals(readings: Sequence[Reading], search: Proposer) -> list[Reading]:
    """Readings that differ from the first only in a name that fits two things equally."""
    best = readings[0]
    return [
        other
        for other in readings[1:]
        if (other.steps, len(other.filters)) == (best.steps, len(best.filters))
        and other.features["no_match"] <= best.features["no_match"]
        and not same_answer(other, best)
        and any(
            _fit_equally(a, b, search) for a, b in zip(best.anchors, other.anchors, strict=True)
        )
    ]


def _fit_equally(one: Anchor, other: Anchor, search: Proposer) -> bool:
    if (
        not (one.mention and other.mention)
        or one.span != other.span
        or one.nodes[0] == other.nodes[0]
    ):
        return False
    if one.kind != other.kind or any(
        one.features.get(name) != other.features.get(name)
        for name in ("partial", "slips", "inflected", "alias")
    ):
        return False
    # In a graph of the world, "Paris" is the better-known one. Rows of a table are peers.
    is_peer = search.layout.is_tabular or one.mention.fit != "exact"
    is_peer &= not search.layout.index.is_freebase
    return is_peer or one.features["prominence"] - other.features["prominence"] < _BETTER_KNOWN


def _longer_name(anchor: Anchor, left: list[int], search: Proposer) -> Span | None:
    """ "Ada" is not Ada Okafor where the question says "Ada Smith"."""
    if anchor.mention is None:
        return None
    question, layout = search.question, search.layout
    start, end = span = anchor.mention.span
    is_part = anchor.mention.fit == "partial"

    def continues(position: int, neighbour: int) -> bool:
        if position not in left or question.stems[position] in layout.stems:
            return False
        first, second = sorted(
            (question.places[position], question.places[neighbour]), key=lambda w: w.start
        )
        if question.text[first.end : second.start].strip(" -"):
            return False
        tag = question.tags[position]
        word = question.words[position]
        if question.capitalised[position]:
            return is_part or (tag > _SURELY_A_NAME and not layout.index.is_freebase)
        if (question.capitalised[neighbour] and position) or not is_part:
            return False
        return tag > 0 or (tag > -2 and word in layout.index.names.words)

    while continues(start - 1, start):
        start -= 1
    while continues(end, end - 1):
        end += 1
    return (start, end) if (start, end) != span else None
