"""A KB that stays where it is. A sample of it serves to read questions, and never answers one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from kbqa.catalog.schema import Catalog
from kbqa.engines.engine import Engine, Fetched, QueryError
from kbqa.engines.groups import group_conditions
from kbqa.engines.lookup import Facts
from kbqa.engines.rows import plain
from kbqa.query import tree
from kbqa.query.outline import shown_path
from kbqa.query.tree import SELF, Path, Query
from kbqa.query.wording import label_words
from kbqa.result import MAX_FACTS
from kbqa.sources.graph import Graph
from kbqa.store.index import Index

_ROWS_WITH_FACTS = 200
_GROUPS_WITH_FACTS = 10


class Sample(ABC):
    """What was read of a database or an endpoint at one time: all of it, if it is small."""

    @abstractmethod
    def graph(self) -> Graph: ...

    @abstractmethod
    def engine(self, index: Index) -> "RemoteEngine":
        """`index` was written from this sample's graph."""

    @abstractmethod
    def read_again(self) -> "Sample": ...


class RemoteEngine(Engine):
    """Its methods raise SourceError when the source fails. `is_outdated` is set once a query has
    shown that the catalog no longer fits the source."""

    is_outdated = False
    may_lack_namesakes = False  # so that a name which the sample has is looked up too

    def __init__(self, index: Index, catalog: Catalog) -> None:
        self.index, self.catalog = index, catalog

    @abstractmethod
    def look_up(self, phrases: Sequence[str]) -> Sample | None:
        """A sample that also holds what bears these names, or None if there is nothing new."""

    def glance(self, query: Query, limit: int) -> Fetched | None:
        """Run a query that an answer can do without. None if the source would take long."""
        return self.run(query, limit)

    def facts(self, query: Query, fetched: Fetched) -> Facts:
        """They come from a second query, for each step of each path in the first."""
        used = (*map(shown_path, query.select), *tree.paths_in(query, (tree.Not, tree.Exists)))
        starts = (Path(path.steps[: n + 1]) for path in used for n in range(len(path.steps)))
        paths = tuple(dict.fromkeys([SELF, *starts]))
        rows = self.rows_used(query, fetched) if len(paths) > 1 else None
        try:
            found = rows and self.glance(replace(rows, select=paths), _ROWS_WITH_FACTS)
        except QueryError:
            found = None
        return self._facts_in(found, paths) if found else Facts([], {})

    def rows_used(self, query: Query, fetched: Fetched) -> Query | None:
        """A query for the rows that the result was made from."""
        if not query.is_aggregated:
            return None if query.distinct and query.is_ranked else replace(query, distinct=False)
        conditions = tree.conjuncts(query.where)
        if query.group and (query.is_ranked or query.having):
            records = fetched.records[:_GROUPS_WITH_FACTS]
            groups = (group_conditions(query, fetched, record, self.index) for record in records)
            if not (known := tuple(tree.And(tuple(own)) for own in groups if own)):
                return None
            conditions.append(tree.Or(known))
        return Query(query.root, where=tree.all_of(conditions))

    def _facts_in(self, found: Fetched, paths: Sequence[Path]) -> Facts:
        outputs = dict(zip((c.value for c in found.columns), found.statement.outputs, strict=True))
        triples: dict[tuple[str, str, str], None] = {}
        labels: dict[str, str] = {}
        for record in found.records:
            ends: dict[Path, str] = {}
            for path in paths:
                value, text, row = (None if p is None else record[p] for p in outputs[path])
                if row is not None:
                    ends[path], labels[row] = row, value or row
                elif (cell := plain(value) if text is None else text) is not None:
                    ends[path] = str(cell)
            for path in paths[1:]:
                step, pair = path.steps[-1], (ends.get(Path(path.steps[:-1])), ends.get(path))
                subject, target = pair[::-1] if step.inverse else pair
                if subject and target:
                    triples[subject, step.relation, target] = None
                    labels[step.relation] = label_words(self.catalog.relation(step).label)
        return Facts(list(triples)[:MAX_FACTS], labels)
