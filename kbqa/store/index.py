"""An index folder, memory-mapped: opening it reads only its manifest."""

import zlib
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kbqa.sources.texts import unpack
from kbqa.store.arrays import Floats, Ints, distinct, row_positions
from kbqa.store.mapping import open_array
from kbqa.store.names import Names
from kbqa.store.schema import INDEX_FORMAT, Relation

NO_NODES: Ints = np.zeros(0, np.int32)
_MANY_NODES = 1000


class Edges(NamedTuple):
    """One direction's edges: a node has a group per relation, and a group lists nodes."""

    groups: Ints
    relations: Ints
    offsets: Ints
    nodes: Ints


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = INDEX_FORMAT.read_manifest(folder)
        try:
            self.relations = [Relation(**fields) for fields in self.manifest["relations"]]
            self.types: list[str] = self.manifest["types"]
            self._arrays = arrays = {
                name.removesuffix(".npy"): open_array(folder / name)
                for name in self.manifest["files"]
                if name.endswith(".npy")
            }
            self.names = Names(folder, arrays)
            self.sides = [
                Edges(*(arrays[f"{side}_{part}"] for part in Edges._fields))
                for side in ("out", "in")
            ]
            self.is_value = arrays["is_value"]
            self.main_types: Ints = arrays["main_types"]
        except (ValueError, KeyError, TypeError, RuntimeError) as error:
            raise INDEX_FORMAT.damaged(folder, "its arrays cannot be read") from error
        self.is_freebase = all(relation.freebase for relation in self.relations)

    @cached_property
    def relation_ids(self) -> dict[str, int]:
        return {relation.key: number for number, relation in enumerate(self.relations)}

    @cached_property
    def relations_by_key(self) -> dict[str, Relation]:
        return {relation.key: relation for relation in self.relations}

    def notices(self) -> list[str]:
        """What the readers left out or could not be sure of."""
        sources = self.manifest["sources"]
        return [f"{source['file']}: {notice}" for source in sources for notice in source["notices"]]

    def summary(self) -> dict[str, Any]:
        manifest = self.manifest
        return {
            "entities": manifest["entities"],
            "relations": len(self.relations),
            "facts": manifest["facts"],
            "values": manifest["values"],
            "types": len(self.types),
            "built": manifest["built"],
            "format_version": manifest["version"],
            "sources": manifest["sources"],
            "problems": [f"{r.label}: {r.problem}" for r in self.relations if r.problem],
        }

    def key(self, node: int) -> str:
        return self._text("key", node)

    def label(self, node: int) -> str:
        return self._text("label", node) or self.key(node)

    def keys_and_labels(self, nodes: Ints) -> tuple[list[str], list[str]]:
        keys = self._texts("key", nodes)
        return keys, [
            label or key for label, key in zip(self._texts("label", nodes), keys, strict=True)
        ]

    def labels(self, nodes: Ints) -> list[str]:
        """Those of `keys_and_labels`, without reading the keys that they hide."""
        offsets = self._arrays["label_offsets"]
        is_labelled = offsets[nodes + 1] > offsets[nodes]
        if is_labelled.all() or not is_labelled.any():
            return self._texts("label" if is_labelled.any() else "key", nodes)
        return self.keys_and_labels(nodes)[1]

    def keys(self, nodes: Ints) -> list[str]:
        return self._texts("key", nodes)

    def has_label(self, node: int) -> bool:
        offsets = self._arrays["label_offsets"]
        return bool(self.is_value[node] or offsets[node + 1] > offsets[node])

    def find(self, key: str) -> int | None:
        """The entity with this key, else the value with this text."""
        hashes = self._arrays["key_hashes"]
        wanted = np.uint32(zlib.crc32(key.encode(errors="replace")))
        span = slice(hashes.searchsorted(wanted), hashes.searchsorted(wanted, "right"))
        nodes = [n for n in self._arrays["key_hash_nodes"][span].tolist() if self.key(n) == key]
        return min(nodes, key=lambda node: bool(self.is_value[node]), default=None)

    def degrees(self, nodes: Ints) -> Ints:
        """The number of facts that can be followed from each node."""
        out, back = (
            e.offsets[e.groups[nodes + 1]] - e.offsets[e.groups[nodes]] for e in self.sides
        )
        return out + back

    def relations_of(self, nodes: Ints, inverse: bool = False) -> list[int]:
        edges = self.sides[inverse]
        if len(nodes) == 1:
            node = nodes[0]
            return edges.relations[edges.groups[node] : edges.groups[node + 1]].tolist()
        return distinct(edges.relations[row_positions(edges.groups, nodes)[0]]).tolist()

    def edges(self, nodes: Ints, relation: int, inverse: bool = False) -> tuple[Ints, Ints]:
        """The start and the end of each edge that leaves these nodes by the relation."""
        edges = self.sides[inverse]
        if len(nodes) > _MANY_NODES and (np.diff(nodes) == 1).all():  # as a table's rows are
            starts = edges.groups[nodes[0] : nodes[-1] + 2]
            groups = np.flatnonzero(edges.relations[starts[0] : starts[-1]] == relation) + starts[0]
            owners = nodes.copy()
            if len(groups) < len(nodes):  # no node has two groups of one relation
                owners = nodes[starts.searchsorted(groups.astype(starts.dtype), "right") - 1]
        else:
            groups, owners = row_positions(edges.groups, nodes)
            wanted = edges.relations[groups] == relation
            groups, owners = groups[wanted], owners[wanted]
        firsts = edges.offsets[groups]
        sizes = edges.offsets[groups + 1] - firsts
        if (sizes == 1).all():
            return owners, edges.nodes[firsts]
        return np.repeat(owners, sizes), edges.nodes[row_positions(edges.offsets, groups)[0]]

    def follow(self, nodes: Ints, relation: int, inverse: bool = False) -> Ints:
        """The distinct nodes that the relation leads to, in order."""
        if len(nodes) != 1:
            return distinct(self.edges(nodes, relation, inverse)[1])
        own = self.relations_of(nodes, inverse)
        if relation not in own:
            return NO_NODES
        edges = self.sides[inverse]
        group = edges.groups[nodes[0]] + own.index(relation)
        return edges.nodes[edges.offsets[group] : edges.offsets[group + 1]]

    def subjects_of(self, relation: int) -> Ints:
        """Every node that has the relation. This scans the KB."""
        edges = self.sides[False]
        return edges.groups.searchsorted(np.flatnonzero(edges.relations == relation), "right") - 1

    def members(self, type_id: int) -> Ints:
        offsets = self._arrays["type_offsets"]
        return self._arrays["type_nodes"][offsets[type_id] : offsets[type_id + 1]]

    def type_label(self, node: int) -> str:
        type_id = self.main_types[node]
        return self.types[type_id] if type_id >= 0 else ""

    def measures(self, relation: int) -> tuple[Ints, Floats]:
        """The relation's values that are numbers, dates or flags, in order, and their numbers."""
        span = slice(*self._arrays["measure_offsets"][relation : relation + 2])
        return self._arrays["measure_nodes"][span], self._arrays["measure_numbers"][span]

    def numbers(self, relation: int, values: Ints) -> Floats:
        """Each value's number under this relation, or NaN."""
        nodes, numbers = self.measures(relation)
        if not len(nodes):
            return np.full(len(values), np.nan)
        places = np.minimum(nodes.searchsorted(values), len(nodes) - 1)
        return np.where(nodes[places] == values, numbers[places], np.nan)

    def _text(self, table: str, node: int) -> str:
        offsets = self._arrays[f"{table}_offsets"]
        return self._arrays[f"{table}_text"][offsets[node] : offsets[node + 1]].tobytes().decode()

    def _texts(self, table: str, nodes: Ints) -> list[str]:
        return unpack(self._arrays[f"{table}_text"].data, self._arrays[f"{table}_offsets"], nodes)
