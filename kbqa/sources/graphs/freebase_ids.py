"""Freebase's ids: their spellings, and those that it replaced with others."""

import re

import numpy as np

from kbqa.folders import resource
from kbqa.sources.graph import Graph

_SITE = "www.freebase.com/"
_PREFIX = re.compile(r"^<?(?:(?:https?://)?(?:www\.freebase\.com|rdf\.freebase\.com/ns)|fb:)?/?")


def freebase_id(text: str) -> str:
    """`m.0btc7` for `www.freebase.com/m/0btc7`, `/m/0btc7` and `<fb:m.0btc7>`."""
    if text.startswith(_SITE):
        return text[len(_SITE) :].replace("/", ".")
    if text.startswith("<fb:"):
        return text[4:].rstrip(">")
    return _PREFIX.sub("", text).rstrip(">").replace("/", ".")


def name_replaced_ids(graph: Graph) -> None:
    """Give each replaced id the names of its successor. It may be done again after each file.

    FB2M and SimpleQuestions use the old ids, and the name file comes from a later dump.
    """
    for line in resource("freebase", "replaced-ids.tsv").read_text("utf-8").splitlines():
        old, new = map(graph.entities.get, line.split("\t"))
        if old is None or new is None:
            continue
        names = _names_of(new, graph)
        has_own_label = old in graph.labels and (graph.labels[old], False) not in names
        for name, is_alias in sorted(names - _names_of(old, graph)):
            graph.add_name(old, name, alias=is_alias)
        if new in graph.labels and not has_own_label:
            graph.set_label(old, graph.labels[new])


def _names_of(node: int, graph: Graph) -> set[tuple[str, bool]]:
    rows = np.flatnonzero(np.frombuffer(graph.name_nodes, np.int32) == node).tolist()
    return {(graph.names[row], bool(graph.name_is_alias[row])) for row in rows}
