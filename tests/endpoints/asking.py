"""Short ways to open an endpoint and to write queries about :things."""

from kbqa.engines.outcome import TableOutcome
from kbqa.engines.sparql.engine import EndpointSample
from kbqa.query.tree import Path, Step
from kbqa.sources.address import Address
from kbqa.store.building import passing_index

SITE = "http://example.org/"
STAFF = """
:ada a :Employee ; rdfs:label "Ada Okafor" ; :department "Finance" ; :salary 72000 ; :manager :ben .
:ben a :Employee ; rdfs:label "Ben Ito" ; :department "Finance" ; :salary 91000 ; :manager :cleo .
:cleo a :Employee ; rdfs:label "Cleo Marsh" ; :department "Legal" ; :salary 120000 .
:dev a :Employee ; rdfs:label "Dev Rao" ; :department "Legal" ; :salary 68000 ; :manager :cleo .
"""


def engine_of(url):
    sample = EndpointSample.read(Address.of(url))
    return sample.engine(passing_index(sample.graph(), None))


def path(owner, *names):
    return Path(tuple(Step(owner, SITE + name) for name in names))


def outcome_of(engine, query):
    return TableOutcome(query, engine, engine.index)


def rows_of(engine, query):
    return outcome_of(engine, query).asked


def labels(result):
    return sorted(answer.label for answer in result.answers)
