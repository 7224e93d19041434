import math
from itertools import product

import pytest

from kbqa import KBQAError
from kbqa.commonsense import CommonsenseModel
from kbqa.commonsense.decoding import Decoding
from kbqa.commonsense.likelihood import log_likelihoods
from kbqa.commonsense.model import part_for, tails_of
from kbqa.commonsense.prompts import Query
from kbqa.progress import Progress

QUERIES = [
    Query(*pair) for pair in product(("hammer", "bed glass", "?"), ("UsedFor", "AtLocation"))
]


@pytest.fixture(scope="module")
def model(samples):
    return CommonsenseModel(samples / "whole")


def assert_alike(found, wanted):
    for own, other in zip(found, wanted, strict=True):
        assert [tail for tail, _ in own] == [tail for tail, _ in other]
        assert dict(own) == pytest.approx(dict(other), rel=2e-3)


@pytest.mark.parametrize("method", ["beam", "greedy", "top-k"])
def test_the_cache_and_the_batch_change_nothing(model, method):
    cached = list(tails_of(model, QUERIES, Decoding(method)))
    assert all(cached)
    assert_alike(tails_of(model, QUERIES, Decoding(method, cache=False)), cached)
    assert_alike([model.generate(*query, decoding=method) for query in QUERIES], cached)


def test_beams_are_distinct_tails_with_their_probabilities(model):
    for query in QUERIES:
        tails, part = model.generate(*query, top=7), part_for(model, query.relation)
        scores = [score for _, score in tails]
        assert (len(dict(tails)), scores) == (7, sorted(scores, reverse=True))
        examples = [part.prompts.example(query, tail) for tail, _ in tails]
        totals = log_likelihoods(part.gpt, examples, Progress())
        assert scores == pytest.approx(list(map(math.exp, totals)), rel=2e-3)


def test_sampling_follows_its_seed_and_its_k(model):
    def drawn(**options):
        return tuple(model.generate("hammer", "UsedFor", decoding="top-k", top=1, **options))

    assert len({drawn(seed=seed) for seed in range(12)}) > 1
    greedy = tuple(model.generate("hammer", "UsedFor", decoding="greedy"))
    assert {drawn(seed=seed, k=1) for seed in range(12)} == {greedy}


@pytest.mark.parametrize("spelling", ["used for", "USED_FOR", "usedfor", "/r/UsedFor"])
def test_spellings_of_a_query(model, spelling):
    assert model.generate("  Hammer ", spelling) == model.generate("hammer", "UsedFor")


@pytest.mark.parametrize("head", ["PersonX apologises", "Someone apologises", "apologise"])
def test_spellings_of_an_event(model, head):
    assert model.generate(head, "xIntent")[0].tail == "to make peace"


@pytest.mark.parametrize(
    ("head", "relation", "options", "cause"),
    [
        (" ", "UsedFor", {}, "head is empty"),
        ("x" * 201, "UsedFor", {}, "limit is 200"),
        ("hammer", "Eats", {}, "Use one of: UsedFor"),
        ("hammer", "UsedFor", {"top": 101}, "from 1 to 100"),
        ("hammer", "UsedFor", {"decoding": "best"}, "beam, greedy, top-k"),
    ],
)
def test_bad_queries_are_named(model, head, relation, options, cause):
    with pytest.raises(KBQAError, match=cause):
        model.generate(head, relation, **options)
