"""Phrases that remember, for each anchor in them, the route to what they stand for."""

import re
from dataclasses import dataclass, replace

from kbqa.english.words import name_key
from kbqa.linking.patterns import Span
from kbqa.mhmn.training.invented.tables import Hop, Route
from kbqa.training.degrees import is_superlative

_SLOT = re.compile(r"\{(\w)\}")
_NUMBER_CHOICE = re.compile(r"\[(?:([^\]/]*)/)?([^\]]*)\]")


@dataclass(frozen=True)
class Anchor:
    span: Span | None  # None for a whole type
    route: Route
    is_name: bool = False


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    anchors: tuple[Anchor, ...] = ()

    def then(self, *hops: Hop) -> "Phrase":
        """The same words, standing for what lies these hops further on."""
        return Phrase(self.words, tuple(replace(a, route=a.route + hops) for a in self.anchors))


def plain(text: str) -> Phrase:
    return Phrase(tuple(name_key(text).split()))


def anchored(text: str, is_name: bool) -> Phrase:
    words = plain(text).words
    return Phrase(words, (Anchor((0, len(words)), (), is_name),))


def fill(template: str, plural: bool = True, extreme: Route = (), **slots: Phrase) -> Phrase:
    """Put phrases into a template. With `extreme`, its own superlative becomes an anchor.

    Raises KeyError for a template that wants a slot, or a superlative, that is not there.
    """
    template = _NUMBER_CHOICE.sub(lambda match: (match[1] or "") if plural else match[2], template)
    words: list[str] = []
    anchors: list[Anchor] = []
    for number, part in enumerate(_SLOT.split(template)):
        phrase = slots[part] if number % 2 else plain(part)
        start = len(words)
        words += phrase.words
        for anchor in phrase.anchors:
            span = anchor.span and (anchor.span[0] + start, anchor.span[1] + start)
            anchors.append(replace(anchor, span=span))
        own = range(start, start if number % 2 else len(words))
        if extreme and (cues := [i for i in own if is_superlative(words, i)]):
            anchors.append(Anchor((cues[0], cues[0]), extreme))
            extreme = ()
    if extreme:
        raise KeyError("superlative")
    return Phrase(tuple(words), tuple(anchors))
