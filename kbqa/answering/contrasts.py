"""Comparing named things: "which is older, Ada or Grace" and "who is older than Ada"."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.answering.anchors import extremes_at
from kbqa.answering.layout import Layout
from kbqa.answering.reading import Anchor
from kbqa.linking.cues import Cues
from kbqa.linking.degrees import measured_by, points_up, superlative_of
from kbqa.linking.mentions import Mention
from kbqa.linking.question import Question
from kbqa.store.arrays import distinct

_ARTICLES = ("the", "a", "an")
_FURTHEST_DEGREE = 5  # words before "than"


class Choice(NamedTuple):
    """An extreme over the things named. `words` ask for it as over a whole type."""

    among: Anchor
    extremes: list[Anchor]
    words: list[str]
    position: int  # of the superlative in `words`


def choice_of(
    named: Sequence[Anchor], layout: Layout, question: Question, cues: Cues
) -> Choice | None:
    words = question.words
    if "or" not in words or layout.index.is_freebase:
        return None
    joint = words.index("or")
    offered = [_named_at(named, joint, before=True), _named_after(named, words, joint)]
    things = [thing for thing in offered if thing is not None]
    if len(things) < 2 or _type(things[0], layout) != _type(things[1], layout):
        return None
    # "Ada, Grace or Omar"
    while (earlier := _named_at(named, min(things[0].explains), before=True)) is not None:
        if _type(earlier, layout) != _type(things[0], layout):
            break
        things.insert(0, earlier)
    start, end = min(things[0].explains), max(things[-1].explains) + 1
    rest = [i for i in range(len(words)) if not start <= i < end]
    degrees = [i for i in rest if i in cues.superlatives or superlative_of(words[i])]
    has_condition = any(
        other.mention and other.mention.fit == "exact" and other.features.get("own_words")
        for other in named
        if other.explains.issubset(rest)
    )
    if len(degrees) != 1 or has_condition:
        return None
    (degree,) = degrees
    nodes = distinct(np.concatenate([thing.nodes for thing in things]))
    wording = " or ".join(layout.index.label(thing.nodes[0]) for thing in things)
    among = Anchor(
        "choice",
        (start, end),
        nodes,
        frozenset(range(start, end)),
        _summed(things),
        wording=wording,
    )
    reworded = [superlative_of(words[i]) or words[i] if i == degree else words[i] for i in rest]
    extremes = list(extremes_at(degree, layout, question))
    return Choice(among, extremes, reworded, rest.index(degree))


def rival_anchors(named: Sequence[Anchor], layout: Layout, question: Question) -> Iterator[Anchor]:
    """For each ordered column, the values beyond that of the thing named after "than"."""
    words, index = question.words, layout.index
    if "than" not in words:
        return
    than = words.index("than")
    rival = _named_after(named, words, than)
    before = range(than - 1, max(-1, than - 1 - _FURTHEST_DEGREE), -1)
    degree = next((i for i in before if superlative_of(words[i])), None)
    if rival is None or degree is None:
        return
    beside = question.stems[max(0, degree - 1) : than]
    for number in layout.ordered:
        relation, own = index.relations[number], index.follow(rival.nodes, number)
        limits = index.numbers(number, own)
        if len(own) != 1 or np.isnan(limits[0]):
            continue
        values, numbers = index.measures(number)
        up = points_up(words[degree], words[degree + 1], relation)
        side = ("under", "over", "before", "after")[up + 2 * (relation.kind != "number")]
        said = not layout.header_stems[number].isdisjoint(beside)
        yield Anchor(
            "comparison",
            rival.span,
            values[numbers > limits[0] if up else numbers < limits[0]],
            rival.explains | {degree, than},
            rival.features | {"comparison": 1.0, "beside_header": float(said)},
            relation=number,
            wording=f"{side} {index.label(own[0])}, that of {index.label(rival.nodes[0])}",
            scale=measured_by(words[degree], words[degree + 1]),
            rival=rival.nodes,
        )


def _named_after(named: Sequence[Anchor], words: Sequence[str], position: int) -> Anchor | None:
    skipped = position + 1 < len(words) and words[position + 1] in _ARTICLES
    return _named_at(named, position + 1) or _named_at(named, position + 1 + skipped)


def _named_at(named: Sequence[Anchor], edge: int, before: bool = False) -> Anchor | None:
    """The entity whose name starts, or ends, here. Of two that fit equally, neither."""
    fitting = [
        (anchor, anchor.mention)
        for anchor in named
        if anchor.kind == "entity" and anchor.mention and anchor.mention.span[before] == edge
    ]
    if not fitting:
        return None
    best, mention = max(fitting, key=lambda pair: pair[1].score)
    others = (m for a, m in fitting if a.nodes[0] != best.nodes[0])
    return None if any(_fits_alike(mention, other) for other in others) else best


def _fits_alike(one: Mention, other: Mention) -> bool:
    return (one.span, one.fit) == (other.span, other.fit)


def _type(anchor: Anchor, layout: Layout) -> int:
    return int(layout.index.main_types[anchor.nodes[0]])


def _summed(anchors: Sequence[Anchor]) -> dict[str, float]:
    names = {name for anchor in anchors for name in anchor.features}
    return {name: sum(anchor.features.get(name, 0.0) for anchor in anchors) for name in names}
