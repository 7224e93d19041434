"""What the compiler needs to know of the graph that a query will run on."""

from abc import ABC, abstractmethod
from functools import cache

from pyoxigraph import Literal

from kbqa.catalog.schema import Catalog, Relation
from kbqa.engines.engine import QueryError
from kbqa.engines.sparql.amounts import Amounts, Form
from kbqa.english.words import name_key
from kbqa.sources.endpoints.terms import Row
from kbqa.sources.graphs.statements import BLANK_PREFIX
from kbqa.sources.graphs.traits import ENTITY, NAMING_ROLES, Traits
from kbqa.sources.graphs.vocabulary import Role, names_in_text, role_of
from kbqa.store.index import Index


class Triples(ABC):
    """A graph, with the index that was read from it or from a sample of it."""

    def __init__(self, index: Index, catalog: Catalog) -> None:
        self.index, self.catalog = index, catalog
        self.traits = Traits.of(index.manifest.get("rdf", {}))
        self.naming = {role: self.traits.predicates(role) for role in NAMING_ROLES}
        self.classes = cache(self._classes)

    @property
    @abstractmethod
    def has_plain_names(self) -> bool:
        """Nothing has more than one label."""

    @abstractmethod
    def forms(self, relation: Relation) -> list[Form]: ...

    @abstractmethod
    def amounts(self, relation: Relation) -> Amounts: ...

    @abstractmethod
    def odd_literals(self, relation: Relation, forms: list[Form]) -> list[Literal]:
        """All of the relation's literals that have none of these forms."""

    @abstractmethod
    def rows(self, query: str, order: str, purpose: str) -> list[Row]:
        """All the rows of a query, in that order, for what SPARQL cannot work out itself."""

    @abstractmethod
    def refusal(self, cause: str) -> Exception: ...

    def is_tidy(self, relation: Relation, is_anchored: bool) -> bool:
        """Whether its objects are all things or all literals, with no text to trim or pass over.
        `is_anchored` says that the query starts from a named thing."""
        datatypes = self.traits.datatypes[relation.key]
        is_mixed = datatypes != {ENTITY} if relation.kind == "link" else ENTITY in datatypes
        return not (is_mixed or relation.key in self.traits.untidy | self.traits.lists)

    @staticmethod
    def addresses(relation: Relation) -> str:
        """A pattern for the IRIs that are its values, and no things."""
        return "^(mailto:|tel:" + "|http" * (role_of(relation.key) is Role.WEB_LINK) + ")"

    def check_told_by_name(self, blank_nodes: list[str], label: str) -> None:
        index = self.index
        bearers = index.names.bearers(name_key(label))[0]
        keys = (
            key for key, own in zip(*index.keys_and_labels(bearers), strict=True) if own == label
        )
        if label.startswith(BLANK_PREFIX):
            raise QueryError("A query cannot point at a blank node that has no name.")
        if sum(key.startswith(BLANK_PREFIX) for key in keys) > len(blank_nodes):
            raise QueryError(f"A query cannot tell apart the blank nodes called {label!r}.")

    def _classes(self, name: str) -> list[tuple[str, str, bool]]:
        """What makes a member of the type: a predicate, its object, and whether that is text."""
        index, noun = self.index, self.catalog.type(name).noun
        members, found = index.members(index.types.index(noun)), []
        for number, relation in enumerate(index.relations):
            if role_of(relation.key) is Role.TYPE:
                for node in index.follow(members, number).tolist():
                    key, is_text = index.key(node), bool(index.is_value[node])
                    if (names_in_text(key)[0] if is_text else index.label(node)) == noun:
                        found.append((relation.key, key, is_text))
        return found
