"""How likely a reading is to be right: a logistic model."""

import math
from collections.abc import Sequence

from kbqa.answering.accounting import account_for
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Reading
from kbqa.english.lexicon import word_set
from kbqa.linking.mentions import Mention

_PARAPHRASE = 0.45  # a word this near a header's meaning is a way of saying it
_PREPOSITIONS = word_set("with on in from by at for under")
_COPIED = word_set(
    "partial slips corrected_real_word only_common_words further_steps whole_type "
    "other_header_words odd_target verdict_no no_match long_filters unasked_column "
    "wrong_kind wrong_scale own_answer unnamed_whole untagged_part bare_equality "
    "suits_question_word value_nearness unnamed_answer half_said_headers"
)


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
    # "What colour is her car" says the header `car`, and asks for something else.
    head = question.is_content.index(True) if left else -1
    asks_other = head in left and not is_list and best.features["header_words"] > 0
    asks_other &= question.words[0] in ("what", "whats", "which")
    return {name: best.features.get(name, 0.0) for name in _COPIED} | {
        "other_head": strangeness[head] if asks_other else 0.0,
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
