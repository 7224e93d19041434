"""What the default model reads: frozen phrase vectors, and each mention's place in the graph."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from kbqa.links.edges import Edges
from kbqa.links.evidence import Evidence, Pairs
from kbqa.links.phrase_encoder import PhraseEncoder, unit
from kbqa.links.phrases import UNSEEN, Phrases, store, stored
from kbqa.links.precedents import PrecedentFinder
from kbqa.links.queries import Queries
from kbqa.links.similar_names import MENTION_NAMES, RELATION_NAMES, NameIndex
from kbqa.progress import Progress
from kbqa.store.arrays import Floats, Ints, first_of_runs

_WIDTH = 256
_SKETCH = 48
_PROFILE = 32
_AXES_SAMPLE = 50_000
_ROWS_AT_ONCE = 100_000


def write_vectors(
    folder: Path, name: str, phrases: Phrases, encoder: PhraseEncoder, progress: Progress
) -> None:
    """Vectors are stored along their principal axes, so that a prefix of one is a sketch of it."""
    raw = encoder.vectors(phrases.keys(), f"Encoding {name}s", progress)
    sample = raw[:: 1 + len(raw) // _AXES_SAMPLE].astype(np.float64)
    centre = sample.sum(0) / (len(sample) + 1)  # a lone phrase must not shrink to nothing
    axes = np.linalg.eigh((sample - centre).T @ (sample - centre))[1][:, ::-1][:, :_WIDTH]
    frame = np.vstack([centre @ axes, axes]).astype(np.float32)
    parts = (raw[i : i + _ROWS_AT_ONCE] for i in range(0, len(raw), _ROWS_AT_ONCE))
    vectors = np.concatenate([_placed(part, frame).astype(np.float16) for part in parts])
    store(folder, **{f"{name}_vectors": vectors, f"{name}_frame": frame})


def write_rows(folder: Path, name: str, facts: Ints, least_facts: int, most: int) -> None:
    """Only phrases with enough facts learn an embedding; a rare one's would just recite them."""
    commonest = np.argsort(-facts, kind="stable")[:most]
    commonest = commonest[facts[commonest] >= least_facts]
    rows = np.zeros(len(facts), np.int32)
    rows[commonest] = np.arange(1, len(commonest) + 1)
    store(folder, **{f"{name}_rows": rows})


def _placed(raw: Floats, frame: Floats) -> Floats:
    return unit(raw.astype(np.float32) @ frame[1:] - frame[0])


def _sketches(vectors: Floats) -> Floats:
    return unit(vectors[:, :_SKETCH].astype(np.float32))


class _Table:
    """The mentions' or the relations' vectors, and their rows among the learned embeddings."""

    def __init__(self, folder: Path, name: str, encoder: PhraseEncoder) -> None:
        self.vectors, self.rows = stored(folder, f"{name}_vectors"), stored(folder, f"{name}_rows")
        self._frame, self._encoder = stored(folder, f"{name}_frame"), encoder

    @property
    def row_count(self) -> int:
        return 1 + int(self.rows.max())

    def look_up(self, numbers: Ints, keys: Sequence[str]) -> tuple[Floats, Ints]:
        vectors = self.vectors[numbers].astype(np.float32)
        for position in np.flatnonzero(numbers == UNSEEN).tolist():
            vectors[position] = _placed(self._encoder.vector(keys[position]), self._frame)
        return vectors, self.rows[numbers] * (numbers != UNSEEN)


