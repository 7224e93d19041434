"""What a KB's nodes are, told by the steps that lead from them."""

from collections import Counter

import numpy as np

from kbqa.engines.lookup import Hop
from kbqa.english.words import name_key
from kbqa.links.phrases import mention_key
from kbqa.store.arrays import Ints, among, row_positions, sample
from kbqa.store.index import Index

USUAL_SHARE = 0.02  # of a set's nodes that must have a step
_MOST_BEARERS = 20


def ends_of(index: Index, relation: int, inverse: bool) -> Ints:
    """A sample of the nodes that a relation leads to."""
    subjects = sample(index.subjects_of(relation))
    return subjects if inverse else sample(index.follow(subjects, relation))


def steps_from(index: Index, nodes: Ints) -> list[Hop]:
    """The relations that any of the nodes has, in either direction."""
    return [Hop(r, back) for back in (False, True) for r in index.relations_of(nodes, back)]


def step_shares(index: Index, nodes: Ints) -> Counter[Hop]:
    """For each step, the share of the nodes that have it."""
    shares: Counter[Hop] = Counter()
    for inverse in (False, True):
        edges = index.sides[inverse]
        held = edges.relations[row_positions(edges.groups, nodes)[0]]
        for relation, count in zip(*np.unique(held, return_counts=True), strict=True):
            shares[Hop(int(relation), inverse)] += count / len(nodes)
    return shares


class Fitting:
    """Which nodes a step could lead to. A salary is no manager, however it scores."""

    def __init__(self, index: Index, step: Hop, is_tabular: bool) -> None:
        self._index, self._step, self._is_tabular = index, step, is_tabular
        relation = index.relations[step.relation]
        ends = ends_of(index, step.relation, step.inverse)
        self._kinds = set(map(self._kind, ends.tolist()))
        self._shares = step_shares(index, ends)
        self._takes_new_values = relation.kind in ("text", "link") and not is_tabular
        # Where each subject has one object, a second would contradict the stored one.
        self._must_be_new = step.inverse and relation.facts == len(index.subjects_of(step.relation))
        # Freebase's names and edges lead only from subjects, so its objects are listed here.
        self._objects: dict[str, int] = {}
        if relation.freebase and not step.inverse:
            objects = index.follow(index.subjects_of(step.relation), step.relation)
            keys = map(mention_key, index.labels(objects))
            self._objects = dict(zip(keys, objects.tolist(), strict=True))

    def node_named(self, label: str) -> int | None:
        """The best connected that fits, though one that the step already leads to comes first."""
        index, key = self._index, mention_key(label)
        if key in self._objects:
            return self._objects[key]
        nodes = index.names.bearers(name_key(label))[0][:_MOST_BEARERS].tolist()
        if (found := index.find(label)) is not None:
            nodes.append(found)
        fitting = (n for n in nodes if mention_key(index.label(n)) == key and self._fits(n))
        return min(fitting, key=lambda node: not self._is_end(node), default=None)

    def _fits(self, node: int) -> bool:
        index, end_type = self._index, self._step.end_type
        if end_type >= 0 and not among(np.array([node]), index.members(end_type))[0]:
            return False
        if self._is_end(node):
            return not self._must_be_new
        if index.is_value[node] and not self._takes_new_values:
            return False
        is_alike = self._is_tabular or self._is_used_like_an_end(node)
        return is_alike and index.has_label(node) and self._kind(node) in self._kinds

    def _is_end(self, node: int) -> bool:
        step = self._step
        return step.relation in self._index.relations_of(np.array([node]), not step.inverse)

    def _is_used_like_an_end(self, node: int) -> bool:
        """A graph may have no types. Some directors write, but no department is anyone's city."""
        own = steps_from(self._index, np.array([node]))
        return sum(self._shares[step] >= USUAL_SHARE for step in own) > len(own) / 2

    def _kind(self, node: int) -> tuple[bool, int]:
        """Freebase's things have too many types for their main one to tell."""
        index = self._index
        return bool(index.is_value[node]), -1 if index.is_freebase else int(index.main_types[node])
