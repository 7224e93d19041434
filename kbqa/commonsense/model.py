"""`CommonsenseModel`, which generates tails and needs no training library."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kbqa.commonsense.base import base_opener
from kbqa.commonsense.decoding import Decoding, Tail, decode
from kbqa.commonsense.events import as_event, is_event
from kbqa.commonsense.files import read_queries
from kbqa.commonsense.folder import TrainedModel
from kbqa.commonsense.prompts import Query, checked_head
from kbqa.commonsense.relations import ATOMIC, CONCEPTNET, relation_key, relation_named
from kbqa.errors import KBQAError
from kbqa.folders import resource
from kbqa.progress import Progress
from kbqa.sources import ReadOptions
from kbqa.store.source import PathLike

MAX_RELATIONS_AT_ONCE = 20  # ConceptNet's others have under 400 tuples each


class CommonsenseModel:
    """A folder from `train`; without one, the bundled adapters. Threads may share it."""

    def __init__(self, folder: PathLike | None = None, *, progress: Progress | None = None) -> None:
        open_base = base_opener(progress or Progress())
        self.path = None if folder is None else Path(folder).expanduser()
        bundled = [resource("commonsense", source) for source in (CONCEPTNET, ATOMIC)]
        parts = [TrainedModel(path, open_base) for path in ([self.path] if self.path else bundled)]
        self._parts = {name: part for part in parts for name in part.phrases}
        self._names = {relation_key(name): name for name in self._parts}
        self.relations: list[str] = list(self._parts)
        self.training: dict[str, Any] = (
            parts[0].training if self.path else {part.path.name: part.training for part in parts}
        )

    def generate(
        self,
        head: str,
        relation: str,
        *,
        top: int = 10,
        decoding: str = "beam",
        k: int = 10,
        seed: int = 0,
    ) -> list[Tail]:
        """Distinct tails, best first. `decoding` is beam, greedy or top-k."""
        queries = [(head, relation)]
        return next(self.generate_many(queries, top=top, decoding=decoding, k=k, seed=seed))

    def generate_many(
        self,
        queries: Iterable[Sequence[str]],
        *,
        top: int = 10,
        decoding: str = "beam",
        k: int = 10,
        seed: int = 0,
    ) -> Iterator[list[Tail]]:
        """Each is (head, relation)."""
        checked = [query_of(self, query) for query in queries]
        return tails_of(self, checked, Decoding(decoding, top, k, seed))


# The functions below are for kbqa's own code, and no part of the public interface.


def query_of(model: CommonsenseModel, pair: Sequence[str]) -> Query:
    if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(pair[1], str):
        raise KBQAError(f"{pair!r:.100} is not a query. Give a head and a relation.")
    if (name := known_relation(model, pair[1])) is None:
        raise KBQAError(
            f"The model has no relation {pair[1]!r:.100}. Use one of: {', '.join(model.relations)}."
        )
    head = checked_head(pair[0])
    return Query(as_event(head) if relation_named(name).source == ATOMIC else head, name)


def queries_about(model: CommonsenseModel, head: str) -> list[Query]:
    """With ATOMIC's relations for an event, and the others for a phrase, as far as it has them."""
    counts = {name: part_for(model, name).counts[name] for name in model.relations}
    is_atomic = {name: relation_named(name).source == ATOMIC for name in counts}
    suiting = [name for name in counts if is_atomic[name] == is_event(checked_head(head))]
    commonest = sorted(suiting or counts, key=lambda name: -counts[name])[:MAX_RELATIONS_AT_ONCE]
    return [query_of(model, (head, name)) for name in commonest]


def queries_in(model: CommonsenseModel, path: Path, options: ReadOptions) -> list[Query]:
    queries = []
    for number, cells in read_queries(path, options):
        try:
            queries.append(query_of(model, cells))
        except KBQAError as error:
            raise KBQAError(f"{path.name}, line {number}: {error}") from error
    return queries


def known_relation(model: CommonsenseModel, spelling: str) -> str | None:
    return model._names.get(relation_key(spelling))


def part_for(model: CommonsenseModel, relation: str) -> TrainedModel:
    return model._parts[relation]


def tails_of(
    model: CommonsenseModel, queries: Sequence[Query], decoding: Decoding
) -> Iterator[list[Tail]]:
    for start in range(0, len(queries), decoding.batch_size):
        batch = queries[start : start + decoding.batch_size]
        tails: dict[Query, list[Tail]] = {}
        for part in {part_for(model, query.relation) for query in batch}:
            own = [query for query in dict.fromkeys(batch) if query.relation in part.phrases]
            prompts = list(map(part.prompts.prompt, own))
            found = decode(part.gpt, part.prompts, prompts, decoding, part.length_penalty)
            tails.update(zip(own, found, strict=True))
        yield from (list(tails[query]) for query in batch)
