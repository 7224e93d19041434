"""The in-memory graph that readers fill and the index is written from."""

from array import array
from dataclasses import dataclass, field
from typing import Any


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
    """

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.entities: dict[str, int] = {}
        self.values: dict[str, int] = {}
        self.labels: dict[int, str] = {}
        self.relations: dict[str, int] = {}
        self.relation_labels: dict[int, str] = {}
        self.types: dict[str, int] = {}
        self.facts = array("i")  # subject, relation, object, subject, ...
        self.typings = array("i")  # node, type, node, ...
        self.names: list[str] = []
        self.name_nodes = array("i")
        self.name_is_alias = array("b")
        # Freebase stores both directions of a fact, so these are never followed backwards.
        self.freebase_relations: set[int] = set()
        self.reports: list[SourceReport] = []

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

    def _node(self, numbers: dict[str, int], key: str) -> int:
        node = numbers.get(key)
        if node is None:
            node = numbers[key] = len(self.keys)
            self.keys.append(key)
        return node
