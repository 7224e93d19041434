"""Entity re-ranking: the relations that a candidate has tell it from its namesakes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbqa.linking.layout import Layout
from kbqa.linking.linked import TOP_K
from kbqa.linking.mentions import Mention, overlap
from kbqa.linking.patterns import Span
from kbqa.mhmn.matcher import EncodedPattern
from kbqa.store.arrays import Floats, Ints, distinct, row_positions
from kbqa.store.index import Index

_KEPT_RELATIONS = 40  # the paper's h
_GOING_ON = 6  # the paper's K'
_BEARERS_SCANNED = 20_000


@dataclass(frozen=True, eq=False)
class Anchor:
    """Where a path starts: one entity, or every spelling of one value."""

    mention: Mention
    nodes: Ints
    is_value: bool
    is_alias: bool
    prominence: float
    score: float


@dataclass(frozen=True)
class Candidates:
    """The linker's top K in its own order, as parallel arrays."""

    mentions: Sequence[Mention]
    owners: Ints  # indexes `mentions`
    nodes: Ints
    is_alias: np.ndarray
    prominence: Floats
    linked: Floats
    reranked: Floats

    def anchor(self, row: int, index: Index) -> Anchor:
        mention, nodes = self.mentions[self.owners[row]], self.nodes[row : row + 1]
        if is_value := bool(index.is_value[nodes[0]]):
            nodes = np.sort(mention.nodes[index.is_value[mention.nodes]])
        details = bool(self.is_alias[row]), float(self.prominence[row]), float(self.linked[row])
        return Anchor(mention, nodes, is_value, *details)

    def only(self, rows: np.ndarray) -> "Candidates":
        arrays = self.owners, self.nodes, self.is_alias, self.prominence, self.linked, self.reranked
        return Candidates(self.mentions, *(array[rows] for array in arrays))


def top_candidates(mentions: Sequence[Mention], layout: Layout, limit: int = TOP_K) -> Candidates:
    weights = layout.style.weights
    rows = [_bearers_tried(mention, layout, limit) for mention in mentions]
    sizes = list(map(len, rows))
    owners = np.repeat(np.arange(len(mentions)), sizes)
    pairs = list(zip(mentions, rows, strict=True))
    nodes = np.concatenate([np.zeros(0, np.int32), *(m.nodes[own] for m, own in pairs)])
    is_alias = np.concatenate([np.zeros(0, bool), *(m.is_alias[own] for m, own in pairs)])
    prominence = np.log1p(layout.index.degrees(nodes))
    linked = np.repeat([mention.score for mention in mentions], sizes)
    linked = linked + weights["alias"] * is_alias + weights["prominence"] * prominence
    order = np.lexsort((nodes, -linked))[:limit]
    linked = linked[order]
    return Candidates(
        mentions, owners[order], nodes[order], is_alias[order], prominence[order], linked, linked
    )


def _bearers_tried(mention: Mention, layout: Layout, limit: int) -> Ints:
    """Of too many namesakes, the best known, and then the best known of each other type."""
    if len(mention.nodes) <= limit:
        return np.arange(len(mention.nodes))
    _, firsts = np.unique(
        layout.index.main_types[mention.nodes[:_BEARERS_SCANNED]], return_index=True
    )
    return np.union1d(np.arange(limit // 2), np.sort(firsts)[: limit // 2])


def rerank(
    candidates: Candidates,
    layout: Layout,
    encoded: Callable[[Span], EncodedPattern],
) -> Candidates:
    """rerank(e) = linker(e) + b * best kept relation of e + c * type_match(e).

    Each span costs a pass of the encoder, so one that is out of `reach` of the lead is left out.
    """
    index, count, weights = layout.index, len(candidates.nodes), layout.style.weights
    best, type_match = np.full(count, -np.inf), np.full(count, -np.inf)
    every_score: list[float] = []
    spans = [mention.span for mention in candidates.mentions]
    lead, is_read = -np.inf, np.zeros(count, bool)
    read: list[Span] = []
    for span in dict.fromkeys(spans):
        rows = np.flatnonzero(np.array([s == span for s in spans])[candidates.owners])
        linked = candidates.linked[rows]
        top = linked.max(initial=-np.inf)
        may_filter = top > weights["least_filter"] and not any(overlap(span, s) for s in read)
        if top < lead - weights.get("reach", np.inf) and not may_filter:
            continue
        is_read[rows] = True
        read.append(span)
        for inverse in layout.style.directions:
            edges = index.sides[inverse]
            nodes = candidates.nodes[rows]
            held = edges.relations[row_positions(edges.groups, nodes)[0]]
            if not len(held):
                continue
            relations = distinct(held)
            paths = [(layout.views(r, inverse, -1),) for r in relations.tolist()]
            pattern = encoded(span)
            pattern.score(paths)
            # NumPy reads plain tuples much faster than named ones.
            scores = np.array([tuple(pattern.scores[path]) for path in paths])
            every_score += scores[:, 0].tolist()
            table = scores[relations.searchsorted(held)]
            holders = np.repeat(rows, edges.groups[nodes + 1] - edges.groups[nodes])
            np.maximum.at(best, holders, table[:, 0])
            np.maximum.at(type_match, holders, table[:, 1])
        gains = weights["relation"] * best[rows] + weights["type_match"] * type_match[rows]
        lead = (linked + gains).max(initial=lead)
    if every_score:
        floor = sorted(every_score)[-_KEPT_RELATIONS:][0]
        type_match[np.isinf(type_match)] = 0
        reranked = (
            candidates.linked
            + weights["relation"] * np.maximum(best, floor)
            + weights["type_match"] * type_match
        )
        candidates = replace(candidates, reranked=reranked)
    return candidates.only(is_read)


def going_on(candidates: Candidates, layout: Layout) -> list[Anchor]:
    """The best overall, and the best few of each span, since a question may name several."""
    anchors: list[Anchor] = []
    counts: dict[Span, int] = {}
    valued: set[Mention] = set()
    for row in np.argsort(-candidates.reranked, kind="stable").tolist():
        mention = candidates.mentions[candidates.owners[row]]
        count = counts.get(mention.span, 0)
        if (len(anchors) < _GOING_ON or count < layout.style.anchors_per_span) and not (
            mention in valued and layout.index.is_value[candidates.nodes[row]]
        ):
            anchors.append(candidates.anchor(row, layout.index))
            counts[mention.span] = count + 1
            valued |= {mention} if anchors[-1].is_value else set()
    return anchors
