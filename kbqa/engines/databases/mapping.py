"""How a catalog's types and relations lie in a server's tables."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kbqa.catalog.building import Contents, read_contents
from kbqa.catalog.schema import Catalog, Relation
from kbqa.engines.databases.cells import Reader, reader_of
from kbqa.english.units import unit_in_header
from kbqa.english.words import identifier_words
from kbqa.sources.databases.reflection import StoredTable
from kbqa.sources.databases.sampling import Cells, Rows
from kbqa.store.index import Index

_LONGEST_GLOSS = 6  # words
_FIRST_CLAUSE = re.compile(r"[^.,;:(\n]*")


class Link(NamedTuple):
    columns: tuple[str, ...]  # of the target. Several hold a name together.
    is_declared: bool


@dataclass(frozen=True, eq=False)
class Mapped:
    """One table. `labels` describe a row that has no name."""

    stored: StoredTable
    is_whole: bool
    sample: list[Cells]
    readers: dict[str, Reader]
    links: dict[str, Link]
    names: tuple[str, ...]
    labels: tuple[str, ...]


class Mapping:
    """`catalog` is for reading questions. `certain` is for writing SQL: in it, only what the
    server guarantees is unique, since the next row may repeat what no row of the sample does."""

    def __init__(self, rows: Rows, index: Index) -> None:
        contents = read_contents(index)
        reports = [source["details"] for source in index.manifest["sources"]]
        self.database, self.tables = rows.database, dict[str, Mapped]()
        self._reports = dict(zip(contents.catalog.types, reports, strict=True))
        self._stored = dict(zip(contents.catalog.types, rows.kept, strict=True))
        relations = [r for name in self._stored for r in self._add(name, rows, contents)]
        types = [
            replace(kind, is_sampled=not self.tables[kind.name].is_whole)
            for kind in contents.catalog.types.values()
        ]
        self.catalog = Catalog(types, relations, contents.catalog.node_types)
        certain = [replace(r, unique=self._is_unique(r)) for r in relations]
        self.certain = Catalog(types, certain, contents.catalog.node_types)

    def _is_unique(self, relation: Relation) -> bool:
        link = self.tables[relation.owner].links.get(relation.key)
        is_exact = link is not None and link.is_declared
        return is_exact and relation.key in self._stored[relation.owner].unique

    def _add(self, name: str, rows: Rows, contents: Contents) -> list[Relation]:
        stored, report = self._stored[name], self._reports[name]
        kept, places = rows.of(stored), list(stored.columns)
        readers, links, relations = {}, {}, []
        for relation in contents.catalog.owned[name]:
            column, place = stored.columns[relation.key], places.index(relation.key)
            is_padded = any(row[place] != row[place].strip() for row in kept)
            cells = contents.cells[name, relation.key]
            reader, kind = reader_of(column, cells, is_padded)
            readers[relation.key] = reader
            if kind == "link":
                links[relation.key] = self._link(relation, stored, report)
            relations.append(_commented(_as_read(relation, reader, kind), column.comment))
        names = tuple(report["name_columns"])
        is_named = bool(names) and not any(r.blanks for r in relations if r.key in names)
        labels = () if is_named else tuple(report["label_columns"])
        is_whole = rows.kept[stored].is_whole
        self.tables[name] = Mapped(stored, is_whole, kept, readers, links, names, labels)
        return relations

    def _link(self, relation: Relation, stored: StoredTable, report: dict[str, Any]) -> Link:
        by = next(join["by"] for join in report["joins"] if join["column"] == relation.key)
        target = self._stored[relation.target]
        columns = [by] if by in target.columns else self._reports[relation.target]["name_columns"]
        return Link(tuple(columns), stored.references.get(relation.key) == (target.place, by))


def _as_read(relation: Relation, reader: Reader, kind: Any) -> Relation:
    if kind == relation.kind:
        return replace(relation, unreadable=0, problem=None) if reader.is_typed else relation
    if kind != "text":  # the sample had no cell to tell by
        role = relation.role if relation.role in ("key", "name") else "measure"
        return replace(relation, kind=kind, role="time" if kind == "date" else role, problem=None)
    problem = relation.problem or (
        f"The database stores it as text, in a form that it cannot compare as a {relation.kind}. "
        "Make a view in which it has that type."
    )
    return replace(relation, kind=kind, problem=problem, unreadable=0)


def _commented(relation: Relation, comment: str) -> Relation:
    """A short comment says what a header such as `amt` means, so questions may use its words."""
    gloss = (_FIRST_CLAUSE.findall(comment)[0]).strip()
    words, own = (identifier_words(text).split() for text in (gloss, relation.label))
    if not 0 < len(words) <= _LONGEST_GLOSS or set(own) <= set(words) or relation.target:
        return relation
    label = f"{relation.label} ({gloss})"
    unit = relation.unit or (unit_in_header(comment) if relation.kind == "number" else "")
    return replace(relation, label=label, unit=unit)
