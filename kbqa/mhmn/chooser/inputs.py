"""What the chooser's readers are given, alike in training and in answering."""

import numpy as np

from kbqa.english.words import PLACEHOLDER
from kbqa.mhmn.matcher import EncodedPattern, Matcher
from kbqa.mhmn.views import freebase_step
from kbqa.store.arrays import Floats


def encoding_of(encoded: EncodedPattern, matcher: Matcher) -> Floats:
    """The mean of the pattern's states, and the state of its placeholder."""
    (mark,) = matcher.vocabulary.word_ids(PLACEHOLDER)
    states, ids = encoded.states[0], encoded.ids
    return np.concatenate([states.mean(0), states[ids.index(mark) if mark in ids else 0]])


def description_of(key: str, matcher: Matcher) -> Floats:
    """It places a relation that was seldom or never asked for near those with a like name."""
    step = freebase_step(key)
    return matcher.meaning(step.subject) + matcher.meaning(step.name)
