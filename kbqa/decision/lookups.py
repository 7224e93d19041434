"""How likely M-HMN's best lookup in Freebase is to be right: a logistic model."""

import json
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kbqa.chains.search import Chain
from kbqa.decision.checker import sigmoid
from kbqa.folders import resource
from kbqa.linking.linked import Linked
from kbqa.linking.linker import weighted


class LookupEvidence(NamedTuple):
    """Each has its weight under "lookups" in resources/ranking.json."""

    bias: float
    relation: float
    agreement: float  # the log-odds of the chains that give the same answer
    link: float
    all_explained: bool
    unused_name: float
    unused_capital: bool
    corrected_real_word: float
    only_common_words: float
    further_steps: int


@cache
def _weights() -> dict[str, float]:
    return json.loads(resource("ranking.json").read_text(encoding="utf-8"))["lookups"]


def lookup_confidence(chains: Sequence[Chain], linked: Linked) -> float:
    return sigmoid(weighted(lookup_evidence(chains, linked)._asdict(), _weights()))


def shares_of(chains: Sequence[Chain]) -> dict[Chain, float]:
    weights = [math.exp(chain.score - chains[0].score) for chain in chains]
    return {chain: weight / sum(weights) for chain, weight in zip(chains, weights, strict=True)}


def words_left(chain: Chain, linked: Linked) -> list[int]:
    own = range(*chain.anchor.mention.span)
    return [i for i, counts in enumerate(linked.question.is_content) if counts and i not in own]


def lookup_evidence(chains: Sequence[Chain], linked: Linked) -> LookupEvidence:
    best, question = chains[0], linked.question
    mention, left, shares = best.anchor.mention, words_left(best, linked), shares_of(chains)
    agreeing = sum(shares[c] for c in chains if np.array_equal(c.levels[-1], best.levels[-1]))
    agreeing = min(max(agreeing, 0.02), 0.998)
    return LookupEvidence(
        1.0,
        min(best.features.relation, 5.0),
        math.log(agreeing / (1 - agreeing)),
        min(3.0, mention.score),
        not left,
        max((sigmoid(question.tags[i]) for i in left), default=0.0),
        any(question.capitalised[i] for i in left),
        mention.features.get("corrected_real_word", 0.0),
        mention.features.get("only_common_words", 0.0),
        best.features.further_steps,
    )
