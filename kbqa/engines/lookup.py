"""Following relations in the memory-mapped index, and the facts that lie along the way."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbqa.english.words import identifier_words
from kbqa.query.wording import label_words
from kbqa.result import MAX_FACTS, Answer
from kbqa.store.arrays import Ints, among, distinct
from kbqa.store.index import Index
from kbqa.store.schema import Relation


class Hop(NamedTuple):
    """A relation by its number in the index."""

    relation: int
    inverse: bool = False
    end_type: int = -1  # keeps only the members of this type


class Edges(NamedTuple):
    relation: int
    subjects: Ints
    objects: Ints


class Facts(NamedTuple):
    triples: list[tuple[str, str, str]]
    labels: dict[str, str]  # of their entities and relations


def relation_words(relation: Relation) -> str:
    if relation.freebase:
        return identifier_words(relation.key.rpartition(".")[2])
    return label_words(relation.label)


def take(index: Index, nodes: Ints, hop: Hop) -> Ints:
    ends = index.follow(nodes, hop.relation, hop.inverse)
    return ends if hop.end_type < 0 else ends[among(ends, index.members(hop.end_type))]


def walk(index: Index, nodes: Ints, hops: Sequence[Hop]) -> list[Ints]:
    """The nodes that are reached after 0, 1, ... hops."""
    levels = [nodes]
    for hop in hops:
        levels.append(take(index, levels[-1], hop))
    return levels


def edges_along(index: Index, levels: Sequence[Ints], hops: Sequence[Hop]) -> Iterator[Edges]:
    """Those on some way from the first level to the last."""
    found, kept = [], levels[-1]
    for nodes, hop in zip(reversed(levels[:-1]), reversed(hops), strict=True):
        starts, ends = index.edges(nodes, hop.relation, hop.inverse)
        wanted = among(ends, kept)
        starts, ends = starts[wanted], ends[wanted]
        found.append(Edges(hop.relation, *((ends, starts) if hop.inverse else (starts, ends))))
        kept = distinct(starts)
    return reversed(found)


def answers_at(index: Index, nodes: Ints) -> list[Answer]:
    return list(map(Answer, *index.keys_and_labels(nodes), (~index.is_value[nodes]).tolist()))


def facts_of(index: Index, edges: Iterable[Edges]) -> Facts:
    triples: dict[tuple[str, str, str], None] = {}
    labels: dict[str, str] = {}
    for relation, *sides in edges:
        described, room = index.relations[relation], MAX_FACTS - len(triples)
        if not room:
            break
        labels[described.key] = relation_words(described)
        columns = []
        for nodes in (side[:room] for side in sides):
            keys, shown = index.keys_and_labels(nodes)
            own = zip(keys, shown, index.is_value[nodes].tolist(), strict=True)
            labels.update((key, label) for key, label, is_value in own if not is_value)
            columns.append(keys)
        triples.update(((s, described.key, o), None) for s, o in zip(*columns, strict=True))
    return Facts(list(triples), labels)
