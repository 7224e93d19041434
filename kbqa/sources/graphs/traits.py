"""What reading RDF smooths over, and a SPARQL query on the same triples has to allow for."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pyoxigraph import Literal

from kbqa.sources.graph import Graph
from kbqa.sources.graphs.statements import BLANK_PREFIX, Statements, Text
from kbqa.sources.graphs.vocabulary import XSD, Role, role_of

ENTITY = "entity"  # stands for an IRI or a blank node among datatypes
NAMING_ROLES = (Role.LABEL, Role.NAME, Role.GIVEN_NAME, Role.FAMILY_NAME, Role.TITLE)
EXACT_NUMBER = re.compile(
    re.escape(XSD) + "(decimal|.*([iI]nteger|[iI]nt|[lL]ong|[sS]hort|[bB]yte))"
)
# `names_in_iri` as far as SPARQL's regular expressions can follow it.
IRI_TO_WORDS = (
    ("(#(me|this|i|id)?|/)+$", ""),
    ("^.*/(.*#)?|^.*[:#]", ""),
    ("(_|%20)+", " "),
    ("([a-z]{2})([A-Z])", "$1 $2"),
)
HYPHENATED = "^[a-z]+(-[a-z]+)+$"
_USUAL_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


@dataclass
class Traits:
    """The sets hold predicates. An index keeps this in its manifest."""

    files: int = 0  # those that a query sees whole, with no triple in a named graph
    datatypes: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    untidy: set[str] = field(default_factory=set)  # with padded, empty or foreign text
    lists: set[str] = field(default_factory=set)
    reworded: set[str] = field(default_factory=set)  # whose facts differ from their literals
    has_plain_names: bool = True  # no label was chosen from several, or put together

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Traits":
        fields: dict[str, Any] = {
            n: set(v) if isinstance(v, list) else v for n, v in stored.items()
        }
        datatypes = {key: set(own) for key, own in fields.pop("datatypes", {}).items()}
        return cls(datatypes=defaultdict(set, datatypes), **fields)

    def stored(self) -> dict[str, Any]:
        sets = {name: sorted(own) for name, own in vars(self).items() if isinstance(own, set)}
        datatypes = {key: sorted(own) for key, own in self.datatypes.items()}
        return vars(self) | sets | {"datatypes": datatypes}

    def predicates(self, *roles: Role) -> list[str]:
        return sorted(key for key in self.datatypes if role_of(key) in roles)

    def note_literal(self, predicate: str, literal: Literal, read: Text) -> None:
        text, datatype = literal.value, literal.datatype.value
        self.datatypes[predicate].add(datatype)
        if not text or text != text.strip() or (read.language and read.is_foreign):
            self.untidy.add(predicate)
        if text != read.text or (
            datatype != XSD + "string"
            and not _USUAL_NUMBER.fullmatch(text)
            and EXACT_NUMBER.fullmatch(datatype)
        ):
            self.reworded.add(predicate)

    def note_entity(self, predicate: str, key: str) -> None:
        self.datatypes[predicate].add(ENTITY)
        if key.startswith(("mailto:", "tel:")):
            self.untidy.add(predicate)

    def stated_names(self, statements: Statements) -> dict[str, list[str]]:
        """Each subject's labels and names. Call it before they are taken from the statements."""
        naming = self.predicates(Role.LABEL, Role.NAME)
        return {
            subject: [t.text for key in naming for t in facts.get(key, ()) if isinstance(t, Text)]
            for subject, facts in statements.about.items()
        }

    def note_written(
        self, statements: Statements, names: dict[str, list[str]], graph: Graph
    ) -> None:
        self.untidy.update(self.predicates(Role.WEB_LINK))
        self.reworded.update(self.predicates(Role.LABEL, Role.NAME, Role.ALIAS))
        for key in self.predicates(Role.TITLE):
            if any(facts.get(key) == [] for facts in statements.about.values()):
                self.reworded.add(key)
        self.has_plain_names &= not (self.files > 1 or self.predicates(*NAMING_ROLES[2:])) and all(
            (names.get(key) or [_words_in(key)]) == [graph.labels.get(node)]
            for key, node in graph.entities.items()
            if names.get(key) or not key.startswith(BLANK_PREFIX)
        )


def _words_in(iri: str) -> str:
    for pattern, replacement in IRI_TO_WORDS:
        iri = re.sub(pattern, replacement.replace("$", "\\"), iri)
    return iri.replace("-", " ") if re.fullmatch(HYPHENATED, iri) else iri
