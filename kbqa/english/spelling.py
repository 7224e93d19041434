"""Near spellings of a word. Probing the trie costs the same however many names there are."""

from collections.abc import Container
from string import ascii_lowercase

from kbqa.english.lexicon import singulars, word_set

_SHORTEST_CORRECTED = 4
_LONGEST_CORRECTED = 24
_CALENDAR = word_set(
    "january february march april june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_CALENDAR_FORMS = {
    form: [other for other in (name, name[:3], name[:4]) if other != form]
    for name in _CALENDAR
    for form in (name, name[:3], name[:4])
}


def inflections(word: str) -> list[str]:
    return singulars(word) or [word + "s", word + "es", word[:-1] + "ies"]


def fuller_names(word: str) -> list[str]:
    """Whole names that this one word may stand for."""
    return [*_place_names(word), *_CALENDAR_FORMS.get(word, ())]


def _place_names(word: str) -> list[str]:
    """What an adjective such as "Italian" or "Japanese" may be made from."""
    roots = [
        word.removesuffix(end) for end in ("ian", "ean", "an", "ese", "i") if word.endswith(end)
    ]
    return [
        root + end for root in roots if len(root) >= 3 for end in ("", "a", "ia", "y", "e", "o")
    ]


def near_words(word: str, known: Container[str]) -> list[str]:
    """Known words one slip away: a letter dropped, added, changed, or swapped with the next.

    A word with a digit is a code, and another code is another thing.
    """
    if not _SHORTEST_CORRECTED <= len(word) <= _LONGEST_CORRECTED or not word.isalpha():
        return []
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = [left + right[1:] for left, right in cuts if right]
    edits += [left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1]
    for left, right in cuts:
        rest = right[1:]
        edits += [left + letter + tail for letter in ascii_lowercase for tail in (right, rest)]
    return [edit for edit in dict.fromkeys(filter(known.__contains__, edits)) if edit != word]
