"""Fetching what an endpoint says about some things, with the names of what they point at."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyoxigraph import BlankNode, NamedNode

from kbqa.sources.endpoints.paging import Endpoint
from kbqa.sources.endpoints.replies import blank_node
from kbqa.sources.endpoints.terms import Row, Term, braced, iri, is_foreign, select, values
from kbqa.sources.graphs.traits import NAMING_ROLES
from kbqa.sources.graphs.vocabulary import RDF, RDFS, Role, role_of

MOST_ROWS = 5000  # of one description
_MOST_NAMESPACES = 3
_IRIS_AT_ONCE = 200
_IS_READABLE = f"!isLiteral(?o) || !({is_foreign('?o')})"


class Triple(NamedTuple):
    subject: NamedNode | BlankNode
    predicate: str
    target: Term


def triples_in(rows: Iterable[Row]) -> list[Triple]:
    """Those of rows with ?s, ?p and ?o."""
    terms = ((row.get("?s"), row.get("?p"), row.get("?o")) for row in rows)
    return [
        Triple(subject, predicate.value, target)
        for subject, predicate, target in terms
        if isinstance(subject, NamedNode | BlankNode) and isinstance(predicate, NamedNode)
        if target is not None
    ]


class Describer:
    """`predicates` are those that the endpoint is known to have."""

    def __init__(self, endpoint: Endpoint, predicates: Iterable[str]) -> None:
        self._endpoint = endpoint
        known = sorted({*predicates, RDF + "type", RDFS + "label"})
        self._roles = {predicate: role_of(predicate) for predicate in known}

    def predicates(self, *roles: Role) -> list[str]:
        return [predicate for predicate, role in self._roles.items() if role in roles]

    def _has_role(self, *roles: Role) -> str:
        """A test for ?p. With VALUES, a server may start from the predicate and read it all."""
        return f"?p IN ({', '.join(map(iri, self.predicates(*roles)))})"

    def describe(self, things: str) -> list[Triple]:
        """`things` is a bounded pattern for ?thing. It all takes one query, since a second could
        not point at a blank node."""
        telling = f"?s ?p ?o FILTER({self._has_role(*NAMING_ROLES, Role.TYPE)})"
        own = braced(things, "?thing ?p ?o", "BIND(?thing AS ?s)")
        around = select(["?s"], things, "?thing ?link ?s FILTER(!isLiteral(?s))", distinct=True)
        neighbours = braced(braced(f"{around} LIMIT {MOST_ROWS // 5}"), telling)
        # A name in another language is better than none.
        readable = f"FILTER({self._has_role(*NAMING_ROLES)} || {_IS_READABLE})"
        query = select(["?s", "?p", "?o"], f"{own} UNION {neighbours}", readable, distinct=True)
        return self._named_alike(triples_in(self._endpoint.rows(query, MOST_ROWS)))

    def labels(self, iris: Sequence[str]) -> list[Triple]:
        naming = f"?s ?p ?o FILTER({self._has_role(Role.LABEL, Role.NAME)})"
        found = []
        for start in range(0, len(iris), _IRIS_AT_ONCE):
            things = values(["?s"], ([iri(own)] for own in iris[start : start + _IRIS_AT_ONCE]))
            query = select(["?s", "?p", "?o"], things, naming, f"FILTER({_IS_READABLE})")
            found += triples_in(self._endpoint.rows(query, MOST_ROWS))
        return found

    def _named_alike(self, triples: list[Triple]) -> list[Triple]:
        """A blank node gets an id from its names, or else from all its values, so that it has the
        same one in each reply."""
        names, others = defaultdict[Term, list[str]](list), defaultdict[Term, list[str]](list)
        for subject, predicate, target in triples:
            if isinstance(subject, BlankNode) and not isinstance(target, BlankNode):
                said = names if self._roles.get(predicate) in NAMING_ROLES else others
                said[subject].append(f"{predicate} {target}")

        def renamed(node: BlankNode) -> BlankNode:
            return blank_node(repr(sorted(names[node] or others[node])))

        return [
            Triple(
                renamed(subject) if isinstance(subject, BlankNode) else subject,
                predicate,
                renamed(target) if isinstance(target, BlankNode) else target,
            )
            for subject, predicate, target in triples
        ]

    def unlabelled_namespaces(self, triples: list[Triple]) -> list[str]:
        """The commonest starts of the IRIs whose ends are all the names that they have."""
        naming, typing = set(self.predicates(*NAMING_ROLES)), set(self.predicates(Role.TYPE))
        things: set[Term] = {triple.subject for triple in triples}
        things |= {triple.target for triple in triples if triple.predicate not in typing}
        things -= {triple.subject for triple in triples if triple.predicate in naming}
        iris = sorted(thing.value for thing in things if isinstance(thing, NamedNode))
        starts = Counter(re.sub("[^/#:]*$", "", own) for own in iris)
        return [start for start, _ in starts.most_common(_MOST_NAMESPACES)]
