"""Working out the catalog from an index, whose facts are all that it needs."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import Any

import numpy as np

from kbqa.catalog.cells import Cells, describe, read_cells
from kbqa.catalog.schema import ANYTHING, Catalog, Relation, Type
from kbqa.english.words import name_key
from kbqa.sources.tables.coded import Coded
from kbqa.sources.texts import slices
from kbqa.store.arrays import Ints
from kbqa.store.index import NO_NODES, Index

MOST_CLASSES = 200  # the members of smaller ones are only things
_RESERVED = ("_row", "_name", "_facts", "_members")


@dataclass(frozen=True)
class Contents:
    """A catalog, with the data that an engine loads."""

    catalog: Catalog
    members: dict[str, Ints]
    cells: dict[tuple[str, str], Cells]  # by a relation's owner and key
    keys: dict[tuple[str, str], list[str]]  # a link's own cells, for each of its distinct values


def read_contents(index: Index) -> Contents:
    return _Reader(index).read()


def _unused(name: str, taken: set[str]) -> str:
    """SQL's names ignore case, and none may be empty or hold a NUL."""
    name = name.replace("\0", " ") or "unnamed"
    candidates = (name if n == 1 else f"{name} {n}" for n in range(1, len(taken) + 2))
    name = next(c for c in candidates if c.lower() not in taken)
    taken |= {name.lower(), f"{name.lower()} (text)", f"{name.lower()} (row)"}
    return name


def _by_prefix(index: Index) -> dict[str, list[Ints]]:
    """The entities, by what their ids have before the last colon."""
    runs: dict[str, list[Ints]] = {}
    for nodes in slices(np.flatnonzero(~index.is_value).astype(np.int32)):
        start = 0
        for prefix, run in groupby([key.rpartition(":")[0] for key in index.keys(nodes)]):
            end = start + len(list(run))
            runs.setdefault(prefix, []).append(nodes[start:end])
            start = end
    return runs


