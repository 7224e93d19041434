"""Freebase's fact lines. FB2M has 26 million ids in them, so Arrow splits and numbers them."""

from collections.abc import Callable
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa.errors import KBQAError
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.freebase import freebase_id

_BLOCK_CHARACTERS = 2**22

Ints = NDArray[np.integer]


def read_facts(text: TextIO, graph: Graph, report: SourceReport) -> None:
    node_ids, relations, object_counts = [], [], []
    count, ends_whole = 0, True
    while block := text.read(_BLOCK_CHARACTERS) + text.readline():
        ends_whole = block.endswith("\n")
        lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
        fields, sizes = _split(lines, count, ends_whole, report.file)
        starts = np.cumsum(sizes) - sizes
        is_node = np.ones(len(fields), bool)
        is_node[starts + 1] = False
        node_ids.append(fields.filter(is_node))
        relations.append(_numbers([fields.take(starts + 1)], graph.relation))
        object_counts.append(sizes - 2)
        graph.freebase_relations.update(np.flatnonzero(np.bincount(relations[-1])).tolist())
        count += len(lines)

    nodes = _numbers(node_ids, graph.entity)
    del node_ids
    pa.default_memory_pool().release_unused()
    for block_relations, counts in zip(relations, object_counts, strict=True):
        block_nodes, nodes = np.split(nodes, [(counts + 1).sum()])
        subjects = np.cumsum(counts + 1) - counts - 1
        leads = np.column_stack([block_nodes[subjects], block_relations]).repeat(counts, axis=0)
        graph.facts.frombytes(np.column_stack([leads, np.delete(block_nodes, subjects)]).tobytes())
    report.details["lines"] = count
    if not ends_whole:
        report.notices.append("The last line has no line end: the file may be cut short.")


def _split(lines: pa.Array, before: int, ends_whole: bool, file: str) -> tuple[pa.Array, Ints]:
    """The fields of the lines that are not blank, and how many each has."""
    lines = pc.ascii_trim_whitespace(lines)
    filled = np.flatnonzero(pc.binary_length(lines).to_numpy())
    rows = pc.ascii_split_whitespace(lines.take(filled))
    fields, sizes = rows.flatten(), pc.list_value_length(rows).to_numpy()
    last = fields.take(np.cumsum(sizes) - 1)
    slash = pc.find_substring(last, "/").to_numpy()
    has_object = (sizes > 2) & (slash >= 0) & (slash < pc.binary_length(last).to_numpy() - 1)
    for bad in filled[~has_object][:1]:
        is_cut = bad == len(lines) - 1 and not ends_whole
        raise KBQAError(
            f"{file}, line {before + bad + 1}: {lines[bad].as_py()[:80]!r} "
            f"{'is cut short' if is_cut else 'is not subject, relation and objects'}. "
            "Correct the line, or download the file again."
        )
    return fields, sizes


def _numbers(blocks: list[pa.Array], add: Callable[[str], int]) -> Ints:
    """The graph's number for each id. Each spelling is normalised only once."""
    encoded = pa.chunked_array(blocks, pa.string()).dictionary_encode().combine_chunks()
    numbers = [add(freebase_id(spelling)) for spelling in encoded.dictionary.to_pylist()]
    return np.array(numbers, np.int32)[encoded.indices.to_numpy()]
