"""A Keras layer as an ONNX file."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np


def floats(*shape: int | None) -> keras.InputSpec:
    return keras.InputSpec(shape=shape, dtype="float32")


def ints(*shape: int | None) -> keras.InputSpec:
    return keras.InputSpec(shape=shape, dtype="int32")


class LayerCall(keras.Model):
    def __init__(self, layer: keras.Layer, function: Callable[..., Any]) -> None:
        super().__init__()
        self.layer, self.function = layer, function

    def call(self, inputs: list[Any]) -> Any:
        return self.function(*inputs)


def export_layer(
    layer: keras.Layer,
    function: Callable[..., Any],
    inputs: list[keras.InputSpec],
    path: Path,
    example: list[np.ndarray] | None = None,
) -> None:
    """`example` is needed where the inputs' open sizes depend on one another."""
    model = LayerCall(layer, function)
    model(example or [np.zeros([size or 2 for size in spec.shape], spec.dtype) for spec in inputs])
    for number, spec in enumerate(inputs):
        spec.name = f"input{number}"
    with warnings.catch_warnings(action="ignore"):
        model.export(str(path), "onnx", verbose=False, input_signature=[inputs], opset_version=17)
