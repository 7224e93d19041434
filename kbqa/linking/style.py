"""How names and paths are searched for: in Freebase, and in any other KB."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from kbqa.folders import resource


@dataclass(frozen=True)
class Style:
    weights: Mapping[str, float]  # of a mention's features, and of a chain's
    reads_schema: bool  # its headers and types are evidence; Freebase's span most of English
    names_everything: bool  # so many names that nearly any phrase is one
    directions: tuple[bool, ...]  # in which relations are followed; True is backwards
    most_spans: int  # each costs a pass of the encoder
    anchors_per_span: int
    extended_routes: int


def _weights(name: str) -> dict[str, float]:
    return json.loads(resource("ranking.json").read_text(encoding="utf-8"))[name]


@cache
def freebase_style() -> Style:
    return Style(_weights("freebase"), False, True, (False,), 4, 1, 4)


@cache
def own_style() -> Style:
    """The parser was trained on mentions that were scored with these weights."""
    return Style(_weights("other"), True, False, (False, True), 4, 3, 40)
