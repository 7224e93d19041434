"""Scoring every mention for each query, a block at a time, with a Keras or an exported network."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from kbqa.links.knowledge import Knowledge
from kbqa.links.phrases import UNSEEN
from kbqa.links.queries import Queries, Query
from kbqa.links.vector_inputs import VectorInputs
from kbqa.progress import Progress
from kbqa.store.arrays import Floats

Network = Mapping[str, Callable[[list[np.ndarray]], list[np.ndarray]]]

SCORES_AT_ONCE = 2**28  # 1 GB
_QUERIES_AT_ONCE = 256
_MENTIONS_AT_ONCE = 4096
_KNOWN_LEAD = 100.0
_KEPT_IN_FULL_PRECISION = 2**26  # values


def encode_mentions(knowledge: Knowledge, network: Network, progress: Progress) -> Floats:
    """In half precision, in which OLPBench's take 2.5 GB."""
    count = len(knowledge.mentions)
    starts = range(0, count, _MENTIONS_AT_ONCE)
    vectors = np.zeros((0, 0), np.float16)
    for start in progress.track(starts, "Encoding answers", len(starts)):
        numbers = np.arange(start, min(start + _MENTIONS_AT_ONCE, count))
        (block,) = network["mentions"](knowledge.inputs.mentions(numbers))
        if not start:
            vectors = np.zeros((count, block.shape[1]), np.float16)
        vectors[numbers] = block
    return vectors


class Scorer:
    def __init__(self, knowledge: Knowledge, network: Network, vectors: Floats) -> None:
        self.knowledge, self._network = knowledge, network
        is_small = vectors.size <= _KEPT_IN_FULL_PRECISION
        self._vectors = vectors.astype(np.float32) if is_small else vectors

    def scores(self, texts: Sequence[Query]) -> Iterator[Floats]:
        """For each query, a logit for each mention. The next block overwrites it."""
        knowledge, count = self.knowledge, len(self._vectors)
        size = max(1, min(_QUERIES_AT_ONCE, SCORES_AT_ONCE // count, len(texts)))
        block = np.empty((size, count), np.float32)
        for start in range(0, len(texts), size):
            part = texts[start : start + size]
            scores = block[: len(part)]
            self._fill(scores, Queries.of(part, knowledge.mentions, knowledge.relations))
            yield from scores

    def _fill(self, scores: Floats, queries: Queries) -> None:
        inputs, network = self.knowledge.inputs, self._network
        given = self._vectors[queries.given].astype(np.float32)
        if len(unseen := np.flatnonzero(queries.given == UNSEEN)):
            keys = [queries.texts[position].given for position in unseen.tolist()]
            given[unseen] = network["mentions"](inputs.unseen_mentions(keys))[0]
        inverse = (queries.steps & 1).astype(np.float32)[:, None]
        wanted, *contexts = network["queries"]([given, inverse, *inputs.relations(queries)])
        for start in range(0, len(self._vectors), _MENTIONS_AT_ONCE):
            part = slice(start, start + _MENTIONS_AT_ONCE)
            scores[:, part] = wanted @ self._vectors[part].astype(np.float32, copy=False).T
        if isinstance(inputs, VectorInputs):
            pairs, described = inputs.pairs(queries)
            if len(pairs.owners):
                places = pairs.owners, pairs.candidates
                plain, context = scores[places][:, None], contexts[0][pairs.owners]
                scores[places] = network["pairs"]([plain, context, *described])[0][:, 0]
            # Training never scores a known answer. It comes first, as it does in a prediction.
            known, owners = self.knowledge.edges.answers(queries.given, queries.steps)
            scores[owners, known] += _KNOWN_LEAD
        else:
            scores += inputs.priors
