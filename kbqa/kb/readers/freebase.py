"""Freebase's fact files (FB2M, FB5M) and name files."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TextIO

import numpy as np

from kbqa.errors import KBQAError
from kbqa.kb.arrays import Ints
from kbqa.kb.graph import Graph, SourceReport
from kbqa.kb.readers.files import open_text, read_head
from kbqa.kb.readers.options import ReadOptions

_SITE = "www.freebase.com/"
_PREFIX = re.compile(r"^<?(?:(?:https?://)?(?:www\.freebase\.com|rdf\.freebase\.com/ns)|fb:)?/?")
_ESCAPE = re.compile(r'\\(["\\])')
_NAME, _CASED_NAME = "type.object.name", "type.object.en_name"
_ALIASES = ("common.topic.alias", "common.topic.en_alias")
_BLOCK_CHARACTERS = 2**17
_LINE_END = "\0"  # stands in for a line end, which `split` would drop


def freebase_id(text: str) -> str:
    """`m.0btc7` for `www.freebase.com/m/0btc7`, `/m/0btc7` and `<fb:m.0btc7>`."""
    if text.startswith(_SITE):
        return text[len(_SITE) :].replace("/", ".")
    if text.startswith("<fb:"):
        return text[4:].rstrip(">")
    return _PREFIX.sub("", text).rstrip(">").replace("/", ".")


def read(path: Path, options: ReadOptions, graph: Graph) -> None:
    holds_names = read_head(path, options).lstrip().startswith("<")
    report = SourceReport(path.name, "freebase names" if holds_names else "freebase")
    with open_text(path, options) as lines:
        (_read_names if holds_names else _read_facts)(lines, graph, report)
    graph.reports.append(report)


class _Numbering(dict[str, int]):
    """Normalises each spelling of an id only once."""

    def __init__(self, add: Callable[[str], int]) -> None:
        self._add = add

    def __missing__(self, spelling: str) -> int:
        self[spelling] = number = self._add(freebase_id(spelling))
        return number

    def of(self, spellings: np.ndarray) -> Ints:
        return np.fromiter(map(self.__getitem__, spellings.tolist()), np.int32, len(spellings))


def _read_facts(text: TextIO, graph: Graph, report: SourceReport) -> None:
    """FB2M has 11 million lines, so they are split and numbered a block at a time."""
    nodes, relations = _Numbering(graph.entity), _Numbering(graph.relation)
    count, ends_whole = 0, True
    while block := text.read(_BLOCK_CHARACTERS) + text.readline():
        ends_whole = block.endswith("\n")
        marked = (block.removesuffix("\n") + "\n").replace("\n", f" {_LINE_END} ")
        fields = np.array(marked.split(), object)
        ends = np.flatnonzero(fields == np.array(_LINE_END, object))
        sizes = np.diff(ends, prepend=-1) - 1
        has_object = np.array(["/" in last[:-1] for last in fields[ends - 1].tolist()])
        for bad in np.flatnonzero((sizes > 0) & ((sizes < 3) | ~has_object))[:1]:
            line = "\t".join(fields[ends[bad] - sizes[bad] : ends[bad]])
            is_cut = bad == len(ends) - 1 and not ends_whole
            raise KBQAError(
                f"{report.file}, line {count + bad + 1}: {line[:80]!r} "
                f"{'is cut short' if is_cut else 'is not subject, relation and objects'}. "
                "Correct the line, or download the file again."
            )
        starts, objects = (ends - sizes)[sizes > 0], sizes[sizes > 0] - 2
        is_node = np.ones(len(fields), bool)
        is_node[ends] = is_node[starts + 1] = False
        numbers = np.zeros(len(fields), np.int32)
        numbers[is_node] = nodes.of(fields[is_node])
        is_node[starts] = False
        leads = np.column_stack([numbers[starts], relations.of(fields[starts + 1])])
        facts = np.column_stack([leads.repeat(objects, axis=0), numbers[is_node]])
        graph.facts.frombytes(facts.tobytes())
        count += len(ends)
    graph.freebase_relations.update(relations.values())
    report.details["lines"] = count
    if not ends_whole:
        report.notices.append("The last line has no line end: the file may be cut short.")


def _read_names(lines: Iterable[str], graph: Graph, report: SourceReport) -> None:
    names = incomplete = 0
    predicate_id = cache(freebase_id)
    for number, line in enumerate(lines, 1):
        fields = line.strip().split("\t")
        if len(fields) < 3 or fields[2] == ".":
            if fields[0] and not (fields[0].startswith("<") and line.endswith("\n")):
                raise KBQAError(
                    f"{report.file}, line {number}: {line.strip()[:80]!r} is not an id, a "
                    "property and a name, separated by tabs. Correct it, or download it again."
                )
            incomplete += bool(fields[0])  # the published file has a few such lines
            continue
        node = graph.entity(freebase_id(fields[0]))
        predicate, text = predicate_id(fields[1]), fields[2]
        if predicate == "type.object.type":
            graph.add_type(node, freebase_id(text))
        elif predicate in (_NAME, _CASED_NAME, *_ALIASES):
            text = text.removesuffix("@en").removeprefix('"').removesuffix('"')
            if "\\" in text:
                text = _ESCAPE.sub(r"\1", text)
            graph.add_name(node, text, alias=predicate in _ALIASES)
            if predicate == _CASED_NAME:
                graph.set_label(node, text)
            names += 1
    report.details["names"] = names
    if incomplete:
        report.notices.append(f"Lines that lack a field were left out: {incomplete}.")
