"""A trained network's parts, as ONNX graphs."""

from collections.abc import Mapping
from pathlib import Path

import keras
import numpy as np

from kbqa.links.knowledge import Knowledge
from kbqa.links.queries import Queries, Query
from kbqa.links.scoring import Network
from kbqa.links.token_inputs import TokenInputs
from kbqa.training.exporting import export_layer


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
        _export(parts[name], arrays, folder / f"{name}.onnx")


def _export(part: keras.Layer, sample: list[np.ndarray], path: Path) -> None:
    tables = [weight for weight in part.weights if weight.name == "embeddings"]
    specs = list(map(_spec, sample))
    export_layer(part, lambda *inputs: part(list(inputs)), specs, path, sample, tables)


def _spec(array: np.ndarray) -> keras.InputSpec:
    """Rows of word numbers vary in length; vectors do not."""
    inner = array.shape[1:] if array.dtype.kind == "f" else [None] * (array.ndim - 1)
    return keras.InputSpec(str(array.dtype), (None, *inner))
