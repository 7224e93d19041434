"""An endpoint's graph. What a sample of it cannot vouch for is asked anew for each query."""

from functools import cache

from pyoxigraph import Literal

from kbqa.catalog.schema import ANYTHING, Catalog, Relation
from kbqa.engines.sparql.amounts import Amounts, Form
from kbqa.engines.sparql.triples import Triples
from kbqa.errors import SourceError
from kbqa.query.tree import Step
from kbqa.sources.endpoints.excerpt import Excerpt
from kbqa.sources.endpoints.terms import Row, iri, is_foreign, select
from kbqa.sources.graphs.vocabulary import RDFS, Role
from kbqa.store.index import Index

MOST_LOCAL_ROWS = 50_000  # from which a median, a deviation or a ranking within groups is made
MOST_ODD_VALUES = 5000


class EndpointTriples(Triples):
    def __init__(self, excerpt: Excerpt, index: Index, catalog: Catalog) -> None:
        super().__init__(index, catalog)
        self._excerpt, self._endpoint = excerpt, excerpt.endpoint
        self.naming[Role.LABEL] = sorted({*self.naming[Role.LABEL], RDFS + "label"})
        self._amounts = cache(self._read_amounts)

    @property
    def has_plain_names(self) -> bool:
        return False

    def is_tidy(self, relation: Relation, is_anchored: bool) -> bool:
        # To look through a large graph would take longer than to allow for it near one thing.
        is_too_large = is_anchored and not self._excerpt.is_whole
        if is_too_large or not super().is_tidy(relation, is_anchored):
            return False
        test = 'isLiteral(?o) || REGEX(STR(?o), "^(mailto|tel):")'
        if relation.kind != "link":
            test = rf'!isLiteral(?o) || {is_foreign("?o")} || REGEX(STR(?o), "^\\s|\\s$|^$")'
        return not self._endpoint.rows(_objects(relation, test), 1)

    def forms(self, relation: Relation) -> list[Form]:
        return self.amounts(relation).forms

    def amounts(self, relation: Relation) -> Amounts:
        return self._amounts(relation.key)

    def _read_amounts(self, key: str) -> Amounts:
        relation = self.catalog.relation(Step(ANYTHING, key))
        order = self.index.manifest["date_order"]
        return Amounts(relation, self._excerpt.literals(key), order, typed=True)

    def odd_literals(self, relation: Relation, forms: list[Form]) -> list[Literal]:
        usual = " || ".join(form.test.replace("\0", "?o") for form in forms) or "false"
        query = _objects(relation, f"isLiteral(?o) && !({usual})") + " ORDER BY ?o"
        rows = self._endpoint.rows(query, MOST_ODD_VALUES + 1)
        if len(rows) > MOST_ODD_VALUES:
            raise self.refusal(
                f"over {MOST_ODD_VALUES:,} values of {relation.label} are in forms that SPARQL "
                "cannot read"
            )
        return [term for row in rows if isinstance(term := row["?o"], Literal)]

    def rows(self, query: str, order: str, purpose: str) -> list[Row]:
        if self._endpoint.count(f"{query} LIMIT {MOST_LOCAL_ROWS + 1}") > MOST_LOCAL_ROWS:
            raise self.refusal(
                f"SPARQL cannot work out {purpose}, and kbqa fetches at most "
                f"{MOST_LOCAL_ROWS:,} rows for one. Narrow it down"
            )
        return self._endpoint.rows(f"{query} ORDER BY {order}", 2 * MOST_LOCAL_ROWS)

    def refusal(self, cause: str) -> Exception:
        return SourceError(f"The endpoint {self._endpoint.address} cannot answer this: {cause}.")


def _objects(relation: Relation, test: str) -> str:
    return select(["?o"], f"?s {iri(relation.key)} ?o FILTER({test})", distinct=True)
