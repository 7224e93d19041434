"""How likely a reading is to be right: a logistic model, under a few firm limits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.answering.accounting import account_for
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Anchor, Reading
from kbqa.answering.result import Reason
from kbqa.linking.lexicon import stem
from kbqa.linking.mentions import Mention
from kbqa.linking.patterns import Span
from kbqa.matching.matcher import Matcher

_PARAPHRASE = 0.45  # a word this near a header's meaning is a way of saying it
_BETTER_KNOWN = math.log(1.15)


class Objection(NamedTuple):
    """A cause for declining that no score outweighs."""

    reason: Reason
    span: Span | None = None
    detail: str = ""


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, logit)))


def same_answer(one: Reading, other: Reading) -> bool:
    if one.outcome.label is not None or other.outcome.label is not None:
        return one.outcome.label == other.outcome.label
    ends, other_ends = one.outcome.levels[-1], other.outcome.levels[-1]
    return len(ends) == len(other_ends) and bool((ends == other_ends).all())


def shares(readings: Sequence[Reading]) -> list[float]:
    weights = [math.exp(reading.score - readings[0].score) for reading in readings]
    return [weight / sum(weights) for weight in weights]


def evidence(
    readings: Sequence[Reading], mentions: Sequence[Mention], search: Proposer, matcher: Matcher
) -> dict[str, float]:
    """The features of the first reading's confidence."""
    best, question, layout = readings[0], search.question, search.layout
    left = account_for(best, question, search.cues, layout).left
    agreeing = sum(
        s
        for r, s in zip(readings, shares(readings), strict=True)
        if r is best or same_answer(r, best)
    )
    agreeing = min(max(agreeing, 0.02), 0.998)
    filter_scores = [f.score for f in best.filters if f.score is not None]
    unused = [
        mention.features.get("own_words", 0.0) * (1.0 if mention.fit != "partial" else 0.4)
        for mention in mentions
        if set(range(*mention.span)) & set(left)
        and all(i in left or not question.is_content[i] for i in range(*mention.span))
    ]
    strangeness = [0.0]
    if not layout.index.is_freebase:
        steps = [*best.views, *(layout.views(s.relation, s.inverse, -1) for s in best.all_steps)]
        known = np.array(
            [matcher.meaning(view) for view in {view for step in steps for view in step[:3]}]
        )
        nearness = [float((known @ matcher.meaning(question.words[i])).max()) for i in left]
        strangeness += [max(0.0, _PARAPHRASE - near) / _PARAPHRASE for near in nearness]
    copied = ("partial", "slips", "corrected_real_word", "only_common_words", "further_steps",
              "whole_type", "other_header_words", "odd_target", "verdict_no", "no_match")  # fmt: skip
    return {name: best.features.get(name, 0.0) for name in copied} | {
        "bias": 1.0,
        "relation": min(best.path_score.relation, 5.0),
        "weak_filter": min([0.0, *filter_scores]),
        "agreement": math.log(agreeing / (1 - agreeing)),
        "header_said": float(best.features["header_words"] > 0),
        "all_explained": float(not left),
        "link": min([3.0, *(a.mention.score for a in best.anchors if a.mention)]),
        "unused_mention": min(1.0, max(unused, default=0.0)),
        "unused_name": max((sigmoid(question.tags[i]) for i in left), default=0.0),
        "unused_capital": float(any(question.capitalised[i] for i in left)),
        "strange_words": sum(strangeness),
    }


def objection(readings: Sequence[Reading], search: Proposer) -> Objection | None:
    best, question, layout = readings[0], search.question, search.layout
    account = account_for(best, question, search.cues, layout)
    for anchor in best.anchors:
        if span := _longer_name(anchor, account.left, search):
            return Objection("unknown_name", span)
    compared = [layout.index.relations[a.relation] for a in best.anchors if a.relation >= 0]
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
    if account.ignored and not best.taught:
        position = min(account.ignored)
        return Objection(
            "unexplained", (position - (question.words[position] == "t"), position + 1)
        )
    if rivals(readings, search):
        return Objection("ambiguous", best.anchor.span)
    return None


def rivals(readings: Sequence[Reading], search: Proposer) -> list[Reading]:
    """Readings that differ from the first only in a name that fits two things equally."""
    best = readings[0]
    return [
        other
        for other in readings[1:]
        if (other.steps, len(other.filters)) == (best.steps, len(best.filters))
        and other.features["no_match"] <= best.features["no_match"]
        and not (best.filters and other.features["verdict_no"] > best.features["verdict_no"])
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
    if any(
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
        if position not in left or stem(question.words[position]) in layout.stems:
            return False
        first, second = sorted(
            (question.places[position], question.places[neighbour]), key=lambda w: w.start
        )
        if question.text[first.end : second.start].strip(" -"):
            return False
        tag = question.tags[position]
        if not is_part:
            return tag > 3 and not layout.index.is_freebase
        return (
            tag > 0
            or question.capitalised[position]
            or (tag > -2 and question.words[position] in layout.index.names.words)
        )

    while continues(start - 1, start):
        start -= 1
    while continues(end, end - 1):
        end += 1
    return (start, end) if (start, end) != span else None
