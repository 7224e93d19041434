"""The words of a KB's headers, and the ways in which a question may say them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kbqa.english.lexicon import FUNCTION_WORDS, stem
from kbqa.mhmn.views import spoken

_IDLE_WORDS = FUNCTION_WORDS - {"type", "kind", "name"}
_DIGITS = dict(zip(("two", "three", "four", "five", "six"), "23456", strict=True))
_LONGEST_ACRONYM = 4


def content_stems(label: str) -> frozenset[str]:
    words = spoken(label).split()
    return frozenset(map(stem, [word for word in words if word not in _IDLE_WORDS] or words))


class HeaderWords:
    """`is_english` and `is_in_names` tell words that need no mending."""

    def __init__(
        self,
        labels: Iterable[str],
        is_english: Callable[[str], bool],
        is_in_names: Callable[[str], bool],
    ) -> None:
        labels = set(labels)
        self._is_english, self._is_in_names = is_english, is_in_names
        self._words = sorted({word for label in labels for word in spoken(label).split()})
        self._counts = Counter(word for label in labels for word in content_stems(label))
        self.stems = frozenset(self._counts)
        own = [word for word in self._words if word.isalpha() and word not in FUNCTION_WORDS]
        self._acronyms = {word for word in own if 2 <= len(word) <= _LONGEST_ACRONYM}
        # "temp" and "dial" may be cut short; "age" and "car" are words, whatever starts with them.
        self._cut_short = {w for w in own if len(w) >= 4 or (len(w) == 3 and not is_english(w))}

    def weight(self, word_stem: str) -> float:
        """A word that many headers share says little about which is meant."""
        return self._counts[word_stem] ** -0.5 if word_stem in self._counts else 0.0

    def respelled(self, word: str) -> str:
        """Mends a word that is neither common nor in any name, and is one slip from a header's."""
        if not self._words or len(word) < 5 or not word.isalpha() or stem(word) in self.stems:
            return word
        if self._is_english(word) or self._is_in_names(word):
            return word
        near = process.extractOne(word, self._words, scorer=OSA.distance, score_cutoff=1)
        return near[0] if near else word

    def stems_of(self, words: Sequence[str]) -> list[str]:
        """Each word's stem, or that of the header word which abbreviates it."""
        if not self._words:
            return [stem(word) for word in words]
        stems = [stem(spoken(word).split()[-1]) for word in words]
        for i, word in enumerate(words):
            if stems[i] in self.stems or word in FUNCTION_WORDS or self._is_in_names(word):
                continue
            starts = (word[:size] for size in range(len(word) - 2, 2, -1))
            stems[i] = stem(
                next(filter(self._cut_short.__contains__, starts), _DIGITS.get(word, word))
            )
        for start in range(len(words)):
            for end in range(start + 2, min(start + _LONGEST_ACRONYM, len(words)) + 1):
                initials = "".join(word[0] for word in words[start:end])
                if initials in self._acronyms and self._may_be_spelled_out(words[start:end]):
                    stems[start:end] = [stem(initials)] * (end - start)
        return stems

    def _may_be_spelled_out(self, words: Sequence[str]) -> bool:
        """As "date of birth" is `dob`. Two words make a header's initials too often by chance."""
        own = [word for word in words if word != "of"]
        is_plain = all(w not in FUNCTION_WORDS and stem(w) not in self.stems for w in own)
        return is_plain and len(words) > 2 and "of" not in (words[0], words[-1])
