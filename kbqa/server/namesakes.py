"""The things that a name in a question fits, each with the way to its own answer."""

from dataclasses import replace
from typing import Any

from kbqa.answering.browsing import told_apart
from kbqa.linking.mentions import overlap
from kbqa.query.tree import Query, Things, every_node
from kbqa.server.addresses import reading_address, with_things
from kbqa.server.live import served
from kbqa.server.showing import Shown

MOST_NAMESAKES = 50


def namesakes_in(shown: Shown) -> tuple[list[dict[str, Any]], int]:
    """The first few, each with the address of the answer for it alone, and how many there are."""
    named, nodes, count = _fitting(shown)
    if named is None or shown.reading is None or count <= max(len(shown.rivals), 1):
        return [], 0
    rows = told_apart(served().index, nodes[:MOST_NAMESAKES])
    for row in rows:
        alone = _about(shown.reading.query, named, row["id"], row["label"])
        row["address"] = reading_address(shown.result.question, alone)
    return rows, count


def narrowed_to(shown: Shown, key: str) -> Query | None:
    """The reading for one of several namesakes, if the question names them."""
    index, (named, nodes, count) = served().index, _fitting(shown)
    node = index.find(key)
    if named is None or shown.reading is None or node is None or count < 2:
        return None
    is_among = key in named.ids or node in nodes
    return _about(shown.reading.query, named, key, index.label(node)) if is_among else None


def _fitting(shown: Shown) -> tuple[Things | None, list[int], int]:
    """The name that fits several things, the first of those, and their number."""
    index, reading, linked = served().index, shown.reading, shown.linked
    if reading is None:
        return None, [], 0
    named = [node for node in every_node(reading.query) if isinstance(node, Things)]
    span = reading.doubt and reading.doubt.span
    if shown.result.reason == "ambiguous" and linked and span:
        place = linked.question.characters(span)
        for things in (own for own in named if own.span and overlap(own.span, place)):
            first = index.find(things.ids[0])
            holding = [m for m in linked.mentions if overlap(m.span, span) and first in m.nodes]
            if first is None or not holding:
                continue
            best = max(holding, key=lambda mention: mention.span[1] - mention.span[0])
            alike = (m for m in linked.mentions if (m.span, m.fit) == (best.span, best.fit))
            bearers = dict.fromkeys(node for mention in alike for node in mention.nodes.tolist())
            kind = index.type_label(first)
            nodes = [n for n in bearers if not index.is_value[n] and index.type_label(n) == kind]
            return things, nodes, len(nodes)
    for things in (own for own in named if len(own.ids) > 1 and shown.outcome):
        found = map(index.find, things.ids[:MOST_NAMESAKES])
        return things, [node for node in found if node is not None], len(things.ids)
    return None, [], 0


def _about(query: Query, named: Things, key: str, label: str) -> Query:
    one = replace(named, ids=(key,), label=label)
    return with_things(query, lambda things: one if things == named else things)
