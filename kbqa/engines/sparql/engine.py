"""Answering from a SPARQL endpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from kbqa.catalog.building import read_contents
from kbqa.engines.engine import Fetched, Record, Statement
from kbqa.engines.remote import RemoteEngine, Sample
from kbqa.engines.sparql.endpoint_triples import EndpointTriples
from kbqa.engines.sparql.lax import is_lax, is_plain
from kbqa.engines.sparql.needs import is_anchored
from kbqa.engines.sparql.records import outputs_of, records_of
from kbqa.engines.sparql.statement import Sparql
from kbqa.query.columns import columns_of
from kbqa.query.tree import Query, Sort
from kbqa.result import MAX_ROWS
from kbqa.sources.address import Address
from kbqa.sources.endpoints.excerpt import Excerpt
from kbqa.sources.endpoints.paging import Endpoint
from kbqa.sources.endpoints.protocol import TooMuchError
from kbqa.sources.graph import Graph
from kbqa.store.index import Index

_GLANCE_SECONDS = 2.0


class EndpointSample(Sample):
    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt

    @classmethod
    def read(cls, address: Address) -> "EndpointSample":
        return cls(Excerpt.read(Endpoint(address)))

    def graph(self) -> Graph:
        return self.excerpt.graph()

    def engine(self, index: Index) -> "EndpointEngine":
        return EndpointEngine(self.excerpt, index)

    def read_again(self) -> "EndpointSample":
        return EndpointSample(Excerpt.read(self.excerpt.endpoint))


@dataclass(frozen=True)
class _Statement(Statement):
    sparql: Sparql


class EndpointEngine(RemoteEngine):
    def __init__(self, excerpt: Excerpt, index: Index) -> None:
        super().__init__(index, read_contents(index).catalog)
        self._excerpt, self._endpoint = excerpt, excerpt.endpoint
        self._triples = EndpointTriples(excerpt, index, self.catalog)
        self.may_lack_namesakes = not excerpt.is_whole

    def look_up(self, phrases: Sequence[str]) -> Sample | None:
        wider = self._excerpt.with_names(phrases)
        return EndpointSample(wider) if wider else None

    @cached_property
    def _is_lax(self) -> bool:
        return is_lax(self._endpoint)

    def _is_beyond_it(self, query: Query) -> bool:
        return not is_plain(query, self.catalog) and self._is_lax

    def is_costly(self, query: Query) -> bool:
        return not (self._excerpt.is_whole or is_anchored(query)) or self._is_beyond_it(query)

    def glance(self, query: Query, limit: int) -> Fetched | None:
        if self._is_beyond_it(query):
            return None
        if self._excerpt.is_whole:
            return self.run(query, limit)
        try:
            with self._endpoint.within(_GLANCE_SECONDS):
                return self.run(query, limit)
        except TooMuchError:
            return None

    def run(self, query: Query, limit: int = MAX_ROWS) -> Fetched:
        if self._is_beyond_it(query):
            raise self._triples.refusal(
                "it departs from SPARQL 1.1, so kbqa sends it only plain lookups, lists, counts, "
                "totals and rankings"
            )
        sparql = Sparql(query, columns_of(query, self.catalog), self._triples)
        records = self._records(sparql, limit + 1)
        statement = _Statement("", [], "", outputs_of(sparql.shown), sparql)
        return Fetched(sparql.columns, statement, records[:limit], len(records) > limit)

    def _records(self, sparql: Sparql, limit: int) -> list[Record]:
        rows = self._endpoint.rows(sparql.first_rows(limit), limit)
        records = records_of(sparql.shown, rows, sparql.context)
        return [(*record, None) for record in records]  # no root rows, since `facts` asks for them

    def sparql(self, query: Query, fetched: Fetched) -> str:
        return _sparql_of(fetched).for_people()

    def count_rows(self, fetched: Fetched) -> int:
        return self._endpoint.count(_sparql_of(fetched).all_rows())

    def count_distinct(self, fetched: Fetched, place: int) -> int:
        return self._endpoint.count(_sparql_of(fetched).all_distinct(place))

    def first_distinct(self, fetched: Fetched, place: int, limit: int) -> list[Record]:
        sparql = _sparql_of(fetched)
        shown, ordered = sparql.shown[place], self._endpoint.rows(sparql.distinct(place), limit)
        places = {row.get(shown.variable): number for number, row in enumerate(ordered)}
        rows = self._endpoint.rows(sparql.distinct_with_labels(place, limit), limit)
        rows.sort(key=lambda row: places.get(row.get(shown.variable), limit))
        return records_of([shown], rows, sparql.context)

    def sorted_by(self, fetched: Fetched, place: int, descending: bool) -> list[Record]:
        first = Sort(fetched.columns[place].value, descending)
        sparql = Sparql(_sparql_of(fetched).query, fetched.columns, self._triples, first)
        return self._records(sparql, MAX_ROWS)


def _sparql_of(fetched: Fetched) -> Sparql:
    assert isinstance(fetched.statement, _Statement)
    return fetched.statement.sparql
