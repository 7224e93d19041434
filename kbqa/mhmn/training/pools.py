"""Examples from published relation pools, such as WebQSP's."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from random import Random

from kbqa.errors import KBQAError
from kbqa.evaluation.question_files import read_pools
from kbqa.linking.patterns import written_pattern
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.examples import Example, Mistakes, Source, at_most
from kbqa.mhmn.views import written_path

_LIST_NAMES = ("relations.txt", "relation.2M.list")


class PoolSource(Source):
    def __init__(self, path: Path, relations: Path | None, settings: Settings) -> None:
        beside = (path.with_name(name) for name in _LIST_NAMES)
        relations = relations or next((file for file in beside if file.is_file()), None)
        if relations is None:
            raise KBQAError(f"{path.name} holds relation pools. Name their list with --relations.")
        views = cache(lambda text: written_path(text, {}))
        self.questions = [
            Example(
                written_pattern(pool.pattern),
                [views(text) for text in pool.gold],
                [views(text) for text in pool.relations if text not in pool.gold],
            )
            for pool in read_pools(path, relations)
        ]
        self.name, self._negatives = path.name, settings.negatives

    def gold_freebase_keys(self) -> Iterable[str]:
        return (step.freebase_key for e in self.questions for path in e.gold for step in path)

    def validation_examples(self) -> list[Example]:
        return self.questions

    def training_examples(self, rng: Random, mistakes: Mistakes) -> list[Example]:
        return [
            Example(e.pattern, e.gold, at_most(e.wrong, self._negatives, rng), none_weight=0.05)
            for e in self.questions
        ]
