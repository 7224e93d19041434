"""Taking the negation out of a question, so that the rest is read like any other."""

from collections.abc import Sequence
from typing import NamedTuple

from kbqa.english.lexicon import AUXILIARIES, NEGATIONS, word_set

_PLAIN = word_set("not never")
_CONTRACTED = {f"{verb}nt": verb for verb in AUXILIARIES | {"must", "might"}} | {
    "cant": "can",
    "cannot": "can",
    "wont": "will",
}
# These leave something out, which no relation can. The words spared also have everyday senses.
EXCLUSIONS = NEGATIONS - _PLAIN - set(_CONTRACTED) - word_set("lack lacks lacking outside apart")


class Affirmed(NamedTuple):
    words: list[str]
    places: list[int]  # where each of them stood
    negations: list[int]  # where each "not" stood


def affirmed(words: Sequence[str]) -> Affirmed:
    """ "Can't" comes as the two words "can" and "t"."""
    result = Affirmed([], [], [])
    for place, word in enumerate(words):
        if word == "t" and place and (verb := _CONTRACTED.get(f"{words[place - 1]}t")):
            result.words[-1] = verb
            result.negations.append(place)
            continue
        if word in _PLAIN or word in _CONTRACTED:
            result.negations.append(place)
        if word not in _PLAIN:
            result.words.append(_CONTRACTED.get(word, word))
            result.places.append(place)
    return result
