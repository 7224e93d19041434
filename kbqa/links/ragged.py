"""Array helpers for a batch in which each query owns a different number of items."""

import numpy as np

from kbqa.store.arrays import Floats, Ints, first_of_runs


def spans(starts: Ints, stops: Ints, most: int | None = None) -> tuple[Ints, Ints]:
    """The positions in each span, and the span of each. Longer spans are thinned evenly."""
    sizes = stops - starts
    taken = sizes if most is None else np.minimum(sizes, most)
    owners = np.repeat(np.arange(len(starts)), taken)
    places = np.arange(len(owners)) - (np.cumsum(taken) - taken)[owners]
    if most is not None:
        places = places * sizes[owners] // taken[owners]
    return starts[owners] + places, owners


def places_in_runs(owners: Ints) -> Ints:
    """0, 1, 2, ... along each run of sorted owners."""
    positions = np.arange(len(owners))
    return positions - np.maximum.accumulate(positions * first_of_runs(owners))


def sums(groups: Ints, amounts: np.ndarray, count: int) -> Floats:
    return np.asarray(np.bincount(groups, amounts, count), np.float64)


def largest(groups: Ints, amounts: Floats, count: int) -> Floats:
    """Of each group, or 0."""
    found = np.zeros(count, amounts.dtype)
    np.maximum.at(found, groups, amounts)
    return found


def row_dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)


def best_of_each(owners: Ints, weights: Floats, most: int) -> Ints:
    """The positions of each owner's heaviest items, by owner."""
    # One sort on a combined key is several times faster than `lexsort`.
    order = np.argsort(owners - np.arctan(weights.astype(np.float64)) / 4, kind="stable")
    return order[places_in_runs(owners[order]) < most]


def distinct_pairs(owners: Ints, items: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs' owners and items, and the number of each given pair among them."""
    pairs, numbers = np.unique(owners.astype(np.int64) << 32 | items, return_inverse=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, numbers
