"""ATOMIC's heads are events with a subject: "personx wins a race"."""

import re

from kbqa.commonsense.prompts import folded
from kbqa.english.forms import is_adverb, is_inflected_verb, may_be_verb, third_person
from kbqa.english.lexicon import word_set

_SPEAKERS = word_set("i we you")
_SUBJECT = re.compile(
    r"(someone|somebody|a person|x|he|she|i|you|they|we)(?: |$|'(?=(?:m|s|re|ve) ))"
)
_NAMED = re.compile(r"\bperson[xyz]\b")
_MODALS = word_set(
    "can cannot can't could couldn't may might must mustn't should shouldn't will won't would "
    "wouldn't"
)
_SHORTENED = {
    **dict.fromkeys(("m", "s", "re"), "is"),
    **dict.fromkeys(("isn't", "aren't", "wasn't", "weren't"), "is not"),
    **dict.fromkeys(("not", "don't", "doesn't", "didn't"), "does not"),
    **dict.fromkeys(("haven't", "hasn't", "hadn't"), "has not"),
    "ve": "has",
}


def is_event(head: str) -> bool:
    return bool(_NAMED.search(folded(head)) or _parted(head)[0])


def as_event(head: str) -> str:
    """Of "I won a race", "someone wins a race", "winning a race" and "to win a race" alike."""
    if "personx" in _NAMED.findall(folded(head)):
        return folded(head)
    subject, words = _parted(head)
    if is_infinitive := words[:1] == ["to"]:
        del words[0]
    if (place := _verb_place(words)) is not None and words[place] not in _MODALS:
        words[place] = _SHORTENED.get(words[place]) or third_person(words[place], is_infinitive)
    return " ".join(["personx", _with_persons(" ".join(words), subject)]).strip()


def has_verb(head: str) -> bool:
    """Whether a head without a subject can be an event."""
    return _verb_place(folded(head).split()) is not None


def _parted(head: str) -> tuple[str, list[str]]:
    """The subject, if there is one, and the other words."""
    head = folded(head).replace("\u2019", "'")
    if found := _SUBJECT.match(head):
        words = head[found.end() :].split()
        if found[1] != "x" or (words and is_inflected_verb(words[0])):  # not "x ray"
            return found[1], words
    return "", head.split()


def _verb_place(words: list[str]) -> int | None:
    """Only adverbs may stand before the verb: "never eats"."""
    for place, word in enumerate(words):
        if word in _SHORTENED or word in _MODALS or may_be_verb(word):
            return place
        if not is_adverb(word):
            break
    return None


def _with_persons(text: str, subject: str) -> str:
    """ "My" is the subject's in "I lose my keys", and another's in "someone takes my keys"."""
    speaker = "personx" if not subject or subject in _SPEAKERS else "persony"
    for words, person in (
        ("my|our|your", f"{speaker}'s"),
        ("his|their", "personx's"),
        ("me|us|someone else", "persony"),
    ):
        text = re.sub(rf"(?<![\w-])(?:{words})(?![\w-])", person, text)
    return text
