"""The triples of an endpoint from which questions are read: all of them, if they are few."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from kbqa.deadline import off_the_clock
from kbqa.errors import SourceError
from kbqa.sources.endpoints.describing import Describer, Triple, triples_in
from kbqa.sources.endpoints.finding import bearers_of
from kbqa.sources.endpoints.paging import Endpoint
from kbqa.sources.endpoints.protocol import TooMuchError
from kbqa.sources.endpoints.surveying import survey
from kbqa.sources.endpoints.terms import Row
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.rdf import read_quads
from kbqa.sources.limits import MAX_VALUE_CHARACTERS

MOST_TRIPLES = 100_000  # of a graph that is read whole
MOST_LOOKED_UP = 20_000  # triples that are kept beside the sample of a larger one
_EVERYTHING = "SELECT DISTINCT ?s ?p ?o WHERE { ?s ?p ?o }"


class Excerpt:
    def __init__(
        self,
        endpoint: Endpoint,
        read: list[Triple],
        is_whole: bool,
        looked_up: Sequence[Triple] = (),
    ) -> None:
        self.endpoint, self.is_whole = endpoint, is_whole
        self._read, self._looked_up = read, looked_up
        self._triples = [*read, *looked_up]

    @classmethod
    def read(cls, endpoint: Endpoint) -> "Excerpt":
        size = endpoint.count(f"SELECT ?s WHERE {{ ?s ?p ?o }} LIMIT {MOST_TRIPLES + 1}")
        rows = _all_rows(endpoint, size) if size <= MOST_TRIPLES else None
        triples = survey(endpoint) if rows is None else triples_in(rows)
        if not triples:
            raise SourceError(
                f"The endpoint {endpoint.address} holds no facts in its default graph. To name "
                "another, add ?default-graph-uri=IRI to the address."
            )
        return cls(endpoint, triples, rows is not None)

    def graph(self) -> Graph:
        report = SourceReport(str(self.endpoint.address), "SPARQL endpoint")
        if not self.is_whole:
            report.notices.append("It is too large to read whole. These are a sample's figures.")
        readable = (own for own in self._triples if len(own.target.value) <= MAX_VALUE_CHARACTERS)
        # Of several labels the first is taken, and a query takes the first in the alphabet.
        ordered = sorted(readable, key=lambda t: (t.subject.value, t.predicate, t.target.value))
        return read_quads((Quad(s, NamedNode(p), o) for s, p, o in ordered), report)

    def literals(self, predicate: str) -> list[Literal]:
        return self._literals.get(predicate, [])

    @cached_property
    def _literals(self) -> dict[str, list[Literal]]:
        found = defaultdict(list)
        for triple in self._triples:
            if isinstance(literal := triple.target, Literal):
                found[triple.predicate].append(literal)
        return dict(found)

    @cached_property
    def _texts(self) -> set[str]:
        return {literal.value for own in self._literals.values() for literal in own}

    @cached_property
    def _known(self) -> set[tuple[object, ...]]:
        return set(map(_without_blanks, self._triples))

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.endpoint, {triple.predicate for triple in self._triples})

    @cached_property
    def _namespaces(self) -> list[str]:
        return self._describer.unlabelled_namespaces(self._triples)

    def with_names(self, phrases: Sequence[str]) -> "Excerpt | None":
        """One that also tells of what bears these names or values. None if this one does."""
        if not phrases:
            return None
        describer = self._describer
        found = describer.describe(bearers_of(phrases, describer, self._namespaces, self._texts))
        if self._known.issuperset(map(_without_blanks, found)):
            return None
        if self.is_whole:
            with off_the_clock():
                return Excerpt.read(self.endpoint)
        kept = dict.fromkeys([*self._looked_up[-MOST_LOOKED_UP:], *found])
        return Excerpt(self.endpoint, self._read, False, list(kept))


def _all_rows(endpoint: Endpoint, size: int) -> list[Row] | None:
    """In one reply if that can be, since a blank node's name need not last from one to the next."""
    rows = endpoint.first_page(_EVERYTHING, 2 * MOST_TRIPLES)
    if len(rows) >= size:
        return rows
    try:
        return endpoint.rows(f"{_EVERYTHING} ORDER BY ?s ?p ?o", 2 * MOST_TRIPLES)
    except TooMuchError:  # some servers give only the first pages
        return None


def _without_blanks(triple: Triple) -> tuple[object, ...]:
    return tuple(None if isinstance(term, BlankNode) else term for term in triple)
