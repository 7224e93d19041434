"""Adam with a rate of its own for a pretrained encoder, and the schedule that it follows."""

from typing import Any

import keras

_WARM_UP_SHARE = 0.04


class TwoRateAdam(keras.optimizers.Adam):
    """The encoder's weights learn at `encoder_share` of the rate."""

    def __init__(
        self, rate: Any, encoder: keras.Layer, encoder_share: float, **kwargs: Any
    ) -> None:
        super().__init__(rate, **kwargs)
        self._encoder_share = encoder_share
        self._encoder_paths = frozenset(weight.path for weight in encoder.weights)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        # TensorFlow hands over its own variable, so the path is looked up by position.
        path = self._trainable_variables[self._get_variable_index(variable)].path
        share = self._encoder_share if path in self._encoder_paths else 1.0
        super().update_step(gradient, variable, learning_rate * share)


class WarmUpThenLinear(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.steps = peak, steps

    def __call__(self, step: Any) -> Any:
        done = (keras.ops.cast(step, "float32") + 1) / (self.steps + 1)
        return self.peak * keras.ops.relu(keras.ops.minimum(done / _WARM_UP_SHARE, 1 - done))
