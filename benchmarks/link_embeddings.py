"""A link model's step on one embedding table, by rows and as Keras makes it, at two sizes.

python benchmarks/link_embeddings.py
"""

import time
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from measuring import compare

from kbqa.links.training.embeddings import RowAdamW, RowEmbedding

TABLES = (20_000, 200_000)  # the second is the default preset's `vocabulary`
SIZE, USED_ROWS, STEPS = 128, 8000, 10


def step_milliseconds(layer: Any, optimizer: Any) -> float:
    """Of processor time."""

    @tf.function
    def step(rows: Any) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(layer(rows) ** 2)
        optimizer.apply(tape.gradient(loss, layer.weights), layer.weights)

    layer.build()
    first, *batches = np.random.default_rng(0).integers(
        layer.input_dim, size=(1 + STEPS, USED_ROWS)
    )
    step(first)
    started = time.process_time()
    for rows in batches:
        step(rows)
    return 1000 * (time.process_time() - started) / STEPS


def main() -> None:
    for rows in TABLES:
        own = step_milliseconds(RowEmbedding(rows, SIZE), RowAdamW())
        whole = step_milliseconds(keras.layers.Embedding(rows, SIZE), keras.optimizers.AdamW())
        compare(f"A step on {rows:,} rows, by rows / whole", own, whole, "ms")


if __name__ == "__main__":
    main()
