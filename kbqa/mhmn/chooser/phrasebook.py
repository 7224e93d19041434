"""What counting tells of phrases: "album" is in many questions, and is the subject of few."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.linking.patterns import Span
from kbqa.store.arrays import Floats, Ints

_MOST_WORDS = 5
_FEWEST_USES = 4  # a rarer phrase is taken for a name, as one that was never seen is


class Phrasebook(NamedTuple):
    phrases: Ints  # the sorted hashes of those that several questions hold
    subject_shares: Floats  # the log of the share of those questions whose subject it names

    def subject_share(self, phrase: Sequence[str]) -> float:
        """A log, so 0 for a phrase that is always the subject, or is rare."""
        wanted = np.uint32(_hash(phrase))
        found = int(self.phrases.searchsorted(wanted))
        is_known = found < len(self.phrases) and self.phrases[found] == wanted
        return float(self.subject_shares[found]) if is_known else 0.0


def count_phrases(questions: Iterable[tuple[Sequence[str], Span]]) -> Phrasebook:
    """Each question's words come with the span of its subject."""
    uses, as_subject = Counter[int](), Counter[int]()
    for words, span in questions:
        ends = range(1, len(words) + 1)
        spans = ((start, end) for end in ends for start in range(max(0, end - _MOST_WORDS), end))
        uses.update({_hash(words[start:end]) for start, end in spans})
        as_subject[_hash(words[slice(*span)])] += 1
    kept = sorted(phrase for phrase, count in uses.items() if count >= _FEWEST_USES)
    shares = [(as_subject[phrase] + 1) / (uses[phrase] + 1) for phrase in kept]
    return Phrasebook(np.array(kept, np.uint32), np.log(shares).astype(np.float16))


def _hash(phrase: Sequence[str]) -> int:
    return zlib.crc32(" ".join(phrase).encode(errors="replace"))
