"""How likely a reading is to be right: a logistic model, under a few firm limits."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from kbqa.answering.accounting import account_for
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Anchor, Reading
from kbqa.answering.result import Reason
from kbqa.linking.lexicon import word_set
from kbqa.linking.mentions import Mention
from kbqa.linking.patterns import Span

_PARAPHRASE = 0.45  # a word this near a header's meaning is a way of saying it
_PREPOSITIONS = word_set("with on in from by at for under")
_COPIED = word_set(
    "partial slips corrected_real_word only_common_words further_steps whole_type "
    "other_header_words odd_target verdict_no no_match long_filters unasked_column "
    "wrong_kind own_answer unnamed_whole untagged_part bare_equality "
    "suits_question_word value_nearness unnamed_answer half_said_headers"
)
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
    readings: Sequence[Reading], mentions: Sequence[Mention], search: Proposer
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
    strangeness = dict.fromkeys(left, 0.0)
    if not layout.index.is_freebase:
        known = {*search.paraphrases.headers(best), *(view for s in best.views for view in s[:3])}
        for i in left:
            strangeness[i] = max(
                0.0, 1 - search.paraphrases.nearness([question.words[i]], known) / _PARAPHRASE
            )
    # Where a list is asked for, a word before its noun or after a preposition narrows it.
    nouns = {i for words in search.named_types.values() for i in words}
    nouns |= {a.span[0] for a in best.anchors if a.kind == "value" and a.span}
    in_headers = {i for i, word in enumerate(question.stems) if word in layout.stems} - set(left)
    in_headers -= {i for anchor in best.anchors for i in anchor.explains}
    is_list = not best.steps or any(step.inverse for step in best.steps)
    narrowing = [
        i
        for i in left
        if is_list
        and (i + 1 in nouns or _PREPOSITIONS.intersection(question.words[max(0, i - 2) : i]))
    ]
    return {name: best.features.get(name, 0.0) for name in _COPIED} | {
        "bias": 1.0,
        "relation": min(best.path_score.relation, 5.0),
        "unsupported_relation": min(best.path_score.relation, 0.0)
        * (not best.features["header_words"]),
        "weak_filter": min([0.0, *filter_scores]),
        "agreement": math.log(agreeing / (1 - agreeing)),
        "header_said": float(best.features["header_words"] > 0),
        "all_explained": float(not left),
        "link": min([3.0, *(a.mention.score for a in best.anchors if a.mention)]),
        "unused_mention": min(1.0, max(unused, default=0.0)),
        "unused_name": max((sigmoid(question.tags[i]) for i in left), default=0.0),
        "unused_capital": float(any(question.capitalised[i] for i in left)),
        "strange_words": sum(strangeness.values()),
        "modified_header": float(any(i + 1 in in_headers and i + 1 not in nouns for i in left)),
        "surplus_phrases": min(2, _surplus_phrases(best, left, search)) if is_list else 0,
        "narrowing_words": max((0.4 + strangeness[i] for i in narrowing), default=0.0),
        "unsaid_column": float(bool(left) and not is_list)
        * max(0.0, 0.6 - best.features.get("asked_column", 0.6))
        * (len(best.views) == 1),
    }


def _surplus_phrases(best: Reading, left: list[int], search: Proposer) -> int:
    """Runs of unexplained words, beyond one for each header and noun that could be paraphrased."""
    question, layout = search.question, search.layout
    said = set(question.stems)
    unsaid = sum(said.isdisjoint(layout.header_stems.get(s.relation, said)) for s in best.all_steps)
    # "Bronze sculptures" needs no verb for its column.
    attributive = sum(
        a.mention is not None
        and a.mention.span[1] < len(question.words)
        and question.is_content[a.mention.span[1]]
        for a in best.anchors
    )
    allowed = max(0, unsaid - attributive) + (not best.named_types)
    return max(0, sum(i - 1 not in left for i in left) - allowed)


def objection(readings: Sequence[Reading], search: Proposer) -> Objection | None:
    best, question, layout = readings[0], search.question, search.layout
    account = account_for(best, question, search.cues, layout)
    for anchor in best.anchors:
        if span := _longer_name(anchor, account.left, search):
            return Objection("unknown_name", span)
    parts = [
        a.mention.span
        for a in best.anchors
        if a.kind == "entity" and a.mention and a.mention.fit == "partial"
    ]
    for one, other in permutations(parts, 2):
        if one[1] == other[0]:  # one person's first name, and another's last
            return Objection("unknown_name", (one[0], other[1]))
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
            return is_part or (tag > 3 and not layout.index.is_freebase)
        if question.capitalised[neighbour] or not is_part:
            return False
        return tag > 0 or (tag > -2 and word in layout.index.names.words)

    while continues(start - 1, start):
        start -= 1
    while continues(end, end - 1):
        end += 1
    return (start, end) if (start, end) != span else None
