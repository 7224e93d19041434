"""A Keras parser to the files of a parser folder, and back."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from kbqa.mhmn.network.encoder_graphs import read_transformer, write_transformer
from kbqa.parser.decoding import PARSER_FORMAT
from kbqa.parser.network.attention import HEADS, SIZE, WIDTH
from kbqa.parser.network.network import KEPT, ParserNetwork
from kbqa.parser.numbering import FIRST_NODE, HINTS
from kbqa.parser.scene import NODE_TRAITS, TIES
from kbqa.training.exporting import export_layer, floats

_WEIGHTS = "weights.safetensors"
_WORDS, _ITEMS = 3, 4  # of the example that the export traces


def export_parser(network: ParserNetwork, folder: Path, record: dict[str, Any]) -> None:
    """The network must compute in float32. `record` says how it was trained."""
    write_transformer(network.encoder, True, True, folder / "encoder.onnx")
    size, nodes = network.encoder.size, _WORDS + _ITEMS
    reader = [
        (floats(1, None, size), _WORDS),
        (floats(1, None, 3 * size), _ITEMS),
        (floats(1, None, NODE_TRAITS), nodes),
        (floats(1, None, None, TIES), nodes),
        (floats(1, None), nodes),
    ]
    writer = [
        (floats(None, 1, SIZE), nodes),
        (floats(None, 1, None, HINTS), nodes),
        (floats(KEPT, None, HEADS, None, WIDTH), nodes),
        (floats(1, None, SIZE), FIRST_NODE + nodes),
        (floats(KEPT, 1, HEADS, None, WIDTH), nodes),
        (floats(1, None), nodes),
    ]
    for name, inputs in (("reader", reader), ("writer", writer)):
        layer = getattr(network, name)
        example = [np.zeros([own or free for own in spec.shape], "f") for spec, free in inputs]
        export_layer(layer, layer, [spec for spec, _ in inputs], folder / f"{name}.onnx", example)
    weights = {str(i): w.numpy().astype(np.float16) for i, w in enumerate(_own_weights(network))}
    (folder / _WEIGHTS).write_bytes(save(weights))
    PARSER_FORMAT.write_manifest(folder, {"training": record})


def restore_parser(network: ParserNetwork, folder: Path) -> None:
    read_transformer(network.encoder, folder / "encoder.onnx")
    stored = load_file(folder / _WEIGHTS)
    for number, weight in enumerate(_own_weights(network)):
        weight.assign(stored[str(number)].astype(np.float32))


def _own_weights(network: ParserNetwork) -> list[Any]:
    return [*network.reader.weights, *network.writer.weights]
