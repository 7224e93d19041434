"""Relation detection as a task for the training loop."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

import keras
import numpy as np

from kbqa.mhmn.network.mhmn import MHMN
from kbqa.mhmn.training.batches import Batcher
from kbqa.mhmn.training.examples import Example, Mistakes, Source
from kbqa.mhmn.vocabulary import Vocabulary
from kbqa.training.checkpoints import RunState
from kbqa.training.optimizer import TwoRateAdam, WarmUpThenLinear

_HALVING_EPOCHS = 30
_MINED_POOL = 100
_MISTAKES_KEPT = 6


def epoch_examples(sources: Sequence[Source], rng: Random, mistakes: Mistakes) -> list[Example]:
    return [example for source in sources for example in source.training_examples(rng, mistakes)]


class RelationTask:
    def __init__(
        self,
        network: MHMN,
        vocabulary: Vocabulary,
        sources: Sequence[Source],
        validation: dict[str, list[Example]],
        examples_per_epoch: int,
    ) -> None:
        self.model = network
        self.batcher = Batcher(network, vocabulary)
        self._sources, self._validation = sources, validation
        self._examples: list[Example] = []
        steps = -(-examples_per_epoch // network.settings.batch_size)
        network.compile(_optimizer(network, steps), jit_compile=False)

    def batches(self, state: RunState) -> Sequence[Callable[[], Any]]:
        rng = Random(f"{self.model.settings.seed} {state.epoch}")
        self._examples = epoch_examples(self._sources, rng, state.mistakes)
        groups = self.batcher.groups(self._examples, self.model.settings.batch_size, rng)
        return [partial(self.batcher.arrays, group) for group in groups]

    def validate(self, state: RunState) -> dict[str, Any]:
        """`accuracy` is over all validation files together."""
        by_file, right = {}, []
        for name, examples in self._validation.items():
            hits = list(map(is_right, examples, self.batcher.scores(examples)))
            by_file[name] = round(float(np.mean(hits)), 4)
            right += hits
        if state.epoch + 1 < self.model.settings.epochs and self.model.settings.pools == "hard":
            self._mine_mistakes(state)
        return {"accuracy": round(float(np.mean(right)), 4), "by_file": by_file}

    def _mine_mistakes(self, state: RunState) -> None:
        """Try a training question of each Freebase relation on a wide pool, and note what wins."""
        rng = Random(state.epoch)
        singles = [e for e in self._examples if e.gold and len(e.gold[0]) == 1]
        by_key = {e.gold[0][0].freebase_key: e for e in singles}
        by_key.pop("", None)
        asked = [e.gold[0] for e in singles if e.gold[0][0].freebase_key]
        trials = []
        for key, example in by_key.items():
            drawn = rng.choices(asked, k=_MINED_POOL)
            drawn += [by_key[k].gold[0] for k in state.mistakes.get(key, ()) if k in by_key]
            pool = {path[0].freebase_key: path for path in drawn} | {key: example.gold[0]}
            trials.append(Example(example.pattern, [], list(pool.values())))
        for key, trial, scores in zip(by_key, trials, self.batcher.scores(trials), strict=True):
            ranked = [trial.wrong[i][0].freebase_key for i in np.argsort(-scores)]
            state.mistakes[key] = [other for other in ranked if other != key][:_MISTAKES_KEPT]


def is_right(example: Example, scores: np.ndarray) -> bool:
    """A tie is wrong. Without a gold path, no score may reach that of "none of these"."""
    gold, wrong = np.split(scores, [len(example.gold)])
    return bool((gold.max() if len(gold) else 0) > wrong.max(initial=-np.inf))


def _optimizer(network: MHMN, steps_per_epoch: int) -> TwoRateAdam:
    settings = network.settings
    if settings.schedule == "exponential":
        rate = keras.optimizers.schedules.ExponentialDecay(
            settings.learning_rate, _HALVING_EPOCHS * steps_per_epoch, 0.5, staircase=True
        )
    else:
        rate = WarmUpThenLinear(settings.learning_rate, settings.epochs * steps_per_epoch)
    share = settings.encoder_learning_rate / settings.learning_rate
    return TwoRateAdam(rate, network.encoder, share, beta_2=0.99 if settings.pretrained else 0.999)