class VectorInputs:
    def __init__(self, folder: Path, edges: Edges) -> None:
        encoder = PhraseEncoder(folder)
        self.mention_table = _Table(folder, "mention", encoder)
        self.relation_table = _Table(folder, "relation", encoder)
        self._edges = edges
        self._mentions = _sketches(self.mention_table.vectors)
        self._relations = _sketches(self.relation_table.vectors)
        sketches, precedents = (self._mentions, self._relations), None
        if (folder / f"{RELATION_NAMES}_hashes.npy").exists():  # it came with format 2
            precedents = PrecedentFinder(edges, NameIndex(folder, RELATION_NAMES), *sketches)
        self._evidence = Evidence(edges, NameIndex(folder, MENTION_NAMES), *sketches, precedents)

    def mentions(self, numbers: Ints) -> list[np.ndarray]:
        return self._described(*self.mention_table.look_up(numbers, ()), self._profiles[numbers])

    def ends_of(self, queries: Queries) -> list[np.ndarray]:
        """The given mentions and then the answers, as they would be without the hidden edges."""
        steps, owners = queries.hidden_edges(self._edges)
        numbers = np.concatenate([queries.given, queries.hidden])
        profiles = self._profiles[numbers]
        given, answers = np.split(profiles, 2)
        np.subtract.at(given, owners, self._edge_profiles(steps, queries.hidden[owners]))
        np.subtract.at(answers, owners, self._edge_profiles(steps ^ 1, queries.given[owners]))
        return self._described(*self.mention_table.look_up(numbers, ()), profiles)

    def unseen_mentions(self, keys: Sequence[str]) -> list[np.ndarray]:
        nowhere = np.full(len(keys), UNSEEN)
        profiles = np.zeros_like(self._edge_profiles(nowhere, nowhere))
        return self._described(*self.mention_table.look_up(nowhere, keys), profiles)

    def relations(self, queries: Queries) -> list[np.ndarray]:
        keys = [query.relation for query in queries.texts]
        return list(self.relation_table.look_up(queries.steps // 2, keys))

    def pairs(self, queries: Queries) -> tuple[Pairs, list[np.ndarray]]:
        """The evidence, and what the network reads of it."""
        given, _ = self.mention_table.look_up(queries.given, [q.given for q in queries.texts])
        asked = _sketches(self.relations(queries)[0])
        pairs = self._evidence.pairs(queries, _sketches(given), asked)
        relations, has_edge = pairs.steps // 2, pairs.steps != UNSEEN
        inverse = pairs.steps & 1
        same_way = inverse == queries.steps[pairs.owners] & 1
        edges = np.column_stack([self._relations[relations], inverse, same_way, has_edge])
        rows = (2 * self.relation_table.rows[relations] + inverse) * has_edge
        edges = (edges * has_edge[:, None]).astype(np.float32)
        return pairs, [pairs.features, edges, rows.astype(np.int32)]

    @cached_property
    def _profiles(self) -> Floats:
        """For each mention, the sum of its edges' profiles."""
        edges = self._edges
        sums = None
        for start in range(0, len(edges), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            profiles = self._edge_profiles(edges.steps(part), edges.ends[part])
            if sums is None:
                sums = np.zeros((len(self._mentions), profiles.shape[1]), np.float32)
            starts = edges.starts(part)
            firsts = np.flatnonzero(first_of_runs(starts))
            sums[starts[firsts]] += np.add.reduceat(profiles, firsts)
        assert sums is not None
        return sums

    def _edge_profiles(self, steps: Ints, ends: Ints) -> Floats:
        """A count and the relation under the edge's direction, and then the neighbour."""
        backwards = (steps & 1).astype(np.float32)[:, None]
        relations = self._relations[steps // 2, :_PROFILE]
        sides = [1 - backwards, backwards, relations * (1 - backwards), relations * backwards]
        return np.hstack([*sides, self._mentions[ends, :_PROFILE]])

    @staticmethod
    def _described(vectors: Floats, rows: Ints, profiles: Floats) -> list[np.ndarray]:
        counts = profiles[:, :2]
        total = counts.sum(1, keepdims=True)
        # Between a sum and a mean: agreeing edges say more than one edge does.
        context = profiles[:, 2:] / np.maximum(total, 1) ** 0.75
        context /= np.maximum(np.linalg.norm(context, axis=1, keepdims=True) / 2, 1)
        sizes = np.log1p(np.hstack([counts, total])) / 4
        return [np.hstack([vectors, context / 2, sizes]), rows]
