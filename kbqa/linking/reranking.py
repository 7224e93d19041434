"""Entity re-ranking: the relations that a candidate has tell it from its namesakes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbqa.answering.layout import Layout
from kbqa.answering.reading import Anchor
from kbqa.linking.mentions import Mention, overlap
from kbqa.linking.patterns import Span
from kbqa.mhmn.matcher import EncodedPattern
from kbqa.store.arrays import Floats, Ints, distinct, row_positions

TOP_K = 400  # candidates that are re-ranked
_KEPT_RELATIONS = 40  # the paper's h
_GOING_ON = 6  # the paper's K'
_PER_SPAN = 3
_BEARERS_SCANNED = 20_000


@dataclass
class Candidates:
    """The linker's top K in its own order, as parallel arrays."""

    mentions: Sequence[Mention]
    owners: Ints  # indexes `mentions`
    nodes: Ints
    is_alias: np.ndarray
    prominence: Floats
    linked: Floats
    reranked: Floats

    def anchor(self, row: int, layout: Layout) -> Anchor:
        mention, node = self.mentions[self.owners[row]], self.nodes[row : row + 1]
        features = mention.features | {
            "alias": float(self.is_alias[row]),
            "prominence": float(self.prominence[row]),
            "names": 1.0,
        }
        explains = frozenset(range(*mention.span))
        if not layout.index.is_value[node[0]]:
            return Anchor("entity", mention.span, node, explains, features, mention)
        spellings = np.sort(mention.nodes[layout.index.is_value[mention.nodes]])
        return Anchor("value", mention.span, spellings, explains, features, mention)

    def only(self, rows: np.ndarray) -> "Candidates":
        arrays = self.owners, self.nodes, self.is_alias, self.prominence, self.linked, self.reranked
        return Candidates(self.mentions, *(array[rows] for array in arrays))


def top_candidates(
    mentions: Sequence[Mention], layout: Layout, weights: Mapping[str, float], limit: int = TOP_K
) -> Candidates:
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
    encoded: Callable[[Span | None], EncodedPattern],
    weights: Mapping[str, float],
) -> Candidates:
    """rerank(e) = linker(e) + b * best kept relation of e + c * type_match(e).

    Each span costs a pass of the encoder, so one that is out of `reach` of the lead is left out.
    """
    index, count = layout.index, len(candidates.nodes)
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
        for inverse in (False,) if index.is_freebase else (False, True):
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
        least = _PER_SPAN if not layout.index.is_freebase else 1
        if (len(anchors) < _GOING_ON or count < least) and not (
            mention in valued and layout.index.is_value[candidates.nodes[row]]
        ):
            anchors.append(candidates.anchor(row, layout))
            counts[mention.span] = count + 1
            valued |= {mention} if anchors[-1].kind == "value" else set()
    return anchors
