"""The encoders as ONNX graphs of fused operators, which a converter would not produce.

Each graph takes `vectors` [1, n, w] and gives `states` [1, n, H]. It encodes one text at a
time, so that no text's result depends on another's or on padding.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from kbqa.mhmn.network.encoders import NORM_EPSILON, BiLSTMEncoder, TransformerEncoder

_FUSED = "com.microsoft"
_BLOCK, _ZERO = 64, 128
_DENSE = ("projections", "attended", "widen", "narrow")
_NORMS = ("attention_norm", "output_norm")


def quantized(matrix: np.ndarray, axis: int, dither: bool) -> tuple[np.ndarray, np.ndarray]:
    """8-bit values and their scales, one for each line along `axis`.

    Weights that were read from 8 bits need `dither`. Tuning moves most of them by less than half
    a step, which rounding to the nearest would undo.
    """
    scales = np.maximum(np.abs(matrix).max(axis, keepdims=True), 1e-8) / 127
    offsets = np.random.default_rng(0).uniform(0.001, 0.999, matrix.shape) if dither else 0.5
    values = np.floor(matrix / scales + offsets)
    return values.astype(np.int8), scales.squeeze(axis).astype(np.float32)


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, value: Any, name: str = "") -> str:
        name = name or f"constant{len(self._constants)}"
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def apply(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"{operator}{len(self._nodes)}.{i}" for i in range(outputs)]
        self._nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names if outputs > 1 else names[0]

    def save(self, result: str, word_size: int, size: int, path: Path) -> None:
        self._nodes.append(helper.make_node("Identity", [result], ["states"]))
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, "n", word_size])],
            [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "n", size])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def write_bilstm(encoder: BiLSTMEncoder, path: Path) -> None:
    def regated(weights: np.ndarray) -> np.ndarray:
        into, forget, cell, out = np.split(weights, 4, axis=-1)
        return np.concatenate([into, out, forget, cell], -1).T  # ONNX's order

    lstms = (encoder.lstm.forward_layer, encoder.lstm.backward_layer)
    kernel, recurrent, bias = (
        np.stack([regated(lstm.get_weights()[part]) for lstm in lstms]) for part in range(3)
    )
    graph = _Graph()
    states = graph.apply(
        "LSTM",
        graph.apply("Transpose", "vectors", perm=[1, 0, 2]),
        *map(graph.constant, (kernel, recurrent, np.hstack([bias, 0 * bias]))),
        direction="bidirectional",
        hidden_size=encoder.size // 2,
    )
    states = graph.apply("Reshape", states, graph.constant([1, -1, encoder.size]))
    graph.save(states, kernel.shape[-1], encoder.size, path)


def write_transformer(
    encoder: TransformerEncoder, quantize: bool, dither: bool, path: Path
) -> None:
    graph = _Graph()

    def dense(rows: str, layer: Any, name: str) -> str:
        kernel, bias = layer.get_weights()
        bias = graph.constant(bias, f"{name}.bias")
        if not quantize:
            product = graph.apply("MatMul", rows, graph.constant(kernel, f"{name}.kernel"))
            return graph.apply("Add", product, bias)
        # This operator rounds its input block by block. One scale for the whole input, as
        # DynamicQuantizeMatMul has, moves MiniLM's states more than four times as far.
        height, width = kernel.shape
        block = math.gcd(height, _BLOCK)
        kernel, scales = quantized(kernel.T.reshape(width, -1, block), 2, dither)
        return graph.apply(
            "MatMulNBits",
            rows,
            graph.constant((kernel.astype(np.int16) + _ZERO).astype(np.uint8), f"{name}.kernel"),
            graph.constant(scales.ravel(), f"{name}.scales"),
            *("", "", bias),
            domain=_FUSED,
            K=height,
            N=width,
            bits=8,
            block_size=block,
            accuracy_level=4,  # multiply in 8 bits
        )

    def add_and_norm(rows: str, skipped: str, layer: Any, name: str) -> str:
        weights = [graph.constant(w.numpy(), f"{name}.{w.name}") for w in layer.weights]
        return graph.apply(
            "SkipLayerNormalization", rows, skipped, *weights, epsilon=NORM_EPSILON, domain=_FUSED
        )

    positions = graph.apply(
        "Slice",
        graph.constant(encoder.positions.numpy()[None], "positions"),
        graph.constant([0]),
        graph.apply("Shape", "vectors", start=1, end=2),
        graph.constant([1]),
    )
    rows = add_and_norm("vectors", positions, encoder.input_norm, "input_norm")
    for i, block in enumerate(encoder.blocks):
        parts = graph.apply(
            "Split", dense(rows, block.projections, f"{i}.projections"), outputs=3, axis=2
        )
        mixed = graph.apply("MultiHeadAttention", *parts, num_heads=encoder.heads, domain=_FUSED)
        attended = dense(mixed, block.attended, f"{i}.attended")
        rows = add_and_norm(attended, rows, block.attention_norm, f"{i}.attention_norm")
        wide = graph.apply("Gelu", dense(rows, block.widen, f"{i}.widen"), domain=_FUSED)
        narrowed = dense(wide, block.narrow, f"{i}.narrow")
        rows = add_and_norm(narrowed, rows, block.output_norm, f"{i}.output_norm")
    graph.save(rows, encoder.size, encoder.size, path)


def read_transformer(encoder: TransformerEncoder, path: Path) -> None:
    """Put an exported encoder's weights back, so that a model folder need not hold them twice."""
    stored = {t.name: numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer}
    encoder.positions.assign(stored["positions"][0])
    layers = {"input_norm": encoder.input_norm}
    for i, block in enumerate(encoder.blocks):
        layers |= {f"{i}.{name}": getattr(block, name) for name in (*_DENSE, *_NORMS)}
    for name, layer in layers.items():
        for weight in layer.weights:
            value = stored[f"{name}.{weight.name}"]
            if value.dtype == np.uint8:
                scales = stored[f"{name}.scales"].reshape(*value.shape[:2], 1)
                value = ((value.astype(np.float32) - _ZERO) * scales).reshape(len(value), -1).T
            weight.assign(value)
