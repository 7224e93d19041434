"""A trained network's parts, as ONNX graphs."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx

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
        _export(parts[name], arrays, str(folder / f"{name}.onnx"))


def _export(part: keras.Layer, sample: list[np.ndarray], path: str) -> None:
    """The converter holds dozens of copies of a constant, so embeddings pass it as inputs."""
    model = Part(part)
    tables = {f"table{number}": table.numpy() for number, table in enumerate(model.tables)}
    signature = [_spec(array, f"input{number}") for number, array in enumerate(sample)]
    signature += [keras.InputSpec("float32", t.shape, name=name) for name, t in tables.items()]
    model([*sample, *tables.values()])
    with warnings.catch_warnings(action="ignore"):
        model.export(path, "onnx", verbose=False, input_signature=[signature], opset_version=17)
    exported = onnx.load(path)
    del exported.graph.input[len(sample) :]
    exported.graph.initializer.extend(
        onnx.numpy_helper.from_array(table, name) for name, table in tables.items()
    )
    onnx.save(exported, path)


def _spec(array: np.ndarray, name: str) -> keras.InputSpec:
    """Rows of word numbers vary in length; vectors do not."""
    inner = array.shape[1:] if array.dtype.kind == "f" else [None] * (array.ndim - 1)
    return keras.InputSpec(str(array.dtype), (None, *inner), name=name)


class Part(keras.Model):
    """Takes a part's inputs, and then the values of its embedding tables."""

    def __init__(self, part: keras.Layer) -> None:
        super().__init__()
        self.part = part

    @property
    def tables(self) -> list[keras.Variable]:
        return [weight for weight in self.part.weights if weight.name == "embeddings"]

    def call(self, inputs: list[Any]) -> list[Any]:
        own = len(inputs) - len(self.tables)
        with keras.StatelessScope(list(zip(self.tables, inputs[own:], strict=True))):
            return self.part(inputs[:own])
