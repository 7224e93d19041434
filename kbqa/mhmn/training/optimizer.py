"""Adam with a preset's schedule, and a rate of its own for the encoder."""

from typing import Any

import keras

from kbqa.mhmn.network.mhmn import MHMN

_WARM_UP_SHARE = 0.04
_HALVING_EPOCHS = 30


class TwoRateAdam(keras.optimizers.Adam):
    def __init__(self, network: MHMN, steps_per_epoch: int) -> None:
        settings = network.settings
        schedules = keras.optimizers.schedules
        if settings.schedule == "exponential":
            rate = schedules.ExponentialDecay(
                settings.learning_rate, _HALVING_EPOCHS * steps_per_epoch, 0.5, staircase=True
            )
        else:
            rate = _WarmUpThenLinear(settings.learning_rate, settings.epochs * steps_per_epoch)
        super().__init__(rate, beta_2=0.99 if settings.pretrained else 0.999)
        self._encoder_share = settings.encoder_learning_rate / settings.learning_rate
        self._encoder_paths = frozenset(weight.path for weight in network.encoder.weights)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        # TensorFlow hands over its own variable, so the path is looked up by position.
        path = self._trainable_variables[self._get_variable_index(variable)].path
        share = self._encoder_share if path in self._encoder_paths else 1.0
        super().update_step(gradient, variable, learning_rate * share)


class _WarmUpThenLinear(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.steps = peak, steps

    def __call__(self, step: Any) -> Any:
        done = (keras.ops.cast(step, "float32") + 1) / (self.steps + 1)
        return self.peak * keras.ops.relu(keras.ops.minimum(done / _WARM_UP_SHARE, 1 - done))
