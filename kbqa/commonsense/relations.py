"""ConceptNet's and ATOMIC's relations, and the spellings of a relation's name."""

import tomllib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from kbqa.english.words import identifier_words
from kbqa.folders import resource

CONCEPTNET, ATOMIC = "conceptnet", "atomic"
_FRAMES = ("what is a <e> {}", "what are <e> {}", "what does a <e> {}", "what is the {} of a <e>")


class Relation(NamedTuple):
    name: str
    phrase: str  # stands between a head and a tail
    source: str = ""
    label: str = ""  # for people, where the phrase will not do
    of_actions: bool = False  # and not only of things
    negation: str = ""  # the relation that its questions ask for, once they have a "not"
    meanings: Sequence[str] = ()  # the names under which the relation scorer sees it
    wordings: Sequence[str] = ()  # of questions that ask for it

    @property
    def title(self) -> str:
        return self.label or self.phrase


def relation_key(name: str) -> str:
    """The same for `UsedFor`, `used_for`, "used for" and `/r/UsedFor`."""
    return "".join(identifier_words(name.removeprefix("/r/")).split())


@cache
def catalogue() -> dict[str, Relation]:
    """By key."""
    sources = tomllib.loads(resource("commonsense", "relations.toml").read_text(encoding="utf-8"))
    return {
        relation_key(name): Relation(name, source=source, **entry)
        for source, entries in sources.items()
        for name, entry in entries.items()
    }


def relation_named(name: str) -> Relation:
    """A relation that neither source has is spelled by its own name."""
    if known := catalogue().get(relation_key(name)):
        return known
    phrase = identifier_words(name) or name
    wordings = [frame.format(phrase) for frame in _FRAMES]
    return Relation(name, phrase, meanings=[phrase], wordings=wordings)
