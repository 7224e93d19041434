"""Naming a table's row so that it is found again after its file is sorted or edited."""

from typing import NamedTuple

import numpy as np

from kbqa.catalog.schema import Catalog
from kbqa.english.words import name_key
from kbqa.store.index import Index
from kbqa.store.source import digest

_MOST_COMPARED = 20_000  # rows with one label, each of which has to be read


class Bookmark(NamedTuple):
    """`key` is the row's key, or a digest of its cells where its name is not its alone.
    `id` is only where to look first."""

    type: str
    name: str
    key: str = ""
    id: str = ""


class Bookmarks:
    def __init__(self, index: Index, catalog: Catalog) -> None:
        self._index, self._catalog = index, catalog

    def of(self, node: int) -> Bookmark | None:
        """None for what has a lasting id already, as a graph's entities and all values do."""
        index, table = self._index, self._catalog.type_of(node)
        if not table or not self._catalog.type(table).is_table:
            return None
        name = index.label(node)
        if key := self._key(node, table):
            return Bookmark(table, name, key)
        bearers = index.names.bearers(name_key(name))[0][:50].tolist()
        if len(bearers) < 50 and [n for n in bearers if self._is(n, table, name)] == [node]:
            return Bookmark(table, name)
        return Bookmark(table, name, self._digest(node), index.key(node))

    def find(self, mark: Bookmark) -> list[int]:
        """Its row; none if that is gone, and several if its name has come to be shared."""
        hinted = self._index.find(mark.id) if mark.id and mark.key else None
        if hinted is not None and self._is(hinted, mark.type, mark.name):
            nodes = self._with_key([hinted], mark)
            if nodes:
                return nodes
        nodes = self.called(mark.type, mark.name)
        return self._with_key(nodes[:_MOST_COMPARED], mark) if mark.key else nodes

    def called(self, table: str, name: str) -> list[int]:
        index, names = self._index, list(self._catalog.types)
        bearers = index.names.bearers(name_key(name))[0].tolist()
        if (named := [n for n in bearers if self._is(n, table, name)]) or table not in names:
            return named
        rows = np.flatnonzero(self._catalog.node_types == names.index(table))
        labels = index.keys_and_labels(rows)[1]
        return [row for row, label in zip(rows.tolist(), labels, strict=True) if label == name]

    def _is(self, node: int, table: str, name: str) -> bool:
        return self._catalog.type_of(node) == table and self._index.label(node) == name

    def _with_key(self, nodes: list[int], mark: Bookmark) -> list[int]:
        """Rows that are alike in every cell stand for each other."""
        found = (n for n in nodes if mark.key in (self._key(n, mark.type), self._digest(n)))
        first = next(found, None)
        return [] if first is None else [first]

    def _key(self, node: int, table: str) -> str:
        index = self._index
        for relation in self._catalog.owned[table]:
            if relation.role == "key" and relation.unique and relation.key in index.relation_ids:
                ends = index.follow(np.array([node]), index.relation_ids[relation.key])
                return index.label(ends[0]) if len(ends) else ""
        return ""

    def _digest(self, node: int) -> str:
        index, nodes = self._index, np.array([node])
        cells = [
            (index.relations[relation].key, label)
            for relation in index.relations_of(nodes)
            for label in index.keys_and_labels(index.follow(nodes, relation))[1]
        ]
        return digest(sorted(cells))
