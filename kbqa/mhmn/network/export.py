"""A Keras network to the files of a model folder, and back."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras
import numpy as np
from safetensors.numpy import load_file, save

from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.network.encoder_graphs import (
    quantized,
    read_transformer,
    write_bilstm,
    write_transformer,
)
from kbqa.mhmn.network.mhmn import MHMN
from kbqa.mhmn.network.steps import MATCHED_TOKENS, Steps
from kbqa.mhmn.vocabulary import MAX_VIEW_TOKENS, RARE_FREEBASE, Vocabulary
from kbqa.training.exporting import export_layer, floats, ints

_WEIGHTS = "weights.safetensors"


def export_network(
    network: MHMN, vocabulary: Vocabulary, folder: Path, restored: bool = False
) -> dict[str, Any]:
    """Write the files, and return what the folder's manifest must hold to open them.

    `restored` says that training started from an exported model.
    """
    settings = network.settings
    vocabulary.tokenizer.save(folder / "tokenizer.json", pretty=False)
    (words,) = network.words.get_weights()
    scales = np.ones(len(words), "f")
    if settings.quantize:
        words, scales = quantized(words, 1, restored)
    np.save(folder / "words.npy", words)
    np.save(folder / "word_scales.npy", scales)
    if settings.pretrained:
        write_transformer(network.encoder, settings.quantize, restored, folder / "patterns.onnx")
        write_transformer(network.view_encoder, settings.quantize, restored, folder / "views.onnx")
    else:
        write_bilstm(network.encoder, folder / "patterns.onnx")

    width, m = network.width, MATCHED_TOKENS
    export_layer(
        network.tagger,
        lambda vectors: network.tagger(vectors, keras.ops.ones_like(vectors[:, :, 0])),
        [floats(1, None, words.shape[1])],
        folder / "tagger.onnx",
    )
    export_layer(
        network.step_reader,
        lambda *inputs: list(network.step_reader(*inputs)),
        [floats(None, MAX_VIEW_TOKENS, width), floats(None, MAX_VIEW_TOKENS), ints(None, 5)],
        folder / "steps.onnx",
    )
    steps = [floats(None, 3, m, settings.size), floats(None, 3, m), floats(None, 3, width)]
    export_layer(
        network.head,
        lambda states, paths, *parts: list(
            network.head(states, keras.ops.ones_like(states[:, :, 0]), Steps(*parts), paths)
        ),
        [floats(1, None, width), ints(1, None, None), *steps, floats(None)],
        folder / "head.onnx",
    )
    weights = {str(i): w.numpy().astype(np.float16) for i, w in enumerate(_small_weights(network))}
    (folder / _WEIGHTS).write_bytes(save(weights))
    return {
        "settings": asdict(settings),
        "shape": network.shape,
        "remembered": vocabulary.remembered,
    }


def restore_weights(network: MHMN, model: ModelFolder) -> None:
    """Load a model folder's weights. Memories that it lacks start as a rare relation's."""
    network.words.set_weights([model.word_vectors(np.arange(network.words.input_dim))])
    if network.settings.pretrained:
        read_transformer(network.encoder, model.path / "patterns.onnx")
        read_transformer(network.view_encoder, model.path / "views.onnx")
    stored = load_file(model.path / _WEIGHTS)
    for number, weight in enumerate(_small_weights(network)):
        value = stored[str(number)].astype(np.float32)
        if network.settings.pretrained and weight is network.step_reader.memory:
            value = np.vstack([value, value[[RARE_FREEBASE] * (weight.shape[0] - len(value))]])
        weight.assign(value)


def _small_weights(network: MHMN) -> list[Any]:
    layers: list[Any] = [network.step_reader, network.head, network.tagger]
    layers += [] if network.settings.pretrained else [network.encoder]
    return list({id(weight): weight for layer in layers for weight in layer.weights}.values())
