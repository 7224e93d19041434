"""The two encoders. Each takes word vectors [B, n, w] and a mask [B, n], and gives [B, n, H]."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from kbqa.errors import KBQAError
from kbqa.mhmn.network.masking import FAR_BELOW, Tensor
from kbqa.mhmn.vocabulary import MAX_PATTERN_TOKENS

NORM_EPSILON = 1e-12


class BiLSTMEncoder(keras.layers.Layer):
    """`size` is that of both directions together."""

    def __init__(self, size: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.dropout = size, dropout
        self.drop = layers.Dropout(dropout)
        self.lstm = layers.Bidirectional(layers.LSTM(size // 2, return_sequences=True))

    def call(self, vectors: Tensor, present: Tensor, training: bool = False) -> Tensor:
        states = self.lstm(self.drop(vectors, training=training), mask=present > 0)
        return states * ops.expand_dims(present, -1)


class TransformerBlock(keras.layers.Layer):
    """A BERT block over flat rows [B * n, H], which trains a quarter faster on a CPU."""

    def __init__(self, size: int, heads: int, inner_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.heads = size, heads
        policy = self.dtype_policy
        self.projections = layers.Dense(3 * size, dtype=policy)
        self.attended = layers.Dense(size, dtype=policy)
        self.attention_norm = layers.LayerNormalization(epsilon=NORM_EPSILON, dtype=policy)
        self.widen = layers.Dense(inner_size, dtype=policy)
        self.narrow = layers.Dense(size, dtype=policy)
        self.output_norm = layers.LayerNormalization(epsilon=NORM_EPSILON, dtype=policy)

    def call(self, rows: Tensor, present: Tensor) -> Tensor:
        count, n = ops.shape(present)
        width = self.size // self.heads
        projected = ops.reshape(self.projections(rows), (count, n, 3, self.heads, width))
        query, key, value = ops.unstack(ops.transpose(projected, (2, 0, 3, 1, 4)), 3)
        logits = ops.matmul(query, ops.swapaxes(key, 2, 3)) * width**-0.5
        weights = ops.softmax(logits + ops.reshape((1 - present) * FAR_BELOW, (count, 1, 1, n)))
        mixed = ops.reshape(ops.swapaxes(ops.matmul(weights, value), 1, 2), (-1, self.size))
        rows = self.attention_norm(rows + self.attended(mixed))
        return self.output_norm(rows + self.narrow(ops.gelu(self.widen(rows), approximate=False)))


class TransformerEncoder(keras.layers.Layer):
    """BERT above its word vectors."""

    def __init__(self, size: int, heads: int, inner_size: int, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.heads = size, heads
        self.positions = self.add_weight(
            shape=(MAX_PATTERN_TOKENS, size), name="positions", trainable=False
        )
        self.input_norm = layers.LayerNormalization(epsilon=NORM_EPSILON, trainable=False)
        self.blocks = [
            TransformerBlock(size, heads, inner_size, dtype=self.dtype_policy) for _ in range(depth)
        ]

    def call(self, vectors: Tensor, present: Tensor, training: bool = False) -> Tensor:
        count, n = ops.shape(present)
        rows = self.input_norm(ops.reshape(vectors + self.positions[:n], (-1, self.size)))
        for block in self.blocks:
            rows = block(rows, present)
        return ops.cast(ops.reshape(rows, (count, n, self.size)), "float32")

    def copy_from(self, backbone: Any) -> None:
        """Take the weights of a KerasHub `BertBackbone`."""
        (positions,) = backbone.position_embedding.get_weights()
        (segments,) = backbone.segment_embedding.get_weights()
        self.positions.assign(positions[:MAX_PATTERN_TOKENS] + segments[0])
        self.input_norm.set_weights(backbone.embeddings_layer_norm.get_weights())
        for block, layer in zip(self.blocks, backbone.transformer_layers, strict=True):
            named = {"/".join(w.path.split("/")[-2:]): w.numpy() for w in layer.weights}
            parts = ("query", "key", "value")
            kernels = [named[f"{part}/kernel"].reshape(self.size, -1) for part in parts]
            biases = [named[f"{part}/bias"].ravel() for part in parts]
            block.projections.set_weights([np.hstack(kernels), np.hstack(biases)])
            kernel = named["attention_output/kernel"].reshape(-1, self.size)
            block.attended.set_weights([kernel, named["attention_output/bias"]])
            for own, theirs in (
                (block.attention_norm, "self_attention_layer_norm"),
                (block.widen, "feedforward_intermediate_dense"),
                (block.narrow, "feedforward_output_dense"),
                (block.output_norm, "feedforward_layer_norm"),
            ):
                own.set_weights([named[f"{theirs}/{weight.name}"] for weight in own.weights])


def load_backbone(name: str) -> Any:
    """A BERT-like model from the Hugging Face hub, or from a folder in its layout."""
    import keras_hub

    try:
        backbone = keras_hub.models.Backbone.from_preset(
            name if Path(name).is_dir() else f"hf://{name}"
        )
    except (OSError, ValueError) as error:
        raise KBQAError(
            f"The encoder {name} cannot be loaded: {str(error).splitlines()[0]} "
            "Check the name and the connection, or give --encoder a folder."
        ) from error
    if not isinstance(backbone, keras_hub.models.BertBackbone):
        raise KBQAError(f"{name} is a {type(backbone).__name__}. Give a BERT encoder.")
    return backbone
