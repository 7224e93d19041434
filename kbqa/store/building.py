"""Writing a graph as an index folder. The layout is described in docs/formats.md."""

import re
import shutil
import tempfile
import weakref
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import numpy as np

from kbqa.english.columns import Column, read_column
from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.sources.graph import Graph
from kbqa.sources.texts import Texts
from kbqa.store.arrays import Ints, distinct, first_of_runs, narrowed, row_offsets
from kbqa.store.index import Index
from kbqa.store.memory import release_memory
from kbqa.store.name_building import write_names
from kbqa.store.schema import INDEX_FORMAT, Relation

# Types that nearly everything has, and that so say nothing about a node.
_EMPTY_TYPES = ("common.", "type.", "freebase.", "base.", "user.")
_EMPTY_TYPE_LABELS = {"thing", "named individual", "namedindividual", "resource"}
_TYPE_SAMPLE = 2000
_FEW_RELATIONS = 50
_PADDED_CODE = re.compile(r"0\d{4,}")  # an ISBN or a postcode has no size


def write_index(graph: Graph, folder: Path, date_order: str | None = None) -> None:
    """Write the index, and replace `folder` only once it is whole. This uses up the graph."""
    if not graph.relations:  # a database may declare columns that have no rows yet
        raise KBQAError("The KB holds no facts. Give a file with at least one.")
    INDEX_FORMAT.check_replaceable(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        _Writer(graph, draft, date_order).write()


def passing_index(graph: Graph, date_order: str | None) -> Index:
    """An index in a temporary folder, which is removed once nothing uses it."""
    folder = Path(tempfile.mkdtemp(prefix="kbqa-"))
    try:
        write_index(graph, folder / "index", date_order)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    index = Index(folder / "index")
    weakref.finalize(index, shutil.rmtree, folder, ignore_errors=True)
    return index


def _places(marks: np.ndarray) -> Ints:
    """`np.flatnonzero`, without ever holding 64 bits for each where 32 will do."""
    if len(marks) >= 2**31:
        return np.flatnonzero(marks)
    places = np.arange(len(marks), dtype=np.int32)
    return places if marks.all() else places[marks]


def _facts_by_relation(relations: Ints, count: int) -> Iterator[Ints]:
    if count <= _FEW_RELATIONS:  # a pass for each takes less memory than a sort
        return (np.flatnonzero(relations == relation) for relation in range(count))
    order = np.argsort(relations, kind="stable").astype(np.int32)  # narrow ones sort by radix
    return iter(np.split(order, row_offsets(relations, count)[1:-1]))


class _Writer:
    def __init__(self, graph: Graph, folder: Path, date_order: str | None) -> None:
        self.graph = graph
        self.folder = folder
        self.date_order = date_order
        self.size = len(graph.keys)
        self.is_value = np.zeros(self.size, bool)
        self.is_value[graph.value_nodes()] = True
        self.is_measure = np.zeros(self.size, bool)
        self.is_text = np.zeros(self.size, bool)

    def write(self) -> None:
        graph = self.graph
        release_memory(len(graph.facts) // 3)
        self._write_nodes()
        graph.bulk_labels = Texts()
        facts = np.frombuffer(graph.facts, np.int32).reshape(-1, 3).T
        two_way = facts
        if graph.freebase_relations:
            two_way = facts[:, ~np.isin(facts[1], list(graph.freebase_relations))]
        degrees = np.diff(row_offsets(self._write_edges("in", *two_way[::-1])[0], self.size))
        subjects, relations, targets = self._write_edges("out", *facts)
        graph.facts = array("i")
        del facts, two_way
        release_memory(len(subjects))
        degrees += np.diff(row_offsets(subjects, self.size))
        type_labels, main_types = self._write_types(subjects, relations)
        described = self._describe_relations(subjects, relations, targets, type_labels, main_types)
        count = len(subjects)
        del subjects, relations, targets  # the names need their room
        release_memory(count)
        # A number is found by its value, not by its spelling.
        named_values = np.flatnonzero(self.is_value & (self.is_text | ~self.is_measure))
        write_names(graph, named_values, degrees, self.folder)
        INDEX_FORMAT.write_manifest(
            self.folder,
            {
                "built": datetime.now(UTC).isoformat(timespec="seconds"),
                "entities": int((~self.is_value).sum()),
                "values": int(self.is_value.sum()),
                "facts": count,
                "date_order": self.date_order,
                "sources": [asdict(report) for report in graph.reports],
                "rdf": graph.rdf,
                "types": type_labels,
                "relations": [asdict(relation) for relation in described],
            },
        )

    def _save(self, **arrays: np.ndarray) -> None:
        for name, own in arrays.items():
            np.save(self.folder / f"{name}.npy", own)

    def _write_nodes(self) -> None:
        keys = self.graph.keys
        hashes = np.fromiter(map(zlib.crc32, keys.encoded()), np.uint32, self.size)
        # With the node in its low bits, a hash sorts without an index, which is much faster.
        packed = np.sort(hashes.astype(np.uint64) << 32 | np.arange(self.size, dtype=np.uint64))
        self._save(key_hashes=(packed >> 32).astype(np.uint32))
        self._save(key_hash_nodes=packed.astype(np.uint32).view(np.int32), is_value=self.is_value)
        self._save(key_text=np.frombuffer(keys.data, np.uint8), key_offsets=np.array(keys.offsets))
        self._write_labels()

    def _write_labels(self) -> None:
        graph = self.graph
        labels, nodes = graph.bulk_labels, np.frombuffer(graph.bulk_labelled, np.int32)
        if graph.labels or (np.diff(nodes) <= 0).any():
            by_node = dict(chain(zip(nodes.tolist(), labels, strict=True), graph.labels.items()))
            nodes = np.sort(np.fromiter(by_node, np.int32))
            labels = Texts(map(by_node.__getitem__, nodes.tolist()))
        offsets = np.zeros(self.size + 1, np.int64)
        offsets[nodes + 1] = np.diff(labels.offsets)
        self._save(label_text=np.frombuffer(labels.data, np.uint8), label_offsets=offsets.cumsum())

    def _write_edges(
        self, side: str, starts: Ints, relations: Ints, ends: Ints
    ) -> tuple[Ints, Ints, Ints]:
        """Sort the edges, drop repeats, and group them by node and then by relation."""
        count = len(self.graph.relations)
        if self.size**2 * count < 2**63:  # one packed key sorts ten times faster than three
            packed = starts.astype(np.int64)
            for factor, part in ((count, relations), (self.size, ends)):
                packed *= factor
                packed += part
            packed.sort()
            if not (is_new := first_of_runs(packed)).all():
                packed = packed[is_new]
            starts, ends = np.empty(len(packed), np.int32), np.empty(len(packed), np.int32)
            relations = np.empty(len(packed), np.min_scalar_type(count))
            np.divmod(packed, self.size, packed, ends, casting="unsafe")
            np.divmod(packed, count, starts, relations, casting="unsafe")
            del packed
        else:
            order = np.lexsort((ends, relations, starts))
            order = order[first_of_runs(starts[order], relations[order], ends[order])]
            starts, relations, ends = starts[order], relations[order], ends[order]
        is_first = first_of_runs(starts, relations)
        self._save(**{f"{side}_groups": narrowed(row_offsets(starts[is_first], self.size))})
        self._save(**{f"{side}_relations": relations[is_first].astype(np.int32)})
        self._save(**{f"{side}_offsets": _places(np.append(is_first, True))})
        self._save(**{f"{side}_nodes": ends})
        return starts, relations, ends

    def _write_types(self, subjects: Ints, relations: Ints) -> tuple[list[str], Ints]:
        """Each type's members, and each node's main type: the commonest that it has."""
        graph = self.graph
        types = dict(graph.types)
        nodes, node_types = np.frombuffer(graph.typings, np.int32).reshape(-1, 2).T
        # A subject of `people.person.gender` is a `people.person`.
        implied = np.full(len(graph.relations), -1, np.int32)
        for key, relation in graph.relations.items():
            if relation in graph.freebase_relations:
                implied[relation] = types.setdefault(key.rpartition(".")[0], len(types))
        if graph.freebase_relations:
            typed = first_of_runs(subjects, implied[relations]) & (implied[relations] >= 0)
            nodes = np.concatenate([nodes, subjects[typed]])
            node_types = np.concatenate([node_types, implied[relations[typed]]])
        node_types, nodes = np.divmod(
            distinct(node_types.astype(np.int64) * self.size + nodes), self.size
        )
        offsets = row_offsets(node_types, len(types))
        main_types = np.full(self.size, -1, np.int32)
        labels = list(types)
        for index in np.argsort(np.diff(offsets), kind="stable"):
            label = labels[index]
            if not label.startswith(_EMPTY_TYPES) and label.lower() not in _EMPTY_TYPE_LABELS:
                main_types[nodes[offsets[index] : offsets[index + 1]]] = index
        self._save(type_offsets=offsets, type_nodes=nodes.astype(np.int32), main_types=main_types)
        return labels, main_types

    def _describe_relations(
        self, subjects: Ints, relations: Ints, targets: Ints, labels: list[str], main_types: Ints
    ) -> list[Relation]:
        graph = self.graph

        def commonest_type(nodes: Ints) -> str:
            types = main_types[distinct(nodes[:: 1 + len(nodes) // _TYPE_SAMPLE])]
            counts = Counter(types[types >= 0].tolist())
            return labels[counts.most_common(1)[0][0]] if counts else ""

        described, measured, numbers = [], [], []
        by_relation = _facts_by_relation(relations, len(graph.relations))
        for (key, relation), facts in zip(graph.relations.items(), by_relation, strict=True):
            objects = targets[facts]
            values = distinct(objects[self.is_value[objects]])
            kind, problem, parsed = "link", None, np.full(len(values), np.nan)
            if 2 * self.is_value[objects].sum() > len(objects):
                texts = graph.keys.take(values)
                is_code = any(map(_PADDED_CODE.fullmatch, texts[:_TYPE_SAMPLE]))
                column = Column("text") if is_code else read_column(texts, self.date_order)
                kind, problem = column.kind, column.problem
                parsed = parsed if column.numbers is None else column.numbers
            known = ~np.isnan(parsed)
            self.is_measure[values[known]] = True
            self.is_text[values[~known]] = True
            measured.append(values[known])
            numbers.append(parsed[known])
            described.append(
                Relation(
                    key=key,
                    label=graph.relation_labels.get(relation, key),
                    facts=len(facts),
                    freebase=relation in graph.freebase_relations,
                    kind=kind,
                    subject_type=commonest_type(subjects[facts]),
                    object_type=commonest_type(objects) if kind == "link" else "",
                    problem=problem,
                )
            )
        self._save(
            measure_offsets=np.cumsum([0, *map(len, measured)]),
            measure_nodes=np.concatenate(measured),
            measure_numbers=np.concatenate(numbers),
        )
        return described
