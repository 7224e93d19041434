"""Ranking readings by a weighted sum of their features, and running the best."""

from collections.abc import Mapping

from kbqa.answering.accounting import account_for
from kbqa.answering.execution import execute
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Reading
from kbqa.kb.index import Index
from kbqa.linking.linker import weighted
from kbqa.text import name_key

RUN_AT_MOST = 12
_RUN_GAP = 14.0
_UNRELATED = 0.25  # the cosine of words that have nothing in common
_STRONG = 4.0  # beyond this logit, a filter is simply right


def ranked(
    readings: list[Reading],
    search: Proposer,
    weights: Mapping[str, float],
    limit: int = RUN_AT_MOST,
) -> list[Reading]:
    """The best readings, best first, each with its outcome."""
    for reading in readings:
        reading.features = _features(reading, search)
        reading.score = weighted(reading.features, weights)
    readings = sorted(readings, key=lambda reading: -reading.score)
    layout, index = search.layout, search.layout.index
    run: list[Reading] = []
    for reading in readings:
        has_answer = any(not other.outcome.is_empty for other in run)
        far_behind = (
            len(run) > 3 and limit == RUN_AT_MOST and reading.score < run[0].score - _RUN_GAP
        )
        if len(run) >= (limit if has_answer else 3 * limit) or (far_behind and has_answer):
            break
        reading.outcome = outcome = execute(index, reading)
        nothing = not len(outcome.levels[-1]) and not outcome.unrecorded
        after = {
            "unrecorded": float(outcome.unrecorded),
            "no_match": float(nothing and reading.operation != "verify"),
            "own_answer": float(_answers_itself(reading, index)),
            "unnamed_answer": float(
                reading.operation == "list" and layout.is_unnamed(outcome.levels[-1])
            ),
            "unnamed_between": sum(map(layout.is_unnamed, outcome.levels[1:-1])),
            "verdict_no": float(outcome.label == "no" and reading.operation == "verify"),
        }
        reading.features |= after
        reading.score += weighted(after, weights)
        run.append(reading)
    return sorted(run, key=lambda reading: -reading.score)


def _features(reading: Reading, search: Proposer) -> dict[str, float]:
    question, layout = search.question, search.layout
    account = account_for(reading, question, search.cues, layout)
    if not reading.taught:
        reading.operation = account.operation
    features: dict[str, float] = {}
    for anchor in reading.anchors:
        for name, value in anchor.features.items():
            features[name] = features.get(name, 0.0) + value
    filter_scores = [min(f.score, _STRONG) for f in reading.filters if f.score is not None]
    targets = [f for f in reading.filters if not f.steps]
    last = reading.steps[-1] if reading.steps else None
    if not layout.index.is_freebase:
        features |= _wording_features(reading, account.left, search)
    return features | {
        "relation": reading.path_score.relation,
        "type_match": reading.path_score.type_match,
        "filter_relation": sum(filter_scores),
        "filters": len(filter_scores),
        "long_filters": sum(len(f.steps) > 1 for f in reading.filters),
        "forward_filters": sum(bool(f.steps) and not f.steps[-1].inverse for f in reading.filters),
        "targets": len(targets),
        "odd_target": sum(
            last is not None
            and f.anchor.mention is not None
            and last.relation not in layout.index.relations_of(f.anchor.nodes, not last.inverse)
            for f in targets
        ),
        "further_steps": max(0, len(reading.steps) - 1),
        "header_words": account.header_words,
        "other_header_words": sum(
            map(layout.words.weight, {question.stems[i] for i in account.left})
        ),
        "ignored": len(account.ignored),
        "counts_values": float(
            account.operation == "count"
            and last is not None
            and not last.inverse
            and layout.index.relations[last.relation].kind != "link"
        ),
        "taught": float(reading.taught),
    }


