"""What a KB's rows, headers and numbers are called in a sentence."""

import re
from functools import lru_cache

from kbqa.catalog.schema import Catalog
from kbqa.english.lexicon import word_set
from kbqa.english.words import identifier_words
from kbqa.sources.tables.nouns import EVENTS, OTHER_PARTIES, PEOPLE, is_plural

_PREPOSITIONS = word_set("by to at in of from with under after for on per")
_EVERYDAY = EVENTS | OTHER_PARTIES | PEOPLE | {"row"}
_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_PLURALS |= {"mouse": "mice", "criterion": "criteria", "alumnus": "alumni", "quiz": "quizzes"}
_PLURALS |= {"hero": "heroes", "volcano": "volcanoes", "shelf": "shelves", "knife": "knives"}
_PLURALS |= {word: word for word in word_set("species series news staff aircraft fish sheep")}


@lru_cache(maxsize=10_000)
def label_words(label: str) -> str:
    """A header as it reads in a sentence."""
    return label if " " in label or label.isupper() else identifier_words(label) or label


def as_noun(words: str) -> str:
    """A header such as "reports to" is no noun, and so stands in quotes."""
    before, _, last = words.lower().rpartition(" ")
    return f'"{words}"' if before and last in _PREPOSITIONS else words


def of_words(relation: str, owner: str) -> str:
    noun = as_noun(relation)
    return f"the {noun} of {owner}" if noun == relation else f"{noun} of {owner}"


def row_noun(name: str, catalog: Catalog) -> str:
    """What one member of a type is called. A file's name, such as `gapminder`, may not say."""
    kind = catalog.type(name)
    noun, last = kind.noun, kind.noun.rpartition(" ")[2]
    if not kind.is_table or last not in _words(name) or last in _EVERYDAY:
        return noun
    if any(r.target == name for r in catalog.relations) or any(
        last in label_words(r.label).lower().split() for r in catalog.owned[name]
    ):
        return noun
    return "row" if len(catalog.types) == 1 else f"{noun} row"


@lru_cache(maxsize=1000)
def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", identifier_words(name))


def _head(words: list[str]) -> int:
    """Where the word stands that takes the plural, as "place" does in "place of birth"."""
    after = (i for i, word in enumerate(words) if i and (word in _PREPOSITIONS or word[:1] == "("))
    return next(after, len(words)) - 1


@lru_cache(maxsize=10_000)
def is_several(phrase: str) -> bool:
    """Whether it takes "are"."""
    words = phrase.lower().split(" ")
    word = words[_head(words)]
    return len(word) > 3 and is_plural(word)


@lru_cache(maxsize=10_000)
def plural(phrase: str) -> str:
    words = phrase.split(" ")
    place = _head(phrase.lower().split(" "))
    word = words[place]
    if is_plural(word.lower()):
        return phrase
    if not (word.isalpha() and word.isascii()) or (word.endswith("ed") and word[-3:] != "eed"):
        return f"{phrase} values"
    if word in _PLURALS:
        word = _PLURALS[word]
    elif word.endswith("sis"):
        word = word[:-2] + "es"
    elif word.endswith(("s", "x", "z", "ch", "sh")):
        word += "es"
    else:
        word = word[:-1] + "ies" if word[-1] == "y" and word[-2:-1] not in "aeou" else word + "s"
    return " ".join([*words[:place], word, *words[place + 1 :]])


def possessive(phrase: str) -> str:
    """Such as "manager's" or "packers'"."""
    return f"{phrase}'" if phrase.endswith("s") and is_several(phrase) else f"{phrase}'s"


def one(noun: str) -> str:
    """With "a" or "an"."""
    has_vowel = noun[:1].lower() in "aeiou" and not noun.lower().startswith(("uni", "us", "eu"))
    return f"{'an' if has_vowel else 'a'} {noun}"


def listed(parts: list[str], joint: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {joint} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def number_text(number: float, decimals: int = 6) -> str:
    if abs(number) >= 1e9:  # digits beyond the shortest spelling are the float's error
        decimals = min(decimals, len(str(number).partition(".")[2]))
    text = f"{number:.{decimals}f}".rstrip("0").rstrip(".") if number % 1 else f"{number:.0f}"
    return "0" if text == "-0" else text
