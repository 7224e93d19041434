"""Freebase's fact files (FB2M, FB5M) and name files."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text, read_head
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.freebase_facts import read_facts
from kbqa.sources.graphs.freebase_ids import freebase_id, name_replaced_ids
from kbqa.sources.limits import bounded_lines
from kbqa.sources.options import ReadOptions

_ESCAPE = re.compile(r'\\(["\\])')
_NAME, _CASED_NAME = "type.object.name", "type.object.en_name"
_ALIASES = ("common.topic.alias", "common.topic.en_alias")


def read(path: Path, options: ReadOptions, graph: Graph) -> None:
    holds_names = read_head(path, options).lstrip().startswith("<")
    report = SourceReport(path.name, "freebase names" if holds_names else "freebase")
    with open_text(path, options) as lines:
        if holds_names:
            _read_names(bounded_lines(lines, path), graph, report)
        else:
            read_facts(lines, graph, report)
    name_replaced_ids(graph)
    graph.reports.append(report)


def read_name_files(options: ReadOptions, graph: Graph) -> None:
    """Read the files of `--names`. One may hold only types, if another holds names."""
    paths, names = list(map(Path, options.names)), len(graph.names)
    for path in paths:
        read(path, options, graph)
    if paths and len(graph.names) == names:
        raise no_names_error(paths[0].name)


def no_names_error(file: str) -> KBQAError:
    return KBQAError(
        f"{file} gives no names. A line should hold an id, <fb:type.object.name> and a quoted "
        "name, separated by tabs."
    )


def _read_names(lines: Iterable[str], graph: Graph, report: SourceReport) -> None:
    names = incomplete = 0
    typings = len(graph.typings)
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
    if not names and len(graph.typings) == typings:
        raise no_names_error(report.file)
    report.details["names"] = names
    if incomplete:
        report.notices.append(f"Lines that lack a field were left out: {incomplete}.")
