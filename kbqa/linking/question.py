"""A question split into words, with what is known of each before any lookup."""

from collections.abc import Callable, Sequence
from typing import Protocol

from kbqa.english.lexicon import FUNCTION_WORDS, TITLES, word_set
from kbqa.english.words import split_words
from kbqa.errors import KBQAError
from kbqa.linking.patterns import Span

MAX_CHARACTERS = 500
MAX_WORDS = 60
_TAG_LIMIT = 5.0
_CAPITAL_EVIDENCE = 1.5
_BESIDE_MODAL = word_set("i we you he she they it who that which where when how be have not")


class Headers(Protocol):
    def respelled(self, word: str) -> str: ...

    def stems_of(self, words: Sequence[str]) -> list[str]: ...


class Question:
    """`tagger` gives each word's logit of being part of a name."""

    def __init__(
        self, text: str, tagger: Callable[[Sequence[str]], list[float]], headers: Headers
    ) -> None:
        check_question(text)
        self.text = text
        self.places = split_words(text)
        self.words = [headers.respelled(word.text) for word in self.places]
        self.stems = headers.stems_of(self.words)
        typed = [text[word.start : word.end] for word in self.places]
        # Capitals mean nothing at the start, nor where every word has one.
        telling = any(word.islower() for word in typed)
        self.capitalised = [
            telling
            and word[0].isupper()
            and word != "I"
            and not (word.istitle() and word.lower() in TITLES)
            and (i > 0 or (word.isupper() and len(word) > 1))
            for i, word in enumerate(typed)
        ]
        self.is_content = [
            word not in FUNCTION_WORDS or self.capitalised[i] or _is_month(self.words, i)
            for i, word in enumerate(self.words)
        ]
        self.tags = [
            max(-_TAG_LIMIT, min(_TAG_LIMIT, tag)) + _CAPITAL_EVIDENCE * capital
            for tag, capital in zip(
                tagger(self.words) if self.words else [], self.capitalised, strict=True
            )
        ]

    def characters(self, span: Span) -> Span:
        """Where the words stand in the text. An empty span stands for the word after it."""
        return self.places[span[0]].start, self.places[max(span[0], span[1] - 1)].end

    def typed(self, span: Span) -> str:
        return self.text[slice(*self.characters(span))]

    def span_at(self, start: int, end: int) -> Span | None:
        inside = [i for i, word in enumerate(self.places) if word.start < end and start < word.end]
        return (inside[0], inside[-1] + 1) if inside else None


def _is_month(words: Sequence[str], position: int) -> bool:
    """ "May" is a verb only beside a pronoun or an auxiliary."""
    beside = {*words[max(0, position - 1) : position], *words[position + 1 : position + 2]}
    return words[position] == "may" and beside.isdisjoint(_BESIDE_MODAL)


def check_question(text: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise KBQAError('The question is empty. Ask something such as "who wrote Emma?".')
    if len(text) > MAX_CHARACTERS:
        size, limit = f"{len(text):,} characters", MAX_CHARACTERS
    elif len(text) > MAX_WORDS and len(words := split_words(text)) > MAX_WORDS:
        size, limit = f"{len(words)} words", MAX_WORDS
    else:
        return
    raise KBQAError(f"The question has {size}, and the limit is {limit}. Ask one thing at a time.")
