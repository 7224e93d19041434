"""Which words of a question can be its head, and the plain form of the words around it."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import dropwhile, pairwise

from kbqa.english.lexicon import AUXILIARIES, FUNCTION_WORDS, word_set
from kbqa.english.words import PLACEHOLDER
from kbqa.linking.patterns import Pattern, Span

MAX_HEAD_WORDS, MAX_THING_WORDS, MAX_FRAME_WORDS = 10, 3, 14
OTHERS = "others"  # in a plain pattern, whoever is asked about but does not act

_SOMEONE = word_set("someone somebody anyone anybody personx")
_FILLERS = word_set(
    "a an some please tell me usually typically normally generally commonly often mostly mainly "
    "likely probably actually really exactly"
)
_ALIKE = {
    word: plain
    for plain, words in {
        "someone": _SOMEONE | {"person"},
        "you": word_set("i we one people"),
        "is": word_set("are s"),
        "do": word_set("does"),
        "would": word_set("might could may will should"),
    }.items()
    for word in words
}
_NEVER_INSIDE = word_set("what who when where why how which if i we he she they personx")
_STARTS_OF_EVENTS = word_set("is are am was were has have had do does did s m re ve")
_NOT_FIRST = (_FILLERS | _SOMEONE | (AUXILIARIES - _STARTS_OF_EVENTS)) | word_set(
    "the to of for in you one people after before and or "
    "my your our his her their its this that these those"  # these speak of a particular thing
)
_NOT_LAST = (_FILLERS - {"me"}) | word_set("the to of for be like and or s t after before")
_DETERMINERS = word_set("a an the my your our his her their")
_ACTORS = word_set("someone you they he she")
_CONDITIONS = word_set("if when after before because")
_OTHER_PEOPLE = re.compile(r"\b(other (people|person)|\w*(one|body) else)\b")


def head_spans(words: Sequence[str]) -> Iterator[Span]:
    for start, first in enumerate(words):
        if first in _NOT_FIRST or (first in _STARTS_OF_EVENTS and not _follows_actor(words, start)):
            continue
        for end in range(start + 1, min(start + MAX_HEAD_WORDS, len(words)) + 1):
            last = words[end - 1]
            if last in _NEVER_INSIDE or last.isdigit() or (end > start + 1 and last in AUXILIARIES):
                break
            if (
                0 < len(words) - (end - start) <= MAX_FRAME_WORDS
                and last not in _NOT_LAST
                and not FUNCTION_WORDS.issuperset(words[start:end])
            ):
                yield start, end


def is_thing(head: Sequence[str]) -> bool:
    """As "cup of tea" and "t shirt" are. "Film about a war" asks for a particular one."""
    return len(head) <= MAX_THING_WORDS and FUNCTION_WORDS.intersection(head) <= {"of", "t"}


def plain(pattern: Pattern) -> Pattern:
    """Without most of what tells two wordings of one question apart.

    "The" stays before the head, where it tends to mean a particular thing.
    """
    words = _with_others([word for word in pattern if word not in _FILLERS])
    words = [_ALIKE.get(word, word) for word in words]
    following = [*words[1:], ""]
    return tuple(w for w, n in zip(words, following, strict=True) if w != "the" or n == PLACEHOLDER)


def about_oneself(pattern: Pattern) -> Pattern:
    """ "How would you feel if you <e>" asks the same as "how would someone feel if they <e>"."""
    return tuple("you" if word in ("someone", "they") else word for word in pattern)


def lead_of(words: Sequence[str], start: int) -> str:
    """The subject of the event that starts there, and "to" if its verb is an infinitive."""
    *_, earlier, last = ["", "", *(word for word in words[:start] if word not in _FILLERS)]
    subject = "someone" if _ALIKE.get(last) == "someone" or last in ("he", "she") else ""
    is_infinitive = last == "to" or _ALIKE.get(earlier, earlier) in AUXILIARIES
    return " ".join(filter(None, [subject, "to" * is_infinitive]))


def has_stranger(pattern: Pattern, known: Container[str]) -> bool:
    """As in "how would my boss feel if I <e>". An event's relations know no more than "others"."""
    pairs = pairwise(pattern)
    return any(first in _DETERMINERS and second not in known for first, second in pairs)


def _with_others(words: list[str]) -> list[str]:
    """In "how do I feel if someone <e>", the asker is one of the others."""
    words = _OTHER_PEOPLE.sub(OTHERS, " ".join(words)).split()
    place = words.index(PLACEHOLDER) if PLACEHOLDER in words else 0
    if place < 2 or words[place - 2] not in _CONDITIONS:
        return words
    if not (actor := _person(words[place - 1])):  # "they" is whoever was named before
        return words
    # The question starts at its question word, since "can you tell me" may come first.
    question = dropwhile(lambda i: words[i] not in ("what", "how", "why"), range(len(words)))
    asked = next((i for i in question if i != place - 1 and _person(words[i])), None)
    if asked is not None and _person(words[asked]) != actor:
        words[asked] = OTHERS
    return words


def _person(word: str) -> str:
    if word in ("people", "everyone", "everybody", OTHERS):
        return OTHERS
    alike = _ALIKE.get(word, word)
    return alike if alike in ("someone", "you") else ""


def _follows_actor(words: Sequence[str], position: int) -> bool:
    before = words[position - 1] if position else ""
    return _ALIKE.get(before, before) in _ACTORS | {"who"}
