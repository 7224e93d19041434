"""Ranking readings by a weighted sum of their features, and running the best."""

from collections.abc import Mapping

from kbqa.answering.accounting import account_for
from kbqa.answering.execution import execute
from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Reading
from kbqa.answering.wording import wording_features
from kbqa.english.words import name_key
from kbqa.linking.linker import weighted
from kbqa.store.index import Index

RUN_AT_MOST = 12
_RUN_GAP = 14.0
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
        features |= wording_features(reading, account.left, search)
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


def _answers_itself(reading: Reading, index: Index) -> bool:
    ends, anchor = reading.outcome.levels[-1], reading.anchor
    if index.is_freebase or anchor.mention is None or len(ends) != 1 or reading.operation != "list":
        return False
    return name_key(index.label(ends[0])) == anchor.mention.name
