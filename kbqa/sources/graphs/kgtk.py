"""KGTK edge files: tab-separated `node1`, `label` and `node2`, with typed values."""

import re
from collections.abc import Iterator
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.statements import Statements, Target, Text
from kbqa.sources.graphs.vocabulary import Role
from kbqa.sources.graphs.wikidata_values import quantity_text, time_text
from kbqa.sources.limits import bounded_lines
from kbqa.sources.options import ReadOptions

_EDGE_COLUMNS = ("node1", "label", "node2")
_UNLABELLED = "linked to"
_COLUMN_ALIASES = {
    **dict.fromkeys(("from", "subject"), "node1"),
    **dict.fromkeys(("predicate", "relation", "relationship"), "label"),
    **dict.fromkeys(("to", "object"), "node2"),
}
_LIST_ITEM = re.compile(r"(?:\\.?|[^|\\])+")
_STRING = re.compile(r'"""(.*)"""|"(.*)"')
_LANGUAGE_STRING = re.compile(r"'(.*)'@([\w-]+)")
_TIME = re.compile(r"\^([^/]+)(?:/(\d\d?))?")
_COORDINATES = re.compile(r"@([-+\d.eE]+)/([-+\d.eE]+)")
_QUANTITY = re.compile(
    r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)(?:\[.*\])?(Q\d+|[a-zA-Z/]*)"
)
_ESCAPE = re.compile(r"""\\([\\|'"nt])""")


def read(path: Path, options: ReadOptions, graph: Graph) -> None:
    statements = Statements()
    report = SourceReport(path.name, "KGTK")
    edge_ids = set()
    loose_ends = 0
    for edge in _edges(path, options):
        edge_ids.add(edge.get("id"))
        loose_ends += not (edge["node1"] and edge["node2"])
        if not edge["node1"]:
            continue
        subject, predicate = _symbol(edge["node1"]), _symbol(edge["label"] or _UNLABELLED)
        # A spreadsheet drops the quotes around a string, which leaves it a symbol.
        is_name = statements.role(predicate) in (Role.LABEL, Role.NAME, Role.ALIAS)
        for item in _LIST_ITEM.findall(edge["node2"]):
            statements.add(subject, predicate, _literal(item) if is_name else _target(item))
        for column in _EDGE_COLUMNS:
            _collect_lifted_labels(edge[column], edge.get(f"{column};label", ""), statements)

    # An edge from another edge's id qualifies that edge.
    if qualified := edge_ids & statements.about.keys():
        report.notices.append(f"The qualifiers of {len(qualified):,} edges were left out.")
        statements.about = {k: v for k, v in statements.about.items() if k not in qualified}
    if loose_ends:
        report.notices.append(f"{loose_ends:,} edges with a blank node1 or node2 were left out.")
    statements.unify_predicates(graph, report)
    statements.write(graph, report)


def _edges(path: Path, options: ReadOptions) -> Iterator[dict[str, str]]:
    header: list[str] = []
    with open_text(path, options) as file:
        for number, line in enumerate(bounded_lines(file, path), 1):
            if not line.strip() or line.startswith("#"):
                continue
            cells = [cell.strip() for cell in line.split("\t")]
            if not header:
                header = _header(cells, f"{path.name}, line {number}")
                needed = 1 + max(map(header.index, _EDGE_COLUMNS))
                continue
            if len(cells) < needed or any(cells[len(header) :]):
                raise KBQAError(
                    f"{path.name}, line {number}: {len(cells)} cells under a header of "
                    f"{len(header)}. Separate the cells with one tab each."
                )
            yield dict(zip(header, cells, strict=False))


def _header(cells: list[str], place: str) -> list[str]:
    names = [cell.strip('"').lower() for cell in cells]
    header = [
        name if _COLUMN_ALIASES.get(name) in names else _COLUMN_ALIASES.get(name, name)
        for name in names
    ]
    if missing := [column for column in _EDGE_COLUMNS if column not in header]:
        raise KBQAError(
            f"{place}: the header has no {missing[0]} column. A KGTK edge file starts with node1, "
            "label and node2, separated by tabs. For a node file, give --format tsv."
        )
    return header


def _collect_lifted_labels(key: str, cell: str, statements: Statements) -> None:
    if not cell or not key or isinstance(_target(key), Text):
        return
    for item in _LIST_ITEM.findall(cell):
        label = _literal(item)
        if label not in statements.about.get(key, {}).get("label", ()):
            statements.add(key, "label", label)


def _literal(item: str) -> Text:
    target = _target(item)
    return target if isinstance(target, Text) else Text(target)


def _symbol(cell: str) -> str:
    target = _target(cell) if cell[0] in "\"'" else _unescaped(cell)
    return target if isinstance(target, str) else target.text


def _target(item: str) -> Target:
    if match := _STRING.fullmatch(item):
        return Text(_unescaped(match[1] or match[2] or ""))
    if match := _LANGUAGE_STRING.fullmatch(item):
        return Text(_unescaped(match[1]), match[2].lower())
    if match := _TIME.fullmatch(item):
        return Text(time_text(match[1], int(match[2]) if match[2] else None))
    if match := _COORDINATES.fullmatch(item):
        return Text(f"{match[1]}, {match[2]}")
    if match := _QUANTITY.fullmatch(item):
        return Text(quantity_text(match[1], match[2]))
    is_plain_value = item in ("True", "False") or not any(map(str.isalpha, item))
    return Text(item) if is_plain_value else _unescaped(item)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)
