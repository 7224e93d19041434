"""The in-memory graph that readers fill and the index is written from."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from kbqa.sources.texts import Ints, Texts, first_places, hashes_of


@dataclass
class SourceReport:
    """How one file, or one sheet of it, was read."""

    file: str
    format: str
    details: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


class Graph:
    """Nodes and relations are numbered as they are first met. Repeated facts are harmless.

    An entity has a key, and may have names and types. A value is its text: a question can
    name it, and all facts with that text share one node.

    Tables come last, and are added in bulk. Their nodes are in none of the dicts.
    """

    def __init__(self) -> None:
        self.keys = Texts()
        self.entities: dict[str, int] = {}
        self.values: dict[str, int] = {}
        self.labels: dict[int, str] = {}
        self.bulk_values = array("i")
        self.bulk_labels, self.bulk_labelled = Texts(), array("i")
        self.relations: dict[str, int] = {}
        self.relation_labels: dict[int, str] = {}
        self.types: dict[str, int] = {}
        self.facts = array("i")  # subject, relation, object, subject, ...
        self.typings = array("i")  # node, type, node, ...
        self.names = Texts()
        self.name_nodes = array("i")
        self.name_is_alias = array("b")
        # Freebase stores both directions of a fact, so these are never followed backwards.
        self.freebase_relations: set[int] = set()
        self.reports: list[SourceReport] = []
        self.rdf: dict[str, Any] = {}  # the traits of the RDF files among them

    def entity(self, key: str) -> int:
        return self._node(self.entities, key)

    def value(self, text: str) -> int:
        return self._node(self.values, text)

    def relation(self, key: str, label: str | None = None) -> int:
        """The key is shown in results; the label, else the key, is what questions match."""
        relation = self.relations.setdefault(key, len(self.relations))
        if label is not None:
            self.relation_labels[relation] = label
        return relation

    def add_fact(self, subject: int, relation: int, target: int) -> None:
        self.facts.extend((subject, relation, target))

    def add_name(self, node: int, name: str, *, alias: bool = False) -> None:
        """Let questions call an entity this. Its first name that is no alias is its label."""
        self.names.append(name)
        self.name_nodes.append(node)
        self.name_is_alias.append(alias)
        if not alias:
            self.labels.setdefault(node, name)

    def set_label(self, node: int, label: str) -> None:
        """Set how an entity is shown, without making the text a name."""
        self.labels[node] = label

    def add_type(self, node: int, label: str) -> None:
        self.typings.extend((node, self.types.setdefault(label, len(self.types))))

    def add_entities(self, keys: Iterable[str]) -> Ints:
        """The nodes of these keys, which all differ."""
        return self._nodes(self.entities, keys)

    def add_values(self, texts: Sequence[str]) -> Ints:
        """The nodes of these texts. One call must bring those of every table."""
        places = first_places(Texts(texts), hashes_of(texts))
        is_first = places == np.arange(len(texts))
        first, nodes = len(self.keys), np.zeros(len(texts), np.int32)
        nodes[is_first] = self._nodes(self.values, compress(texts, is_first.tobytes()))
        _extend(self.bulk_values, np.arange(first, len(self.keys)))
        return nodes[places]

    def add_facts(self, subjects: Ints, relation: int, targets: Ints) -> None:
        _extend(self.facts, subjects, relation, targets)

    def add_names(self, nodes: Ints, names: Iterable[str], *, alias: bool = False) -> None:
        """Unlike `add_name`, this sets no label."""
        self.names.extend(names)
        _extend(self.name_nodes, nodes)
        self.name_is_alias.extend(array("b", [alias]) * len(nodes))

    def add_labels(self, nodes: Ints, labels: Iterable[str]) -> None:
        """A label in `labels` wins over these."""
        self.bulk_labels.extend(labels)
        _extend(self.bulk_labelled, nodes)

    def add_members(self, nodes: Ints, label: str) -> None:
        if len(nodes):
            _extend(self.typings, nodes, self.types.setdefault(label, len(self.types)))

    def value_nodes(self) -> Ints:
        return np.concatenate([np.fromiter(self.values.values(), np.int32), self.bulk_values])

    def _nodes(self, known: dict[str, int], keys: Iterable[str]) -> Ints:
        first = len(self.keys)
        if not known:
            self.keys.extend(keys)
            return np.arange(first, len(self.keys), dtype=np.int32)
        keys = list(keys)
        nodes = np.array([known.get(key, -1) for key in keys], np.int32)
        is_new = nodes < 0
        self.keys.extend(compress(keys, is_new.tolist()))
        nodes[is_new] = np.arange(first, len(self.keys))
        return nodes

    def _node(self, numbers: dict[str, int], key: str) -> int:
        node = numbers.get(key)
        if node is None:
            node = numbers[key] = len(self.keys)
            self.keys.append(key)
        return node


def _extend(numbers: "array[int]", first: Ints, *others: Ints | int) -> None:
    """Add the columns row by row."""
    rows = np.empty((len(first), 1 + len(others)), np.int32)
    for place, column in enumerate((first, *others)):
        rows[:, place] = column
    numbers.frombytes(rows.ravel().data.cast("B"))
