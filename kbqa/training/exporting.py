"""A Keras layer as an ONNX file."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx


def floats(*shape: int | None) -> keras.InputSpec:
    return keras.InputSpec(shape=shape, dtype="float32")


def ints(*shape: int | None) -> keras.InputSpec:
    return keras.InputSpec(shape=shape, dtype="int32")


class LayerCall(keras.Model):
    """Takes the function's inputs, and then the values of `tables`."""

    def __init__(
        self, layer: keras.Layer, function: Callable[..., Any], tables: Sequence[keras.Variable]
    ) -> None:
        super().__init__()
        self.layer, self.function = layer, function
        self._tables = lambda: tables  # Keras would take a list of them for weights of its own

    def call(self, inputs: list[Any]) -> Any:
        own = len(inputs) - len(self._tables())
        given = list(zip(self._tables(), inputs[own:], strict=True))
        with keras.StatelessScope(given) if given else nullcontext():
            return self.function(*inputs[:own])


def export_layer(
    layer: keras.Layer,
    function: Callable[..., Any],
    inputs: list[keras.InputSpec],
    path: Path,
    example: list[np.ndarray] | None = None,
    tables: Sequence[keras.Variable] = (),
) -> None:
    """`example` is needed where the inputs' open sizes depend on one another.

    The converter holds dozens of copies of a constant, so large `tables` pass it as inputs.
    """
    model = LayerCall(layer, function, tables)
    values = {f"table{number}": table.numpy() for number, table in enumerate(tables)}
    example = example or [np.zeros([size or 2 for size in s.shape], s.dtype) for s in inputs]
    model([*example, *values.values()])
    for number, spec in enumerate(inputs):
        spec.name = f"input{number}"
    signature = inputs + [keras.InputSpec("float32", v.shape, name=n) for n, v in values.items()]
    with warnings.catch_warnings(action="ignore"):
        model.export(
            str(path), "onnx", verbose=False, input_signature=[signature], opset_version=17
        )
    if values:
        exported = onnx.load(path)
        del exported.graph.input[len(inputs) :]
        exported.graph.initializer.extend(
            onnx.numpy_helper.from_array(value, name) for name, value in values.items()
        )
        onnx.save(exported, path)
