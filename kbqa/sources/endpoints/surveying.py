"""A sample of a large graph: some members of each class, and some holders of each property."""

import logging
from collections.abc import Iterator, Sequence

from pyoxigraph import NamedNode

from kbqa.sources.endpoints.describing import Describer, Triple
from kbqa.sources.endpoints.paging import Endpoint
from kbqa.sources.endpoints.protocol import TooMuchError
from kbqa.sources.endpoints.terms import any_of, braced, iri, select
from kbqa.sources.graphs.vocabulary import Role

MOST_CLASSES = 200
MOST_PROPERTIES = 1000
SAMPLE_TRIPLES = 20_000  # about half from the classes, and half from the properties
LISTING_SECONDS = 30.0
_FIRST_TRIPLES = 100_000  # stand in where the whole graph cannot be listed in time
_TRIPLES_EACH = 10  # that a thing is expected to bring
_MOST_EACH = 200
_THINGS_AT_ONCE = 200
_PATTERNS_AT_ONCE = 20

log = logging.getLogger(__name__)


def survey(endpoint: Endpoint) -> list[Triple]:
    predicates = _listed(endpoint, "?s ?found ?o", MOST_PROPERTIES, "properties")
    describer = Describer(endpoint, predicates)
    typing = any_of(describer.predicates(Role.TYPE))
    classes = _listed(endpoint, f"?s {typing} ?found", MOST_CLASSES, "classes")
    triples: dict[Triple, None] = {}
    for patterns in (
        [f"?thing {typing} {iri(kind)}" for kind in classes],
        [f"?thing {iri(predicate)} ?end" for predicate in predicates],
    ):
        for things in _some_of_each(patterns):
            triples |= dict.fromkeys(describer.describe(things))
    # Wikidata labels a property under another IRI.
    terms = {*classes, *predicates, *(p.replace("/prop/direct/", "/entity/") for p in predicates)}
    return [*triples, *describer.labels(sorted(terms))]


def _listed(endpoint: Endpoint, pattern: str, most: int, what: str) -> list[str]:
    """The different IRIs that ?found takes."""

    def among(rows: str) -> list[str]:
        different = braced(select(["?found"], rows, distinct=True))  # before they are sorted
        query = select(["?found"], different, "FILTER(isIRI(?found))", then="ORDER BY ?found")
        with endpoint.within(LISTING_SECONDS):
            found = [row["?found"] for row in endpoint.rows(query, most + 1)]
        return [term.value for term in found if isinstance(term, NamedNode)]

    first = braced(select(["?found"], pattern, then=f"LIMIT {_FIRST_TRIPLES}"))
    try:
        if len(found := among(pattern)) <= most:
            return found
        found = among(first) + found  # so that the common ones are not left out
    except TooMuchError:
        found = among(first)
    log.warning("Only some of the %s of %s are known to kbqa.", what, endpoint.address)
    return list(dict.fromkeys(found))[:most]


def _some_of_each(patterns: Sequence[str]) -> Iterator[str]:
    each = min(max(SAMPLE_TRIPLES // (2 * _TRIPLES_EACH * max(len(patterns), 1)), 3), _MOST_EACH)
    step = min(max(_THINGS_AT_ONCE // each, 1), _PATTERNS_AT_ONCE)
    for start in range(0, len(patterns), step):
        some = (
            braced(select(["?thing"], pattern, distinct=True, then=f"LIMIT {each}"))
            for pattern in patterns[start : start + step]
        )
        yield braced(select(["?thing"], " UNION ".join(some), distinct=True))