class _Reader:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.types: dict[str, Type] = {}
        self.members: dict[str, Ints] = {}
        self.relations: list[Relation] = []
        self.cells: dict[tuple[str, str], Cells] = {}
        self.keys: dict[tuple[str, str], list[str]] = {}
        self.type_of = np.full(len(index.is_value), -1, np.int32)  # a position in `types`
        self.taken = {*_RESERVED, ANYTHING}

    def read(self) -> Contents:
        sources = [source["details"] for source in self.index.manifest["sources"]]
        reports = self._add_tables([details for details in sources if "row_type" in details])
        others = np.flatnonzero((self.type_of < 0) & ~self.index.is_value)
        classes = self._add_classes(others) if len(others) else []
        for name, own in reports.items():
            self._add_columns(name, own, reports)
        for name in classes:
            self._add_properties(name)
        catalog = Catalog(list(self.types.values()), self.relations, self.type_of)
        return Contents(catalog, self.members, self.cells, self.keys)

    def _add_type(self, kind: Type, members: Ints) -> None:
        self.type_of[members] = len(self.types)
        self.types[kind.name], self.members[kind.name] = kind, members

    def _add_tables(self, sources: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
        """Each table's reports: its own, and those of the tables that add facts to its rows."""
        index = self.index
        rows = _by_prefix(index) if sources else {}
        prefixes: Counter[str] = Counter()
        reports: dict[str, list[dict[str, Any]]] = {}
        nodes: dict[str, list[Ints]] = {}
        bases: dict[str, str] = {}
        for details in sorted(sources, key=lambda details: "adds_to" in details):
            table = details["table"]
            prefixes[table] += 1
            prefix = table if prefixes[table] == 1 else f"{table}({prefixes[table]})"
            base = bases.get(details.get("adds_to", ""), prefix)
            bases.setdefault(table, base)
            reports.setdefault(base, []).append(details)
            for own in (prefix, *details.get("parts", ())):
                nodes.setdefault(base, []).extend(rows.pop(own, ()))
        named = {}
        for base, own_reports in reports.items():
            details, name = own_reports[0], _unused(base, self.taken)
            headers = details["name_columns"]
            members = np.sort(np.concatenate([NO_NODES, *nodes[base]]))
            key = index.relation_ids.get(headers[0]) if len(headers) == 1 else None
            by_key = key is not None and any(key in index.relations_of(m) for m in slices(members))
            only = headers[0] if len(headers) == 1 and not by_key else ""
            is_named = bool(headers) and not by_key
            kind = Type(name, details["row_type"], len(members), True, is_named, only, name)
            self._add_type(kind, members)
            named[name] = own_reports
        return named

    def _add_classes(self, entities: Ints) -> list[str]:
        index, first = self.index, len(self.types)
        self._add_type(Type(ANYTHING, ANYTHING, len(entities), False), entities)
        main = set(index.main_types[entities].tolist())
        found = [(t, np.intersect1d(index.members(t), entities)) for t in range(len(index.types))]
        found = [(t, members) for t, members in found if len(members) > (t not in main)]
        found.sort(key=lambda pair: -len(pair[1]))
        # An entity's own type is the commonest that it has, so that one is written last.
        for number, members in reversed(found[:MOST_CLASSES]):
            label = index.types[number]
            if label.lower() != ANYTHING:
                kind = Type(_unused(label, self.taken), label, len(members), False)
                self._add_type(replace(kind, is_named=index.has_label(members[0])), members)
        return list(self.types)[first:]

    def _add_columns(
        self, name: str, own: list[dict[str, Any]], reports: dict[str, list[dict[str, Any]]]
    ) -> None:
        index, kind, members = self.index, self.types[name], self.members[name]
        joins = {join["column"]: join for details in own for join in details["joins"]}
        headers = {
            header: details
            for details in reversed(own)
            for header in details["columns"]
            if details is own[0] or header not in details["name_columns"]
        }
        taken = set(_RESERVED)
        for header in dict.fromkeys(h for d in own for h in d["columns"] if h in headers):
            details, known = headers[header], {}
            reading = {"header": header, "decimal_comma": details.get("decimal_comma")}
            if header == kind.name_key:
                cells, known["role"] = self._names(members), "name"
            elif header in index.relation_ids:
                cells = read_cells(index, members, index.relation_ids[header], **reading)
            else:
                cells = Cells(NO_NODES, NO_NODES, NO_NODES, [], "text")
            if header in details["name_columns"] and kind.is_named:
                known["role"] = "name"
            elif [header] in (details.get("primary_key"), details["name_columns"]):
                known["role"] = "key"
            relation = describe(cells, name, header, header, kind.size, **known)
            if cells.kind == "link":
                target = self._target(cells)
                relation = replace(relation, target=target, reversible=target == name)
                self.keys[name, header] = self._key_cells(cells, joins.get(header), reports)
            elif header in joins and not len(cells.rows):
                tables = {details[0]["table"]: other for other, details in reports.items()}
                if target := tables.get(joins[header]["table"], ""):
                    cells = replace(cells, kind="link")
                    relation = replace(relation, kind="link", target=target)
                    self.keys[name, header] = []
            if not relation.many:
                shown = self.keys[name, header] if cells.kind == "link" else cells.values
                own_text = cells.kind not in ("text", "link") or shown != cells.texts
                relation = replace(relation, column=_unused(header, taken), has_own_text=own_text)
            self.relations.append(relation)
            self.cells[name, header] = cells

    def _names(self, members: Ints) -> Cells:
        """The name column is no fact. A row without a name is labelled by its values."""
        labels = self.index.labels(members)
        has_name = np.isin(members, self.index.names.named_nodes())
        for row in np.flatnonzero(~has_name).tolist():
            has_name[row] = not name_key(labels[row]) or len(labels[row]) > 200
        names = Coded.of(compress(labels, has_name.tolist()))
        nodes = np.full(len(names.texts), -1)
        return Cells(members[has_name], names.codes, nodes, names.texts, "text")

    def _target(self, cells: Cells) -> str:
        types = self.type_of[cells.nodes[cells.codes]]
        return list(self.types)[np.bincount(types[types >= 0]).argmax()]

    def _key_cells(
        self, cells: Cells, join: dict[str, Any] | None, reports: dict[str, list[dict[str, Any]]]
    ) -> list[str]:
        """The keys as the file has them. A key that is itself a link is followed to its end."""
        index, texts, nodes = self.index, list(cells.texts), cells.nodes.copy()
        every = (details for own in reports.values() for details in own)
        further = {(d["table"], own["column"]): own for d in every for own in d["joins"]}
        while join and join["by"] in index.relation_ids:
            rows, keys = index.edges(np.unique(nodes), index.relation_ids[join["by"]])
            places = np.flatnonzero(np.isin(nodes, rows))
            nodes[places] = keys[rows.searchsorted(nodes[places])]
            for place, text in zip(places.tolist(), index.labels(nodes[places]), strict=True):
                texts[place] = text
            join = further.pop((join["table"], join["by"]), None)
        return texts

    def _add_properties(self, name: str) -> None:
        """A property has one kind in all classes, since its facts are stored once."""
        index, members = self.index, self.members[name]
        anything = list(self.types).index(ANYTHING)
        for number in index.relations_of(members):
            key, label = index.relations[number].key, index.relations[number].label
            if name == ANYTHING:
                cells = self.cells[name, key] = read_cells(index, members, number, header=label)
                offered = bool((self.type_of[cells.rows] == anything).any())
            else:
                whole = self.cells[ANYTHING, key]
                cells = _part(whole, np.isin(whole.rows, members))
                offered = label != "type" or len(cells.texts) > 1
            relation = describe(cells, name, key, label, len(members), offered=offered)
            # The parser sees the first few, and a graph means the same in any order.
            relation = replace(relation, samples=tuple(sorted(relation.samples)))
            if cells.kind == "link":
                has_target = (self.type_of[cells.nodes] >= 0).any()
                relation = replace(
                    relation,
                    target=self._target(cells) if has_target else ANYTHING,
                    reversible=bool(np.isin(cells.nodes, cells.rows).any()),
                )
            self.relations.append(relation)


def _part(cells: Cells, kept: np.ndarray) -> Cells:
    used, codes = np.unique(cells.codes[kept], return_inverse=True)
    numbers = None if cells.numbers is None else cells.numbers[used]
    texts = [cells.texts[code] for code in used.tolist()]
    return Cells(
        cells.rows[kept], codes, cells.nodes[used], texts, cells.kind, numbers, cells.problem
    )
