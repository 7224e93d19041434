"""A trained network's parts, as ONNX graphs."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kbqa.links.knowledge import Knowledge
from kbqa.links.queries import Queries, Query
from kbqa.links.scoring import Network
from kbqa.links.token_inputs import TokenInputs


def export_parts(
    parts: Mapping[str, keras.Layer], knowledge: Knowledge, network: Network, folder: Path
) -> None:
    inputs, first = knowledge.inputs, np.arange(1)
    samples = {"mentions": inputs.mentions(first)}
    (given,) = network["mentions"](samples["mentions"])
    query = Query(knowledge.mentions.keys(first)[0], knowledge.relations.keys(first)[0], False)
    queries = Queries.of([query], knowledge.mentions, knowledge.relations)
    column = np.zeros((1, 1), np.float32)
    samples["queries"] = [given, column, *inputs.relations(queries)]
    if not isinstance(inputs, TokenInputs):
        _, context = network["queries"](samples["queries"])
        samples["pairs"] = [column, context, *(array[:1] for array in inputs.pairs(queries)[1])]
    for name, arrays in samples.items():
        signature = [_spec(array, f"input{number}") for number, array in enumerate(arrays)]
        model = Part(parts[name])
        model(arrays)
        with warnings.catch_warnings(action="ignore"):
            path = str(folder / f"{name}.onnx")
            model.export(path, "onnx", verbose=False, input_signature=[signature], opset_version=17)


def _spec(array: np.ndarray, name: str) -> keras.InputSpec:
    """Rows of word numbers vary in length; vectors do not."""
    inner = array.shape[1:] if array.dtype.kind == "f" else [None] * (array.ndim - 1)
    return keras.InputSpec(str(array.dtype), (None, *inner), name=name)


class Part(keras.Model):
    def __init__(self, part: keras.Layer) -> None:
        super().__init__()
        self.part = part

    def call(self, inputs: list[Any]) -> list[Any]:
        return self.part(inputs)
