"""Fine-tuning as a task for the training loop."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import keras
import numpy as np

from kbqa.commonsense.base import BaseModel, Weights
from kbqa.commonsense.files import Fact
from kbqa.commonsense.gpt import GPT, RELATION_TOKENS
from kbqa.commonsense.likelihood import log_likelihoods, packed, perplexity
from kbqa.commonsense.prompts import Example, Prompts, Query
from kbqa.commonsense.training.backbone import load_backbone, weights_of
from kbqa.commonsense.training.batches import batch_of, word_chances
from kbqa.commonsense.training.network import Comet
from kbqa.commonsense.training.settings import CommonsenseSettings
from kbqa.errors import KBQAError
from kbqa.progress import Progress
from kbqa.training.checkpoints import RunState

MIN_BATCHES = 10  # an epoch goes over a small file several times
MAX_VALIDATION_HEADS = 1000
MAX_VALIDATION_TUPLES = 4000


class CommonsenseTask:
    """`adapter` is the one to go on from, and may be empty."""

    def __init__(
        self,
        base: BaseModel,
        adapter: Weights,
        prompts: Prompts,
        splits: tuple[Sequence[Fact], Sequence[Fact]],
        settings: CommonsenseSettings,
    ) -> None:
        self._settings, self._heads = settings, base.heads
        self._groups, held = (_by_head(facts, prompts) for facts in splits)
        checked = held[:: -(-len(held) // MAX_VALIDATION_HEADS)]
        self._validation = [e for group in checked for e in group][:MAX_VALIDATION_TUPLES]
        examples = [example for group in self._groups for example in group]
        self._chances = word_chances(examples, base.vocabulary_size, settings.sampled_words)
        rows = sum(1 for _ in packed(examples))
        self._batch_rows = min(settings.batch_rows, rows)
        self._batches = max(-(-rows // self._batch_rows), MIN_BATCHES)

        start = {**weights_of(load_backbone(base, settings.pretrained)), **adapter}
        if settings.relations == "tokens":  # a new one starts as the mean of its words
            spelled = [start["wte.weight"][list(tokens)] for tokens in prompts.spelled.values()]
            known = list(adapter.get(RELATION_TOKENS, ()))
            start[RELATION_TOKENS] = np.stack(known + [v.mean(0) for v in spelled[len(known) :]])
        self.model = Comet(start, base.heads, settings)
        rate = _WarmUpThenLinear(settings, settings.epochs * self._batches)
        optimizer = keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=1.0)
        self.model.compile(optimizer, jit_compile=False)

    def batches(self, state: RunState) -> Sequence[Callable[[], Any]]:
        rng = np.random.default_rng([self._settings.seed, state.epoch])
        order = rng.permutation(len(self._groups))
        runs = list(packed(example for number in order for example in self._groups[number]))
        chosen = np.resize(rng.permutation(len(runs)), (self._batches, self._batch_rows))
        seeds = rng.integers(2**32, size=self._batches)
        return [
            partial(batch_of, [runs[number] for number in numbers], self._chances, seed)
            for numbers, seed in zip(chosen, seeds, strict=True)
        ]

    def validate(self, state: RunState) -> dict[str, Any]:
        """`accuracy` is the geometric mean of the tail tokens' probabilities."""
        if not math.isfinite(state.loss_sum):
            raise KBQAError("Training diverged. Give a lower rate, with --set learning_rate=...")
        gpt = GPT({**self.model.arrays(False), **self.model.arrays(True)}, self._heads)
        figure = perplexity(self._validation, log_likelihoods(gpt, self._validation, Progress()))
        return {"accuracy": round(1 / figure, 6), "perplexity": round(figure, 3)}


class _WarmUpThenLinear(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, settings: CommonsenseSettings, steps: int) -> None:
        self.peak, self.steps = settings.learning_rate, steps
        self.warm_up = max(1, min(settings.warm_up, steps // 10))

    def __call__(self, step: Any) -> Any:
        step = keras.ops.cast(step, "float32")
        return self.peak * keras.ops.minimum((step + 1) / self.warm_up, 1 - step / self.steps)


def _by_head(facts: Sequence[Fact], prompts: Prompts) -> list[list[Example]]:
    """Sorted, so that the examples which begin alike are neighbours."""
    return [
        [prompts.example(Query(head, fact.relation), fact.tail) for fact in group]
        for head, group in groupby(sorted(facts), lambda fact: fact.head)
    ]
