"""Figures for generated tails. All texts are compared in their folded spelling."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from kbqa.commonsense.bleu import text_bleu2
from kbqa.commonsense.prompts import NO_TAIL, Query

HITS_AT = 10

Tails = Mapping[Query, Sequence[str]]


def is_scored(references: Sequence[str]) -> bool:
    return 3 * references.count(NO_TAIL) <= len(references)


def bleu2(generated: Tails, references: Tails) -> float | None:
    """Each tail against all its query's references, averaged by relation and then over them."""
    scores = defaultdict[str, list[float]](list)
    for query, tails in generated.items():
        if is_scored(references[query]):
            own = [text_bleu2(tail, references[query]) for tail in tails]
            scores[query.relation] += own or [0.0]
    return _percent(map(fmean, scores.values()))


def hits(generated: Tails, references: Tails) -> float | None:
    """The share of distinct true tuples whose tail is among their query's first ten."""
    return _percent(
        tail in tails[:HITS_AT]
        for query, tails in generated.items()
        for tail in set(references[query]) - {NO_TAIL}
    )


def novelty(generated: Tails, training: Tails) -> dict[str, float | None]:
    """N/T sro, N/T o and N/U o."""
    known = {tail for tails in training.values() for tail in tails}
    tuples = [(query, tail) for query, tails in generated.items() for tail in tails]
    return {
        "new_tuples": _percent(tail not in training.get(query, ()) for query, tail in tuples),
        "new_tails": _percent(tail not in known for _, tail in tuples),
        "new_distinct_tails": _percent(tail not in known for tail in {t for _, t in tuples}),
    }


def _percent(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(100 * fmean(listed), 2) if listed else None
