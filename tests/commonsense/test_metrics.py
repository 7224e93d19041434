import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tokenize import wordpunct_tokenize
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from kbqa.commonsense.baselines import commonest_tails, nearest_tails
from kbqa.commonsense.bleu import text_bleu2
from kbqa.commonsense.metrics import bleu2, hits, novelty
from kbqa.commonsense.prompts import Query

A, B, C, D = Query("a", "r"), Query("b", "r"), Query("c", "s"), Query("d", "s")
TEXTS = st.lists(st.sampled_from(["to", "eat", "x's", "café", "..."]), max_size=6).map(" ".join)


@settings(max_examples=300)
@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=4))
def test_bleu_is_nltks(text, references):
    words, *wanted = map(wordpunct_tokenize, [text, *references])
    theirs = sentence_bleu(wanted, words, (0.5, 0.5), SmoothingFunction().method1)
    assert text_bleu2(text, references) == pytest.approx(theirs)


def test_bleu_averages_tails_and_then_relations():
    references = {A: ["to rest"], B: ["to eat soup"], C: ["sad"], D: ["none", "sad"]}
    generated = {A: ["to rest"], B: ["to eat bread", "walk"], C: ["sad"], D: ["glad"]}
    # B's first has 2 of 3 words and 1 of 2 pairs. C's has no pair, which is smoothed to 0.1.
    # Over a third of D's references are "none", so it is skipped.
    wanted = ((1 + math.sqrt(2 / 3 * 1 / 2) + 0) / 3 + math.sqrt(0.1)) / 2
    assert bleu2(generated, references) == pytest.approx(100 * wanted, abs=0.01)


def test_hits_count_distinct_tuples_in_the_first_ten():
    generated = {A: ["x", *"123456789", "y"], B: []}
    assert hits(generated, {A: ["x", "x", "y", "none"], B: ["z", "w"]}) == 25


def test_novelty():
    figures = novelty({A: ["x", "y"], B: ["new"], C: ["new"]}, {A: ["x"], B: ["y"]})
    assert figures == {"new_tuples": 75, "new_tails": 50, "new_distinct_tails": 33.33}


def test_baselines():
    training = {
        Query("cat", "IsA"): ["pet", "animal"],
        Query("horse", "IsA"): ["animal"],
        Query("truck", "IsA"): ["vehicle"],
        Query("trucks", "AtLocation"): ["road"],
    }
    asked = Query("trucks", "IsA")
    assert commonest_tails([asked], training, 1) == {asked: ["animal"]}
    assert nearest_tails([asked], training, 1) == {asked: ["vehicle"]}
