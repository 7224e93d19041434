"""Writing a graph as an index folder. The layout is described in docs/formats.md."""

import re
import zlib
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from kbqa.english.columns import Column, read_column
from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.sources.graph import Graph
from kbqa.store.arrays import Ints, distinct, first_of_runs, pack_texts, row_offsets
from kbqa.store.name_building import write_names
from kbqa.store.schema import INDEX_FORMAT, Relation

# Types that nearly everything has, and that so say nothing about a node.
_EMPTY_TYPES = ("common.", "type.", "freebase.", "base.", "user.")
_EMPTY_TYPE_LABELS = {"thing", "named individual", "namedindividual", "resource"}
_TYPE_SAMPLE = 2000
_PADDED_CODE = re.compile(r"0\d{4,}")  # an ISBN or a postcode has no size


def write_index(graph: Graph, folder: Path, date_order: str | None = None) -> None:
    """Write the index, and replace `folder` only once it is whole."""
    if not graph.facts:
        raise KBQAError("The KB holds no facts. Give a file with at least one.")
    INDEX_FORMAT.check_replaceable(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        _Writer(graph, draft, date_order).write()


class _Writer:
    def __init__(self, graph: Graph, folder: Path, date_order: str | None) -> None:
        self.graph = graph
        self.folder = folder
        self.date_order = date_order
        self.size = len(graph.keys)
        self.is_value = np.zeros(self.size, bool)
        self.is_value[list(graph.values.values())] = True
        self.is_measure = np.zeros(self.size, bool)
        self.is_text = np.zeros(self.size, bool)

    def write(self) -> None:
        graph = self.graph
        self._write_nodes()
        facts = np.frombuffer(graph.facts, np.int32).reshape(-1, 3).T
        subjects, relations, targets = self._write_edges("out", *facts)
        two_way = ~np.isin(np.arange(len(graph.relations)), list(graph.freebase_relations))
        kept = two_way[relations]
        self._write_edges("in", targets[kept], relations[kept], subjects[kept])
        degrees = np.bincount(subjects, minlength=self.size)
        degrees += np.bincount(targets[kept], minlength=self.size)

        type_labels, main_types = self._write_types(subjects, relations)
        described = self._describe_relations(subjects, relations, targets, type_labels, main_types)
        # A number is found by its value, not by its spelling.
        named_values = np.flatnonzero(self.is_value & (self.is_text | ~self.is_measure))
        write_names(graph, named_values, degrees, self.folder)
        INDEX_FORMAT.write_manifest(
            self.folder,
            {
                "built": datetime.now(UTC).isoformat(timespec="seconds"),
                "entities": len(graph.entities),
                "values": len(graph.values),
                "facts": len(subjects),
                "date_order": self.date_order,
                "sources": [asdict(report) for report in graph.reports],
                "types": type_labels,
                "relations": [asdict(relation) for relation in described],
            },
        )

    def _save(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def _write_nodes(self) -> None:
        keys, labels = self.graph.keys, self.graph.labels
        key_text, key_offsets = pack_texts(keys)
        label_text, label_offsets = pack_texts([labels.get(n, "") for n in range(self.size)])
        hashes = np.fromiter((zlib.crc32(k.encode(errors="replace")) for k in keys), np.uint32)
        by_hash = np.argsort(hashes, kind="stable").astype(np.int32)
        self._save(key_text=key_text, key_offsets=key_offsets, is_value=self.is_value)
        self._save(label_text=label_text, label_offsets=label_offsets)
        self._save(key_hashes=hashes[by_hash], key_hash_nodes=by_hash)

    def _write_edges(
        self, side: str, starts: Ints, relations: Ints, ends: Ints
    ) -> tuple[Ints, Ints, Ints]:
        """Sort the edges, drop repeats, and group them by node and then by relation."""
        count = len(self.graph.relations)
        if self.size**2 * count < 2**63:  # one packed key sorts ten times faster than three
            packed = distinct((starts.astype(np.int64) * count + relations) * self.size + ends)
            ends = (packed % self.size).astype(np.int32)
            packed //= self.size
            starts, relations = (
                (packed // count).astype(np.int32),
                (packed % count).astype(np.int32),
            )
        else:
            order = np.lexsort((ends, relations, starts))
            order = order[first_of_runs(starts[order], relations[order], ends[order])]
            starts, relations, ends = starts[order], relations[order], ends[order]
        groups = np.flatnonzero(first_of_runs(starts, relations))
        arrays = {
            "groups": row_offsets(starts[groups], self.size),
            "relations": relations[groups],
            "offsets": np.append(groups, len(ends)),
            "nodes": ends,
        }
        self._save(**{f"{side}_{name}": array for name, array in arrays.items()})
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
        narrow = relations.astype(np.min_scalar_type(len(graph.relations)))  # sorts by radix
        order = np.argsort(narrow, kind="stable")
        offsets = row_offsets(relations, len(graph.relations))

        def commonest_type(nodes: Ints) -> str:
            types = main_types[distinct(nodes[:: 1 + len(nodes) // _TYPE_SAMPLE])]
            counts = Counter(types[types >= 0].tolist())
            return labels[counts.most_common(1)[0][0]] if counts else ""

        described, measured, numbers = [], [], []
        for key, relation in graph.relations.items():
            facts = order[offsets[relation] : offsets[relation + 1]]
            objects = targets[facts]
            values = distinct(objects[self.is_value[objects]])
            kind, problem, parsed = "link", None, np.full(len(values), np.nan)
            if 2 * self.is_value[objects].sum() > len(objects):
                texts = [graph.keys[value] for value in values.tolist()]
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
