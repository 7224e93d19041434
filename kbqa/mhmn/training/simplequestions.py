"""Examples from SimpleQuestions: a question, its gold fact, and a Freebase KB."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from kbqa.evaluation.locating import Located, located_questions
from kbqa.linking.patterns import Pattern, pattern_of
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.examples import Example, Mistakes, Source, misplaced_pattern
from kbqa.mhmn.views import PathViews, StepViews, freebase_step, plain_step
from kbqa.store.arrays import Ints
from kbqa.store.index import Index

_MISPLACED_SHARE = 0.06
_SPARSE = 3
_MAX_WEIGHT = 4.0


class SimpleQuestionsSource(Source):
    def __init__(self, path: Path, index: Index, settings: Settings) -> None:
        self.name, self._index, self._settings = path.name, index, settings
        self.questions: list[Located] = list(located_questions(path, index))
        self._pool = cache(self._relations_of)
        self._views = cache(self._path_views)
        self._holders: dict[str, Ints] = {}

    def gold_freebase_keys(self) -> Iterable[str]:
        return (question.relation for question in self.questions)

    def validation_examples(self) -> list[Example]:
        return [
            Example(
                pattern_of(q.words, q.span),
                [self._views(q.relation, True)],
                [self._views(key, True) for key in self._pool(q.subject) if key != q.relation],
            )
            for q in self.questions
        ]

    def training_examples(self, rng: Random, mistakes: Mistakes) -> list[Example]:
        alike: dict[tuple[Pattern, str], list[Located]] = defaultdict(list)
        for question in self.questions:
            alike[pattern_of(question.words, question.span), question.relation].append(question)
        examples = []
        for (pattern, relation), group in alike.items():
            # Hundreds of questions share a pattern; a few of them, weighted, teach as much.
            kept = rng.sample(group, round(len(group) ** 0.7))
            weight = min(len(group) / len(kept), _MAX_WEIGHT)
            for question in kept:
                keys = self._negatives(question, rng, mistakes)
                gold, *wrong = (self._views(key, rng.random() < 0.5) for key in (relation, *keys))
                tagged = (question.words, [question.span])
                examples.append(Example(pattern, [gold], wrong, *tagged, weight, 0.05))
                if rng.random() < self._settings.respelled_share:
                    examples.append(_respelled(pattern, gold, wrong, rng))
                if self._settings.loss == "softmax" and rng.random() < _MISPLACED_SHARE:
                    misplaced = misplaced_pattern(*tagged, rng)
                    examples += (
                        [Example(misplaced, [], [gold, *wrong], none_weight=0.5)]
                        if misplaced
                        else []
                    )
        return examples

    def _negatives(self, question: Located, rng: Random, mistakes: Mistakes) -> list[str]:
        """Its subject's relations, those of others with the gold one, and the model's mistakes."""
        wanted = self._settings.negatives
        if self._settings.pools == "natural":
            return self._natural_pool(question, rng)
        mistaken = mistakes.get(question.relation, ())
        keys = rng.sample(mistaken, min(len(mistaken), 1 + wanted // 12))
        holders = self._holders_of(question.relation)
        others = [
            int(holders[rng.randrange(len(holders))]) for _ in range(4 if len(holders) else 0)
        ]
        for subject in (question.subject, *others):
            pool = self._pool(subject)
            keys += rng.sample(pool, min(len(pool), wanted))
        for _ in range(wanted):
            keys.append(rng.choice(self._pool(rng.choice(self.questions).subject) or keys))
        return [key for key in dict.fromkeys(keys) if key != question.relation][:wanted]

    def _natural_pool(self, question: Located, rng: Random) -> list[str]:
        """A subject with few relations is likely cut short, so a fuller one lends its own."""
        keys, holders = self._pool(question.subject), self._holders_of(question.relation)
        if len(keys) <= _SPARSE and len(holders):
            lent = (self._pool(int(holders[rng.randrange(len(holders))])) for _ in range(2))
            keys = keys + max(lent, key=len)
        keys = [key for key in dict.fromkeys(keys) if key != question.relation]
        return rng.sample(keys, min(len(keys), self._settings.negatives))

    def _holders_of(self, key: str) -> Ints:
        """Subjects with this relation and others: only they have negatives to lend."""
        if key not in self._holders:
            relation = self._index.relation_ids.get(key)
            holders = (
                self._index.subjects_of(relation) if relation is not None else np.zeros(0, int)
            )
            holders = holders[:: 1 + len(holders) // 3000]
            self._holders[key] = holders[[len(self._pool(int(node))) > 1 for node in holders]]
        return self._holders[key]

    def _relations_of(self, subject: int) -> list[str]:
        relations = self._index.relations_of(np.array([subject]))
        return [self._index.relations[relation].key for relation in relations]

    def _path_views(self, key: str, typed: bool) -> PathViews:
        """Training hides half of the object types, so that having one is no signal."""
        relation = self._index.relation_ids.get(key)
        known = typed and relation is not None
        return (freebase_step(key, self._index.relations[relation or 0].object_type * known),)


def _respelled(pattern: Pattern, gold: PathViews, wrong: list[PathViews], rng: Random) -> Example:
    """The same question over a table whose headers are the relations' last segments."""
    row_type = gold[0].freebase_key.split(".")[-2:][0] if rng.random() < 0.6 else ""

    def column(step: StepViews, inverse: bool = False) -> PathViews:
        return (plain_step(step.name, row_type, inverse=inverse),)

    columns = dict.fromkeys(column(path[0]) for path in wrong if path[0].name != gold[0].name)
    return Example(
        pattern, [column(gold[0])], [column(gold[0], True), *columns][: len(wrong) + 1], weight=0.6
    )
