"""Freebase's fact lines. FB2M has 26 million ids in them, so no Python code runs for each one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count, islice
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from kbqa.errors import KBQAError
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.freebase_ids import freebase_id

_BLOCK_CHARACTERS = 2**18
_LINE_END = "\0"  # a field of its own, since splitting drops white space

Ints = NDArray[np.integer]


def read_facts(text: TextIO, graph: Graph, report: SourceReport) -> None:
    spellings, blocks = _Spellings(), []
    lines, ends_whole = 0, True
    while block := text.read(_BLOCK_CHARACTERS) + text.readline():
        ends_whole = block.endswith("\n")
        fields, sizes = spellings.split(block.removesuffix("\n"))
        filled = np.flatnonzero(sizes)
        ends = np.cumsum(sizes)[filled]
        for bad in filled[(sizes[filled] < 3) | ~spellings.are_whole(fields[ends - 1])][:1]:
            line = block.split("\n")[bad].strip()
            is_cut = bad == len(sizes) - 1 and not ends_whole
            raise KBQAError(
                f"{report.file}, line {lines + bad + 1}: {line[:80]!r} "
                f"{'is cut short' if is_cut else 'is not subject, relation and objects'}. "
                "Correct the line, or download the file again."
            )
        blocks.append(_triples(fields, sizes[filled]))
        lines += len(sizes)

    texts = spellings.take_texts()
    nodes = _numbers(texts, [triples[:, ::2] for triples in blocks], graph.entity)
    relations = _numbers(texts, [triples[:, 1] for triples in blocks], graph.relation)
    del texts
    graph.freebase_relations.update(relations[relations >= 0].tolist())
    while blocks:
        triples = blocks.pop(0)
        triples[:, ::2], triples[:, 1] = nodes[triples[:, ::2]], relations[triples[:, 1]]
        graph.facts.frombytes(triples.tobytes())
    report.details["lines"] = lines
    if not ends_whole:
        report.notices.append("The last line has no line end: the file may be cut short.")


class _Spellings:
    """The file's distinct fields, each with a code. A line's end has the code 0."""

    def __init__(self) -> None:
        self._codes = defaultdict(count(1).__next__, {_LINE_END: 0})
        self._is_whole = bytearray()

    def split(self, lines: str) -> tuple[Ints, Ints]:
        """The codes of the fields, and how many each line has."""
        fields = lines.replace(_LINE_END, "\ufffd").replace("\n", f" {_LINE_END} ").split()
        fields.append(_LINE_END)
        codes = np.fromiter(map(self._codes.__getitem__, fields), np.int32, len(fields))
        new = list(islice(reversed(self._codes), len(self._codes) - len(self._is_whole)))
        self._is_whole.extend(0 <= field.find("/") < len(field) - 1 for field in reversed(new))
        return codes[codes != 0], np.diff(np.flatnonzero(codes == 0), prepend=-1) - 1

    def are_whole(self, codes: Ints) -> NDArray[np.bool_]:
        """Whether each goes on after its first slash, as an id does."""
        return np.frombuffer(self._is_whole, bool)[codes]

    def take_texts(self) -> list[str]:
        """The fields in the order of their codes. The table's memory is freed."""
        texts = list(self._codes)
        self._codes.clear()
        return texts


def _triples(fields: Ints, sizes: Ints) -> Ints:
    """A row for each object of each line."""
    starts = np.cumsum(sizes) - sizes
    leads = np.column_stack([starts, starts + 1])
    return np.column_stack([fields[leads].repeat(sizes - 2, axis=0), np.delete(fields, leads)])


def _numbers(texts: Sequence[str], used: Sequence[Ints], add: Callable[[str], int]) -> Ints:
    """The graph's number for each code that is used, and -1 for the others."""
    numbers = np.full(len(texts), -1, np.int32)
    for codes in used:
        numbers[codes] = 0
    wanted = np.flatnonzero(numbers == 0)
    numbers[wanted] = [add(freebase_id(texts[code])) for code in wanted.tolist()]
    return numbers
