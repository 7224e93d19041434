"""Anchors other than names: whole types, extremes, comparisons and flags."""

from collections.abc import Iterator

import numpy as np

from kbqa.answering.layout import Layout
from kbqa.answering.reading import Anchor
from kbqa.english.quantities import Quantity
from kbqa.linking.cues import Comparison, Cues
from kbqa.linking.degrees import WEAK_SUPERLATIVES, measured_by, points_up
from kbqa.linking.question import Question
from kbqa.store.schema import Relation

_FEW_TYPES = 12
_MOST_CUES = 4
_WORDING = {">": "over", ">=": "at least", "<": "under", "<=": "at most", "=": "equal to"}
_DATE_WORDING = {">": "after", ">=": "in or after", "<": "before", "<=": "in or before", "=": "in"}
_YEAR_SECONDS = 365.2425 * 86400


def type_anchors(layout: Layout, named: dict[int, list[int]]) -> list[Anchor]:
    index = layout.index
    few = len(layout.type_stems) <= _FEW_TYPES
    return [
        Anchor(
            "type",
            None,
            index.members(t),
            frozenset(named.get(t, ())),
            {"whole_type": 1.0},
            wording=index.types[t],
        )
        for t in (range(len(layout.type_stems)) if few else named)
    ]


def extreme_anchors(layout: Layout, question: Question, cues: Cues) -> Iterator[Anchor]:
    for position in cues.superlatives[:_MOST_CUES]:
        yield from extremes_at(position, layout, question)


def extremes_at(position: int, layout: Layout, question: Question) -> Iterator[Anchor]:
    word, following = [*question.words[position : position + 2], ""][:2]
    explains = frozenset(range(position, position + 1 + following.startswith("recent")))
    features = {
        "extreme": 1.0,
        "weak_extreme": float(word in WEAK_SUPERLATIVES),
        "extreme_in_header": float(question.stems[position] in layout.stems),
    }
    for number in layout.ordered:
        relation = layout.index.relations[number]
        up = points_up(word, following, relation)
        wording = ("lowest", "highest", "earliest", "latest")[up + 2 * (relation.kind != "number")]
        values = layout.index.measures(number)[0]
        yield Anchor(
            "extreme",
            (position, position),
            values,
            explains,
            features,
            None,
            number,
            wording,
            up,
            measured_by(word, following),
        )


def flag_anchors(layout: Layout, question: Question) -> Iterator[Anchor]:
    """ "remote staff" are those whose `remote` is yes."""
    for number in layout.flags:
        header = layout.header_stems[number]
        said = frozenset(i for i, word in enumerate(question.stems) if word in header)
        # Half is not enough: "safe for cats" does not ask for `toxic to cats`.
        if 2 * len(said) > len(header):
            values, numbers = layout.index.measures(number)
            span = (min(said), min(said) + 1)
            yield Anchor(
                "flag", span, values[numbers == 1], said, {"flag": 1.0}, None, number, "yes"
            )


def comparison_anchors(layout: Layout, question: Question, cues: Cues) -> Iterator[Anchor]:
    for comparison in cues.comparisons[:_MOST_CUES]:
        explains = frozenset([*range(*comparison.span), *comparison.cue])
        beside = question.stems[max(0, min(explains) - 1) : max(explains) + 2]
        for number in layout.ordered:
            relation = layout.index.relations[number]
            values, numbers = layout.index.measures(number)
            sign = _sign(comparison, relation)
            kept = _satisfying(numbers, sign, comparison, relation.kind)
            if kept is None:
                continue
            typed = question.typed(comparison.span)
            wordings = _WORDING if relation.kind == "number" else _DATE_WORDING
            features = {
                "comparison": 1.0,
                "beside_header": float(not layout.header_stems[number].isdisjoint(beside)),
                "bare_equality": float(
                    sign == "="
                    and relation.kind == "number"
                    and layout.header_stems[number].isdisjoint(question.stems)
                ),
                "nothing_equal": float(sign == "=" and not kept.any()),
                "out_of_range": float(sign != "=" and (kept.all() or not kept.any())),
            }
            wording = f"{wordings.get(sign, sign)} {typed}"
            yield Anchor(
                "comparison",
                comparison.span,
                values[kept],
                explains,
                features,
                None,
                number,
                wording,
                scale=measured_by(*comparison.degree),
            )


def _sign(comparison: Comparison, relation: Relation) -> str:
    if comparison.sign not in ("than", "or"):
        return comparison.sign
    return "<>"[points_up(*comparison.degree, relation)] + "=" * (comparison.sign == "or")


def _satisfying(
    numbers: np.ndarray, sign: str, comparison: Comparison, kind: str
) -> np.ndarray | None:
    lower = _interval(comparison.quantity, kind)
    upper = _interval(comparison.upper, kind) if comparison.upper else lower
    if lower is None or upper is None:
        return None
    first, last = min(lower[0], upper[0]), max(lower[1], upper[1])
    return {
        ">": numbers > last,
        ">=": numbers >= first,
        "<": numbers < first,
        "<=": numbers <= last,
    }.get(sign, (numbers >= first) & (numbers <= last))


def _interval(quantity: Quantity, kind: str) -> tuple[float, float] | None:
    """The first and last number that the quantity covers, in a column of this kind."""
    if kind == "number" or (kind == "year" and quantity.dates is None):
        number = quantity.number
        if number is None or (kind == "year" and abs(number) < 200):  # an age is not a year
            return None
        return number - abs(number) * 1e-12, number + abs(number) * 1e-12
    if quantity.dates is None:
        return None
    start, end = quantity.dates
    if kind == "date":
        return start, end - 1e-3
    if end - start < _YEAR_SECONDS - 2 * 86400:  # years cannot be compared with a month
        return None
    return 1970 + round(start / _YEAR_SECONDS), 1969 + round(end / _YEAR_SECONDS)
