"""Which words of a question can be its head, and the plain form of the words around it."""

from collections.abc import Iterator, Sequence

from kbqa.english.lexicon import AUXILIARIES, FUNCTION_WORDS, word_set
from kbqa.english.words import PLACEHOLDER
from kbqa.linking.patterns import Pattern, Span

MAX_HEAD_WORDS, MAX_THING_WORDS, MAX_FRAME_WORDS = 10, 3, 14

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
_STARTS_OF_EVENTS = word_set("is are has have")
_NOT_FIRST = (_FILLERS | _SOMEONE | (AUXILIARIES - _STARTS_OF_EVENTS)) | word_set(
    "the to of for in you one people after before and or s t "
    "my your our his her their its this that these those"  # these speak of a particular thing
)
_NOT_LAST = (_FILLERS - {"me"}) | word_set("the to of for be like and or s t after before")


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
    """As "cup of tea" is. "Film about a war" asks for a particular one."""
    return len(head) <= MAX_THING_WORDS and FUNCTION_WORDS.intersection(head) <= {"of"}


def plain(pattern: Pattern) -> Pattern:
    """Without most of what tells two wordings of one question apart.

    "The" stays before the head, where it tends to mean a particular thing.
    """
    words = [_ALIKE.get(word, word) for word in pattern if word not in _FILLERS]
    following = [*words[1:], ""]
    return tuple(w for w, n in zip(words, following, strict=True) if w != "the" or n == PLACEHOLDER)


def _follows_actor(words: Sequence[str], position: int) -> bool:
    before = words[position - 1] if position else ""
    return _ALIKE.get(before, before) in ("someone", "you", "they", "who")