def _wording_features(reading: Reading, left: list[int], search: Proposer) -> dict[str, float]:
    """Whether the words that no anchor explains paraphrase the reading's headers."""
    question, paraphrases = search.question, search.paraphrases
    headers = paraphrases.headers(reading)
    anchored = {
        position for anchor in reading.anchors if anchor.mention for position in anchor.explains
    }
    free = [
        word
        for i, word in enumerate(question.words)
        if question.is_content[i] and i not in anchored
    ]
    last = reading.steps[-1] if reading.steps else None
    ends_forwards = last is not None and not last.inverse
    asked = paraphrases.nearness(free, [reading.views[-1].name]) if ends_forwards else 0.0
    # "Books over 400 pages" asks for the books, and not for their pages again.
    firsts = [(reading.anchor, reading.steps[:-1]), *((f.anchor, f.steps) for f in reading.filters)]
    echoed = [
        anchor.kind
        for anchor, steps in firsts
        if last and ends_forwards and len(steps) == 1 and steps[0][:2] == (last.relation, True)
    ]
    said = set(question.stems)
    header_stems = [search.layout.header_stems[step.relation] for step in reading.steps]
    is_text = last is not None and search.layout.index.relations[last.relation].kind in (
        "text",
        "link",
    )
    unsaid = [question.words[i] for i in left]
    suits = value_nearness = 0.0
    if last is not None and (is_text or last.inverse):
        suits = paraphrases.suits(question.words[0], last.relation, last.inverse)
        value_nearness = paraphrases.value_nearness(unsaid, last.relation, last.inverse)
    is_chain = len(reading.views) > 1
    return {
        "half_said_headers": sum(bool(h & said) and not h <= said for h in header_stems),
        "echo": float(any(kind != "extreme" for kind in echoed) and reading.operation == "list"),
        "extreme_echo": float("extreme" in echoed),
        "unnamed_whole": float(
            reading.anchor.kind == "type"
            and not reading.anchor.explains
            and not any(h & said for h in header_stems)
        ),
        "wrong_kind": float(_is_wrong_kind(reading, search)),
        "suits_question_word": suits,
        "value_nearness": max(0.0, value_nearness - _UNRELATED),
        "word_order": _word_order(reading, search),
        "wrong_type": float(_misses_named_type(reading, search)),
        "paraphrase": sum(
            max(0.0, paraphrases.nearness([question.words[i]], headers) - _UNRELATED) for i in left
        ),
        "asked_column": asked * (not is_chain),
        "unasked_column": max(0.0, 0.6 - asked) * (is_chain and ends_forwards),
    }


def _is_wrong_kind(reading: Reading, search: Proposer) -> bool:
    """ "When" wants no place, and "who" no number."""
    wanted, layout = search.cues.wanted, search.layout
    if not wanted or reading.operation != "list":
        return False
    last = reading.steps[-1] if reading.steps else None
    if last is None or last.inverse or layout.index.relations[last.relation].kind == "link":
        return wanted != "thing"
    kind = layout.index.relations[last.relation].kind
    if kind == "text":
        return wanted != "thing" and not layout.holds_times_or_amounts(last.relation)
    return kind == "flag" or wanted == "thing"


def _answers_itself(reading: Reading, index: Index) -> bool:
    ends, anchor = reading.outcome.levels[-1], reading.anchor
    if index.is_freebase or anchor.mention is None or len(ends) != 1 or reading.operation != "list":
        return False
    return name_key(index.label(ends[0])) == anchor.mention.name


def _word_order(reading: Reading, search: Proposer) -> int:
    """In "the parent of Bob", Bob is the object of a relation called `parent of`."""
    mention = reading.anchor.mention
    if mention is None or not reading.steps:
        return 0
    header, words = reading.views[0].name.split(), search.question.words
    start, end = mention.span
    if len(header) < 2 or header[-1] not in ("of", "by", "to"):
        return 0
    is_object = words[max(0, start - 2) : start] == header[-2:]
    is_object |= header[-1] == "of" and words[end : end + 2] == ["s", header[-2]]
    return (1 if reading.steps[0].inverse else -1) * is_object


def _misses_named_type(reading: Reading, search: Proposer) -> bool:
    """ "Countries in Europe" are not all the things whose continent is Europe."""
    missed = search.named_types.keys() - reading.named_types
    return bool(missed) and any(
        step.inverse
        and step.end_type < 0
        and missed.intersection(search.layout.subject_types(step.relation))
        for step in reading.steps
    )
