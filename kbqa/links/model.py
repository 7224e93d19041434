"""`LinkModel`, which predicts from a model folder and needs no training library."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kbqa.errors import KBQAError
from kbqa.links.graphs import LINKS_FORMAT, Graph
from kbqa.links.knowledge import Knowledge
from kbqa.links.phrases import mention_key, relation_key, stored
from kbqa.links.queries import Queries, Query
from kbqa.links.scoring import Scorer, encode_mentions
from kbqa.progress import Progress
from kbqa.store.arrays import Floats
from kbqa.store.source import PathLike

OpenTriple = Sequence[str | None]


class Guess(NamedTuple):
    """`score` is the mention's share among all new answers, or 1 for a `known` fact."""

    mention: str
    score: float
    known: bool = False

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


class LinkModel:
    """Ranks the mentions that it was trained on, for any phrases. Threads may share it."""

    def __init__(self, folder: PathLike) -> None:
        self.path = path = Path(folder).expanduser()
        manifest = LINKS_FORMAT.read_manifest(path)
        try:
            self.training: dict[str, Any] = manifest["training"]
            self._kind = manifest["model"]
            self._network = {name: Graph(path / f"{name}.onnx") for name in manifest["graphs"]}
            self._scorer = Scorer(
                Knowledge(path, self._kind), self._network, stored(path, "answers")
            )
        except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
            raise LINKS_FORMAT.damaged(path, "its arrays cannot be read") from error

    def predict(
        self,
        subject: str | None,
        relation: str,
        object: str | None = None,
        *,
        top: int = 10,
        new_only: bool = False,
    ) -> list[Guess]:
        """Guesses for the side that is None, best first. `new_only` leaves out known facts."""
        return next(self.predict_many([(subject, relation, object)], top=top, new_only=new_only))

    def predict_many(
        self, triples: Iterable[OpenTriple], *, top: int = 10, new_only: bool = False
    ) -> Iterator[list[Guess]]:
        """Each is (subject, relation) or (None, relation, object)."""
        if not isinstance(top, int) or top < 1:
            raise KBQAError(f"top is {top!r}. Give a whole number of at least 1.")
        queries = list(map(query_of, triples))
        scored = zip(queries, self._scorer.scores(queries), strict=True)
        return (self._best(query, scores, top, new_only) for query, scores in scored)

    def _best(self, query: Query, scores: Floats, top: int, new_only: bool) -> list[Guess]:
        knowledge = self._scorer.knowledge
        asked = Queries.of([query], knowledge.mentions, knowledge.relations)
        known, _ = knowledge.edges.answers(asked.given, asked.steps)
        label = partial(knowledge.spellings.label, step=int(asked.steps[0]))
        first = [] if new_only else known[np.argsort(-scores[known], kind="stable")][:top].tolist()
        guesses = [Guess(label(number), 1.0, True) for number in first]
        if (room := min(top - len(first), len(scores) - len(known))) > 0:
            scores[known] = -np.inf
            best = np.sort(np.argpartition(-scores, room - 1)[:room])
            best = best[np.argsort(-scores[best], kind="stable")]
            total = np.exp(scores - scores[best[0]]).sum()
            shares = np.exp(scores[best].astype(np.float64) - scores[best[0]]) / total
            guesses += [
                Guess(label(number), float(f"{share:.5g}"))
                for number, share in zip(best.tolist(), shares.tolist(), strict=True)
            ]
        return guesses


def query_of(triple: OpenTriple) -> Query:
    if isinstance(triple, tuple | list) and len(triple) in (2, 3):
        subject, relation, target = (*triple, None)[:3]
        given = target if subject is None else subject
        are_phrases = all(isinstance(part, str) and part.strip() for part in (given, relation))
        if are_phrases and None in (subject, target):
            return Query(mention_key(str(given)), relation_key(relation), subject is None)
    raise KBQAError(
        f"{triple!r:.100} is not a query. Give a relation with either a subject or an object."
    )


def scorer_of(
    model: LinkModel, progress: Progress | None = None, hide_held_out: bool = False
) -> Scorer:
    """For evaluation. What it returns is no part of the public interface."""
    if not hide_held_out:
        return model._scorer
    knowledge = Knowledge(model.path, model._kind, hide_held_out)
    vectors = encode_mentions(knowledge, model._network, progress or Progress())
    return Scorer(knowledge, model._network, vectors)
