"""What the training loop needs to train a parser."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

import keras
import numpy as np

from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.network.encoder_graphs import read_transformer
from kbqa.parser.network.network import ParserNetwork
from kbqa.parser.training.batches import Batcher, grouped
from kbqa.parser.training.examples import Example
from kbqa.training.checkpoints import RunState
from kbqa.training.optimizer import TwoRateAdam, WarmUpThenLinear

_BATCH_SIZE = 32
_ENCODER_SHARE = 0.11


class ParserTask:
    """Every epoch shows all of `repeated`, and its own part of `once`."""

    def __init__(
        self,
        matcher: Matcher,
        repeated: Sequence[Example],
        once: Sequence[Example],
        validation: Mapping[str, Sequence[Example]],
        epochs: int,
        learning_rate: float,
        precision: str = "float32",
    ) -> None:
        self._batcher, self._validation = Batcher(matcher), validation
        self._repeated, self._once, self._epochs = repeated, once, epochs
        keras.utils.set_random_seed(0)
        self._shape = matcher.model.manifest["shape"]
        self.model = self._built(precision)
        read_transformer(self.model.encoder, matcher.model.path / "views.onnx")
        steps = sum(len(self.batches(RunState(epoch))) for epoch in range(epochs))
        rate = WarmUpThenLinear(learning_rate, steps)
        optimizer = TwoRateAdam(
            rate, self.model.encoder, _ENCODER_SHARE, beta_2=0.98, global_clipnorm=5.0
        )
        self.model.compile(optimizer, jit_compile=False, auto_scale_loss=False)

    def in_float32(self) -> ParserNetwork:
        """A copy of the network, as the export needs it."""
        network = self._built("float32")
        for own, trained in zip(network.weights, self.model.weights, strict=True):
            own.assign(trained.numpy())
        return network

    def _built(self, precision: str) -> ParserNetwork:
        keras.config.set_dtype_policy(precision)
        try:
            network = ParserNetwork(self._shape)
            network(self._batcher.arrays(self._repeated[:2]))
        finally:
            keras.config.set_dtype_policy("float32")
        return network

    def batches(self, state: RunState) -> list[Callable[[], Any]]:
        rng = Random(state.epoch)
        examples = [*self._repeated, *self._once[state.epoch :: self._epochs]]
        return [
            partial(self._batcher.arrays, batch, rng.getrandbits(32))
            for batch in grouped(examples, _BATCH_SIZE, rng)
        ]

    def validate(self, state: RunState) -> dict[str, Any]:
        """The share of programs that are written exactly as the gold one is."""
        shares = {name: round(self._exact(own), 4) for name, own in self._validation.items()}
        return {"accuracy": round(float(np.mean(list(shares.values()))), 4), **shares}

    def _exact(self, examples: Sequence[Example]) -> float:
        batches = map(self._batcher.arrays, grouped(examples, _BATCH_SIZE, Random(0)))
        right = sum((self.model.predict_on_batch(batch) == 0).all(1).sum() for batch in batches)
        return float(right / len(examples))
