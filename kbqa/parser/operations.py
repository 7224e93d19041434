"""What a question asks of one relation that M-HMN has chosen: its values, a count, or yes or no.

Freebase has too many relations for a scene, so the parser is shown a KB of that one alone.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from kbqa.catalog.schema import ANYTHING, Catalog, Relation, Type
from kbqa.linking.linked import Holding, Linked
from kbqa.linking.mentions import Mention, overlap
from kbqa.parser.decoding import Breadth, Parser
from kbqa.parser.program import AGGREGATES, COMPARATORS, OPERATORS, ORDERS, Words
from kbqa.parser.scene import Scenes
from kbqa.store.index import NO_NODES

_SURE = 0.8
_BEYOND_A_LOOKUP = {*AGGREGATES, *COMPARATORS, *OPERATORS, *ORDERS, "except", "or", "share"} - {"="}


class Operation(NamedTuple):
    name: str = "list"  # or count, verify, or other: something that no lookup gives
    target: Mention | None = None  # what a yes/no question asks about


def operation_asked(parser: Parser, linked: Linked, subject: Mention, label: str) -> Operation:
    relation = Relation(
        ANYTHING, label, label, "link", "other", ANYTHING, many=True, samples=(label,)
    )
    catalog = Catalog([Type(ANYTHING, ANYTHING, 1, False)], [relation], NO_NODES)
    steps = frozenset([relation.step])
    others = [m for m in linked.mentions if m.score > 0 and not overlap(m.span, subject.span)]
    own = set(subject.nodes.tolist())

    def holding(node: int) -> Holding:
        sides = (frozenset(), steps) if node in own else (steps, frozenset())
        return Holding(ANYTHING, *sides)

    scenes = Scenes(catalog, holding, parser.matcher.vocabulary, parser.word_vector)
    scene = scenes.of(replace(linked, mentions=(subject, *others[:1])))
    chances: dict[Operation, float] = {}
    for written in parser.parse(scene, Breadth(3, 2.5)).programs:
        keywords = {token for token in written.program if isinstance(token, str)}
        spans = [(t.start, t.end) for t in written.program if isinstance(t, Words)]
        target = next((m for m in others if any(overlap(m.span, span) for span in spans)), None)
        asked = Operation()
        if keywords & _BEYOND_A_LOOKUP:
            asked = Operation("count" if keywords & _BEYOND_A_LOOKUP == {"count"} else "other")
        elif "whether" in keywords:
            asked = Operation("verify", target) if target else Operation("other")
        chances[asked] = chances.get(asked, 0.0) + math.exp(written.log_chance)
    whole = sum(chances.values())
    return next((asked for asked, own in chances.items() if own > _SURE * whole), Operation())
