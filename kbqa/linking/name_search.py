"""Finding the KB's names in a question: whole, in part, or nearly."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from kbqa.english.lexicon import FUNCTION_WORDS
from kbqa.english.spelling import fuller_names, inflections, near_words
from kbqa.linking.mentions import Fit
from kbqa.linking.patterns import Span
from kbqa.store.arrays import Ints, distinct
from kbqa.store.names import Names

_MOST_HOLDERS = 60  # words that more names share single none of them out
_MOST_POSTINGS = 20_000
_LONGEST_LOOSE_SPAN = 8
_MOST_WORDS_PER_SAID = 6
_CHARACTERS_PER_SLIP = 7


class Match(NamedTuple):
    span: Span
    name: str
    fit: Fit
    slips: int = 0
    missing: float = 0.0  # the share of the name that the question leaves out


def exact_matches(words: Sequence[str], names: Names) -> Iterator[Match]:
    """Also where only the spacing or the last word's number differs."""
    trie = names.names
    for start in range(len(words)):
        rest = " ".join(words[start:]) + " "
        for name in trie.prefixes(rest):
            if rest[len(name)] == " ":
                yield Match((start, start + name.count(" ") + 1), name, "exact")
        for end in range(start + 2, min(start + 4, len(words)) + 1):
            joined = "".join(words[start:end])
            if joined in trie and not (
                joined.isdigit() or FUNCTION_WORDS.issuperset(words[start:end])
            ):
                yield Match((start, end), joined, "inflected")


def loose_matches(
    words: Sequence[str], eligible: Sequence[bool], correctable: Sequence[bool], names: Names
) -> Iterator[Match]:
    """Names that hold every word of a span, in any order and after correction."""
    holders = [
        _holders(word, names, correct) if wanted else None
        for word, wanted, correct in zip(words, eligible, correctable, strict=True)
    ]
    for start, shared in enumerate(holders):
        if shared is None:
            continue
        found: dict[int, int] = {}  # the end of the longest span that each name fits
        for end in range(start + 1, min(start + _LONGEST_LOOSE_SPAN, len(words)) + 1):
            own = holders[end - 1]
            if own is None:
                if words[end - 1] in FUNCTION_WORDS:
                    continue
                break
            shared = _both(shared, own) if end > start + 1 else shared
            if not len(shared):
                break
            if len(shared) <= _MOST_HOLDERS:
                found.update(dict.fromkeys(shared.tolist(), end))
        for name_id, end in found.items():
            if match := _align(words, (start, end), names.text(name_id)):
                yield match
        yield from _respaced(words, start, names)


def _holders(word: str, names: Names, correct: bool) -> Ints:
    forms = [form for form in (word, *inflections(word)) if form in names.words]
    forms += [form for form in fuller_names(word) if form in names.names]
    if correct and word not in names.words:
        forms += near_words(word, names.words)
    lists = [names.holding(form) for form in forms]
    if len(lists) == 1:
        return lists[0]
    lists = [held for held in lists if len(held) <= _MOST_POSTINGS] or lists[:1]
    return distinct(np.concatenate(lists)) if lists else np.zeros(0, np.int32)


def _both(one: Ints, other: Ints) -> Ints:
    few, many = sorted((one, other), key=len)
    if not len(few) or len(few) > _MOST_POSTINGS:
        return few
    return few[many[np.minimum(many.searchsorted(few), len(many) - 1)] == few]


def _respaced(words: Sequence[str], position: int, names: Names) -> Iterator[Match]:
    """ "r2d2" for "R2-D2", and "obrien" for "O'Brien"."""
    word = words[position]
    if word not in names.words and not word.isdigit():
        for cut in range(1, min(len(word), 20)):
            if (name := f"{word[:cut]} {word[cut:]}") in names.names:
                yield Match((position, position + 1), name, "inflected")


def _align(words: Sequence[str], span: Span, name: str) -> Match | None:
    """The whole name nearly, if the words around the span allow it; else a part of it."""
    parts = name.split()
    whole = "".join(parts)
    digits = [part for part in parts if not part.isalpha()]
    spare = len(parts) + 1 - (span[1] - span[0])
    if name in fuller_names(words[span[0]]):
        return Match((span[0], span[0] + 1), name, "inflected")
    # "Comedies" is more slips from "comedy" than so short a name is allowed.
    if list(words[span[0] : span[1] - 1]) == parts[:-1] and parts[-1] in inflections(
        words[span[1] - 1]
    ):
        return Match(span, name, "inflected")
    best: tuple[int, Span] | None = None
    for start in range(max(0, span[0] - spare), span[0] + 1):
        for end in range(span[1], min(len(words), span[1] + spare - (span[0] - start)) + 1):
            slips = OSA.distance("".join(words[start:end]), whole, score_cutoff=3)
            if slips <= min(3, max(1, len(whole) // _CHARACTERS_PER_SLIP)) and (
                not best or slips < best[0]
            ):
                best = slips, (start, end)
    if best:
        slips, (start, end) = best
        said = words[start:end]
        inflected = said[:-1] == parts[:-1] and parts[-1] in (
            *inflections(said[-1]),
            *fuller_names(said[-1]),
        )
        if not slips or inflected:
            return Match((start, end), name, "inflected")
        # "Tower B" is not "Tower A", nor "Henry VII" "Henry VIII".
        marks = [w for w in said if w not in parts and (len(w) < 3 or not w.strip("ivx"))]
        if digits == [w for w in said if not w.isalpha()] and not (
            marks and len(said) == len(parts)
        ):
            return Match((start, end), name, "near", slips)

    start, end = span
    slips = sum(
        word not in parts and word not in FUNCTION_WORDS and not set(inflections(word)) & set(parts)
        for word in words[start:end]
    )
    if end - start > len(parts) + 1 or "".join(words[start:end]).isdigit():
        return None
    if len(parts) > _MOST_WORDS_PER_SAID * (end - start):  # a word out of a sentence
        return None
    missing = max(0.0, 1 - sum(map(len, words[start:end])) / len(whole))
    return Match(span, name, "partial", slips, missing)
