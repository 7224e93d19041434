"""What speaks for each relation of a pool. Nothing here looks at a fact's object."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.mhmn.chooser.habits import Habits
from kbqa.store.arrays import Floats, Ints

_FEW_POOLS = 3
_USUAL_REPEATED = -2.3


class Evidence(NamedTuple):
    """Each has a value for each relation, and a weight in the chooser's manifest."""

    mhmn: Floats
    encoding: Floats  # this and the next are the readers' logits
    wording: Floats
    chance: Floats  # within the pool, by both readers
    asked: Floats
    asked_of_name: Floats
    asked_by_size: Floats  # a subject with few relations is asked about its rare ones
    repeated: Floats
    repeated_by_pool: Floats  # a hub is asked about the relations that make it one
    depth_by_pool: Floats
    seldom_pooled: Floats  # subjects with several relations seldom have it
    domain: Floats  # how much of the pool is of its domain, such as `film`
    domain_by_size: Floats


def evidence_of(
    keys: Sequence[str],
    rows: Ints,
    logits: Floats,
    read: Floats,
    name: Sequence[str],
    habits: Habits,
) -> Evidence:
    """For two or more relations. `logits` are M-HMN's, and `read` has a row for each reader."""
    size = np.log(len(keys))
    asked, depth = habits.asked[rows], habits.depth[rows]
    repeated = habits.repeated[rows] - _USUAL_REPEATED
    domains = [key.partition(".")[0] for key in keys]
    counts = Counter(domains)
    domain = np.log([counts[own] for own in domains])
    encoding, wording = read
    both = (encoding + wording) / 2
    return Evidence(
        logits,
        encoding,
        wording,
        np.exp(both - np.logaddexp.reduce(both)),
        asked,
        habits.asked_of(name, keys),
        asked * size,
        repeated,
        repeated * repeated.max(),
        depth * (depth.sum() - depth) / (len(keys) - 1),
        (habits.pools[rows] < _FEW_POOLS).astype(float),
        domain,
        domain * size,
    )
