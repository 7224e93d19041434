"""The weights that fine-tuning starts from, through KerasHub."""

from typing import Any

import keras_hub
import numpy as np

from kbqa.commonsense.base import BaseModel, Weights


def load_backbone(base: BaseModel, pretrained: bool) -> Any:
    """Without `pretrained`, it has the base's shape and random weights."""
    return keras_hub.models.GPT2Backbone.from_preset(str(base.folder), load_weights=pretrained)


def weights_of(backbone: Any) -> Weights:
    size = backbone.hidden_dim
    weights = {
        "wte.weight": backbone.token_embedding.embeddings.numpy(),
        "wpe.weight": backbone.position_embedding.position_embeddings.numpy(),
    }
    pairs = {"ln_f": backbone.layer_norm.get_weights()}
    for number, block in enumerate(backbone.transformer_layers):
        attention = block._self_attention_layer
        projections = attention.query_dense, attention.key_dense, attention.value_dense
        kernels, biases = zip(*(layer.get_weights() for layer in projections), strict=True)
        kernel, bias = attention.output_dense.get_weights()
        own = {
            "ln_1": block._self_attention_layer_norm.get_weights(),
            "attn.c_attn": (np.stack(kernels, 1).reshape(size, -1), np.ravel(biases)),
            "attn.c_proj": (kernel.reshape(size, size), bias),
            "ln_2": block._feedforward_layer_norm.get_weights(),
            "mlp.c_fc": block._feedforward_intermediate_dense.get_weights(),
            "mlp.c_proj": block._feedforward_output_dense.get_weights(),
        }
        pairs |= {f"h.{number}.{name}": pair for name, pair in own.items()}
    for name, (weight, bias) in pairs.items():
        weights |= {f"{name}.weight": weight, f"{name}.bias": bias}
    return weights
