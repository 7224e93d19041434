"""The SPARQL for an answer that came from RDF files. It is only written, and never run."""

from functools import cache

from pyoxigraph import Literal

from kbqa.catalog.schema import ANYTHING, Catalog, Relation
from kbqa.engines.engine import QueryError
from kbqa.engines.sparql.amounts import EXACT, Amounts, Form
from kbqa.engines.sparql.statement import Sparql
from kbqa.engines.sparql.triples import Triples
from kbqa.query.columns import Column
from kbqa.query.tree import Query, Step
from kbqa.sources.endpoints.terms import Row
from kbqa.sources.graphs.traits import EXACT_NUMBER
from kbqa.sources.graphs.vocabulary import RDF, XSD
from kbqa.store.index import Index

_MOST_TEXTS = 5000  # of a relation, which are looked at to write one query
_MOST_ODD = 100
# A store may spell the others in a way of its own, such as 1.5 for 1.50.
_KEPT_AS_WRITTEN = {RDF + "langString"} | {
    XSD + name for name in ("string", "anyURI", "integer", "boolean", "date", "gYear")
}


class FileTriples(Triples):
    def __init__(self, index: Index, catalog: Catalog) -> None:
        super().__init__(index, catalog)
        self._amounts = cache(self._read_amounts)

    def sparql(self, query: Query, columns: list[Column]) -> str | None:
        """None unless it gives the same answer when it is run on the files."""
        traits = self.traits
        if traits.files != len(self.index.manifest["sources"]):
            return None
        try:
            statement = Sparql(query, columns, self)
        except QueryError:
            return None
        context, text = statement.context, statement.for_people()
        is_other = (
            traits.reworded & context.tidy.keys()
            or any(traits.datatypes[key] - _KEPT_AS_WRITTEN for key in context.read_as_text)
            or (context.reads_names and not traits.has_plain_names)
            or (context.reads_everything and (traits.untidy or traits.lists))
            or "<file:" in text  # a relative IRI means another wherever the file is loaded
        )
        return None if is_other else text

    @property
    def has_plain_names(self) -> bool:
        return self.traits.has_plain_names

    def _is_exact(self, relation: Relation) -> bool:
        is_typed = all(map(EXACT_NUMBER.fullmatch, self.traits.datatypes[relation.key]))
        return is_typed and relation.kind != "date"

    def forms(self, relation: Relation) -> list[Form]:
        return [EXACT] if self._is_exact(relation) else self.amounts(relation).forms

    def amounts(self, relation: Relation) -> Amounts:
        return self._amounts(relation.key)

    def _read_amounts(self, key: str) -> Amounts:
        index, number = self.index, self.index.relation_ids[key]
        if index.relations[number].facts > 20 * _MOST_TEXTS:
            raise self.refusal("the relation is large")
        nodes = index.follow(index.subjects_of(number), number)
        if len(nodes) > _MOST_TEXTS:
            raise self.refusal("the relation has many values")
        relation = self.catalog.relation(Step(ANYTHING, key))
        literals = map(Literal, index.labels(nodes))
        return Amounts(relation, literals, index.manifest["date_order"], typed=False)

    def odd_literals(self, relation: Relation, forms: list[Form]) -> list[Literal]:
        if self._is_exact(relation):
            return []
        odd = [
            own for own, (form, _) in self.amounts(relation).form_of.items() if form not in forms
        ]
        is_respelled = self.traits.datatypes[relation.key] - _KEPT_AS_WRITTEN
        if odd and (len(odd) > _MOST_ODD or is_respelled or relation.key in self.traits.untidy):
            raise self.refusal("its odd values cannot be listed")
        return odd

    def rows(self, query: str, order: str, purpose: str) -> list[Row]:
        raise self.refusal(f"it needs {purpose}")

    def refusal(self, cause: str) -> Exception:
        return QueryError(f"No SPARQL gives this answer, since {cause}.")
