"""Edges to the arrays that the networks train on. A batch's answers are its shared negatives."""

import math
from typing import Any

import numpy as np

from kbqa.links.edges import Edges
from kbqa.links.evidence import MOST_IN_TRAINING
from kbqa.links.knowledge import Knowledge
from kbqa.links.queries import Queries, Query
from kbqa.links.ragged import places_in_runs
from kbqa.links.training.evidence_network import FAR_BELOW
from kbqa.links.vector_inputs import VectorInputs
from kbqa.store.arrays import Ints


def edge_queries(knowledge: Knowledge, positions: Ints, unlinked: np.ndarray) -> Queries:
    edges = knowledge.edges
    given, steps = edges.starts(positions), edges.steps(positions)
    keys = knowledge.mentions.keys(given), knowledge.relations.keys(steps // 2)
    texts = list(map(Query, *keys, (steps & 1 == 1).tolist()))
    return Queries(texts, given, steps, edges.ends[positions], unlinked)


def lstm_batch(knowledge: Knowledge, queries: Queries, drawn: Ints) -> dict[str, Any]:
    """`drawn` are mentions to add to the negatives."""
    candidates = np.union1d(queries.hidden, drawn)
    mentions = np.union1d(candidates, queries.given)
    labels = np.zeros((len(queries.given), len(candidates)), np.float32)
    labels[_places(candidates, *knowledge.edges.answers(queries.given, queries.steps))] = 1
    return _asked(knowledge, queries) | {
        "mentions": knowledge.inputs.mentions(mentions),
        "given": mentions.searchsorted(queries.given),
        "candidates": mentions.searchsorted(candidates),
        "labels": labels,
    }


def evidence_batch(
    knowledge: Knowledge, queries: Queries, drawn: Ints, hidden_evidence: float
) -> dict[str, Any]:
    """Each query sees the graph as it would be without its own triple, as a new query does.

    The last `hidden_evidence` of them get no pairs, so that the dot product must find the answer.
    A row of logits is the answer's, then those of the pairs, then those of the shared negatives.
    """
    inputs, edges, count = knowledge.inputs, knowledge.edges, len(queries.given)
    assert isinstance(inputs, VectorInputs)
    given, steps, answers = queries.given, queries.steps, queries.hidden
    pairs, described = inputs.pairs(queries.first(math.ceil(count * (1 - hidden_evidence))))
    owners, candidates = pairs.owners, pairs.candidates
    shared = np.union1d(answers, drawn)
    others = np.union1d(shared, candidates)
    parts = inputs.ends_of(queries), inputs.mentions(others)
    is_answer = candidates == answers[owners]
    paired = np.where(
        candidates == given[owners], owners, 2 * count + others.searchsorted(candidates)
    )
    paired = np.where(is_answer, count + owners, paired)

    places = places_in_runs(owners)
    slots = np.zeros((count, MOST_IN_TRAINING), np.int32)
    slots[owners, places] = 1 + np.arange(len(owners))
    targets = np.zeros(count, np.int32)
    targets[owners[is_answer]] = 1 + places[is_answer]

    # A true answer is never a negative, and no mention is counted twice.
    is_wrong = edges.find(given[owners], steps[owners], candidates) < 0
    for_pairs = np.full(slots.shape, FAR_BELOW)
    for_pairs[owners, places] = np.where(is_wrong | is_answer, 0, FAR_BELOW)
    for_shared = np.tile(-log_chances(edges, edges.degrees[shared], count, len(drawn)), (count, 1))
    for_shared[_places(shared, *edges.answers(given, steps))] = FAR_BELOW
    for_shared[_places(shared, candidates, owners)] = FAR_BELOW
    offsets = [np.where(targets > 0, FAR_BELOW, 0)[:, None], for_pairs, for_shared]
    # An answer that is left with no edges would give itself away.
    lost = np.bincount(queries.hidden_edges(edges)[1], minlength=count)
    is_fair = ~queries.unlinked | (lost < edges.degrees[answers])
    return _asked(knowledge, queries) | {
        "mentions": [np.concatenate(arrays) for arrays in zip(*parts, strict=True)],
        "given": np.arange(count),
        "answers": count + np.arange(count),
        "shared": 2 * count + others.searchsorted(shared),
        "paired": paired,
        "owners": owners,
        "pairs": described,
        "slots": slots,
        "offsets": np.hstack(offsets, dtype=np.float32),
        "targets": targets,
        "weights": is_fair.astype(np.float32),
    }


def _asked(knowledge: Knowledge, queries: Queries) -> dict[str, Any]:
    inverse = (queries.steps & 1).astype(np.float32)[:, None]
    return {"inverse": inverse, "relations": knowledge.inputs.relations(queries)}


def _places(columns: Ints, mentions: Ints, owners: Ints) -> tuple[Ints, Ints]:
    """The rows and columns of those mentions that are among the sorted `columns`."""
    places = np.minimum(columns.searchsorted(mentions), len(columns) - 1)
    found = columns[places] == mentions
    return owners[found], places[found]


def log_chances(edges: Edges, degrees: Ints, answers: int, drawn: int) -> np.ndarray:
    """Of being among a batch's negatives. Uncorrected, common answers would be ranked too low."""
    expected = answers * degrees / len(edges) + drawn / len(edges.degrees)
    return np.log(-np.expm1(-expected))
