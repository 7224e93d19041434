"""Patterns: a question's words, with one anchor replaced by the placeholder."""

import re
from collections.abc import Sequence

from kbqa.english.words import PLACEHOLDER, name_key

_POOL_MARKS = re.compile(r"\$ARG[12]|-[lr][rsc]b-")  # the second is a tokenised bracket

Pattern = tuple[str, ...]
Span = tuple[int, int]  # of words; an empty span marks the place before a superlative


def pattern_of(words: Sequence[str], span: Span | None) -> Pattern:
    """Without a span the anchor is a whole type, and the words stay as they are."""
    if span is None:
        return tuple(words)
    return (*words[: span[0]], PLACEHOLDER, *words[span[1] :])


def written_pattern(text: str) -> Pattern:
    """A pattern as users and the published pools write it."""
    text = _POOL_MARKS.sub(" ", text).replace("#head_entity#", PLACEHOLDER)
    parts = [name_key(part) for part in text.split(PLACEHOLDER)]
    return tuple(f" {PLACEHOLDER} ".join(parts).split())
