"""Why a question may have to be declined. Names are checked here, whatever the checker says."""

from collections.abc import Collection, Sequence
from itertools import permutations
from typing import NamedTuple

from kbqa.linking.mentions import Mention
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question
from kbqa.result import Reason
from kbqa.store.index import Index

_CEILINGS = {"ambiguous": 0.45}
_CEILING = 0.05


class Doubt(NamedTuple):
    reason: Reason
    span: Span | None = None  # of the words that it is about
    detail: str = ""

    @property
    def ceiling(self) -> float:
        """Of the confidence in a reading that has it."""
        return _CEILINGS.get(self.reason, _CEILING)


def misread_name(
    mentions: Sequence[Mention], left: Collection[int], question: Question, index: Index
) -> Doubt | None:
    """`mentions` are those that a reading uses, and `left` the words that it does not explain."""
    parts = [mention.span for mention in mentions if mention.fit == "partial"]
    spans = [_longer_name(span, left, question, index) for span in parts]
    # One person's first name, and another's last.
    spans += [
        (one[0], other[1])
        for one, other in permutations(parts, 2)
        if one[1] == other[0] and _runs_on(question, one[1] - 1)
    ]
    return next((Doubt("unknown_name", span) for span in spans if span), None)


def mended_name(mentions: Sequence[Mention]) -> Doubt | None:
    """ "Adam" is a name of its own, and no slip for "Ada"."""
    mended = (m for m in mentions if m.features.get("corrected_real_word"))
    return next((Doubt("unknown_name", m.span) for m in mended if m.features["tagged"] > 0), None)


def left_over(left: Sequence[int], question: Question, is_named: bool) -> Doubt | None:
    """What to say of the words that an uncertain reading does not explain."""
    strangers = [i for i in left if question.tags[i] > 0]
    if strangers and (not is_named or any(question.capitalised[i] for i in strangers)):
        return Doubt("unknown_name", first_run(strangers))
    return Doubt("unexplained", first_run(strangers or left)) if left else None


def first_run(positions: Sequence[int]) -> Span:
    end = positions[0]
    while end in positions:
        end += 1
    return positions[0], end


def _runs_on(question: Question, position: int) -> bool:
    """Whether no comma or other mark parts this word from the next."""
    first, second = question.places[position : position + 2]
    return not question.text[first.end : second.start].strip(" -")


def _longer_name(
    span: Span, left: Collection[int], question: Question, index: Index
) -> Span | None:
    """ "Ada" is not Ada Okafor where the question says "Ada Smith"."""

    def continues(position: int, neighbour: int) -> bool:
        if position not in left:
            return False
        if not _runs_on(question, min(position, neighbour)):
            return False
        if question.capitalised[position]:
            return True
        if question.capitalised[neighbour] and position and question.words[position].isalpha():
            return False
        tag = question.tags[position]
        return tag > 0 or (tag > -2 and question.words[position] in index.names.words)

    start, end = span
    while continues(start - 1, start):
        start -= 1
    while continues(end, end - 1):
        end += 1
    return (start, end) if (start, end) != span else None
