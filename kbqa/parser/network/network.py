"""The parser: it matches a question's words with a KB's items, and then writes a program."""

from typing import Any

import keras
from keras import layers, ops

from kbqa.mhmn.network.encoders import TransformerEncoder
from kbqa.mhmn.network.masking import FAR_BELOW, Tensor
from kbqa.parser.network.attention import (
    HEADS,
    SIZE,
    WIDTH,
    MatchingBlock,
    WritingBlock,
    by_head,
    norm,
)
from kbqa.parser.numbering import FIRST_NODE, HINTS, MOST_STEPS

MATCHING_DEPTH, WRITING_DEPTH = 4, 2
KEPT = 2 * WRITING_DEPTH  # a key and a value for each writing layer
_FROZEN_LAYERS = 2
_MEANING_GAIN = 10.0  # an item's meanings are unit vectors


def _flat(tensor: Tensor) -> Tensor:
    return ops.reshape(tensor, (-1, tensor.shape[-1]))


def _padding(present: Tensor) -> Tensor:
    return ops.expand_dims((1 - present) * FAR_BELOW, (1, 2))


class Reader(keras.layers.Layer):
    """From the words' states and the items' meanings to what the writer needs of each node."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.words, self.items = layers.Dense(SIZE), layers.Dense(SIZE)
        self.traits, self.drop = layers.Dense(SIZE), layers.Dropout(0.1)
        self.blocks = [MatchingBlock() for _ in range(MATCHING_DEPTH)]
        self.norm, self.for_attention = norm(), layers.Dense(KEPT * SIZE)
        self.as_input, self.as_output = layers.Dense(SIZE), layers.Dense(SIZE)
        self.keywords = self.add_weight(
            shape=(2, 1, FIRST_NODE, SIZE), initializer=keras.initializers.RandomNormal(0, 0.5)
        )

    def call(
        self,
        states: Tensor,
        meanings: Tensor,
        traits: Tensor,
        ties: Tensor,
        present: Tensor,
        training: bool = False,
    ) -> list[Tensor]:
        """Gives each token's input vector and output vector, and the nodes' keys and values."""
        count, n = ops.shape(present)

        def shaped(rows: Tensor) -> Tensor:
            return ops.reshape(rows, (count, -1, SIZE))

        words, items = self.words(_flat(states)), self.items(_flat(meanings) * _MEANING_GAIN)
        rows = _flat(ops.concatenate([shaped(words), shaped(items)], 1))
        rows = self.drop(rows, training=training) + self.traits(_flat(traits) * 2)
        ties, padding = ops.reshape(ties, (-1, n, ties.shape[-1])), _padding(present)
        for block in self.blocks:
            rows = block(rows, ties, padding, training=training)
        rows = self.norm(rows)
        tables = [
            ops.concatenate([ops.tile(self.keywords[i], (count, 1, 1)), shaped(layer(rows))], 1)
            for i, layer in enumerate((self.as_input, self.as_output))
        ]
        return [*tables, ops.stack(by_head(self.for_attention(rows), count, KEPT))]


class Writer(keras.layers.Layer):
    """Scores the next token: every keyword, and a pointer to every node."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.positions = self.add_weight(
            shape=(MOST_STEPS, SIZE), initializer=keras.initializers.RandomNormal(0, 0.5)
        )
        self.blocks = [WritingBlock() for _ in range(WRITING_DEPTH)]
        self.norm, self.query, self.hint_weights = norm(), layers.Dense(SIZE), layers.Dense(HINTS)

    def call(
        self,
        written: Tensor,
        hints: Tensor,
        past: Tensor,
        outputs: Tensor,
        scene: Tensor,
        present: Tensor,
        training: bool = False,
    ) -> list[Tensor]:
        """`written` holds the new steps' input vectors. Beams may share one scene."""
        count, steps, done = ops.shape(written)[0], ops.shape(written)[1], ops.shape(past)[3]
        places = ops.arange(done + steps)
        ahead = ops.cast(places[None] > places[done:, None], self.compute_dtype) * FAR_BELOW
        rows = _flat(written + ops.take(self.positions, places[done:], 0))
        pasts, scenes, kept = ops.unstack(past, KEPT), ops.unstack(scene, KEPT), []
        for i, block in enumerate(self.blocks):
            own = slice(2 * i, 2 * i + 2)
            rows, more = block(
                rows, pasts[own], scenes[own], ahead, _padding(present), training=training
            )
            kept += more
        rows = self.norm(rows)
        query = ops.reshape(self.query(rows), (count, steps, SIZE)) * SIZE**-0.5
        weights = ops.reshape(self.hint_weights(rows), (count, steps, HINTS, 1))
        hinted = ops.squeeze(ops.matmul(hints, weights), -1) + _padding(present)[:, 0]
        logits = ops.matmul(query, ops.swapaxes(outputs, 1, 2))
        logits += ops.pad(hinted, ((0, 0), (0, 0), (FIRST_NODE, 0)))
        return [ops.log_softmax(ops.cast(logits, "float32")), ops.stack(kept)]


class ParserNetwork(keras.Model):
    """`shape` is that of the encoder, as an M-HMN model's manifest gives it."""

    def __init__(self, shape: dict[str, int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        sizes = (shape[name] for name in ("word_size", "heads", "inner_size", "depth"))
        self.encoder = TransformerEncoder(*sizes)
        for block in self.encoder.blocks[:_FROZEN_LAYERS]:
            block.trainable = False
        self.reader, self.writer = Reader(), Writer()

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        """How far each gold step falls short of the likeliest: zero where it is that one."""
        given = {
            name: ops.cast(batch[name], self.compute_dtype) / 255 for name in ("ties", "hints")
        }
        states = self.encoder(batch["vectors"], batch["has_token"])
        inputs, outputs, scene = self.reader(
            ops.matmul(batch["firsts"], ops.cast(states, self.compute_dtype)),
            *(batch["meanings"], batch["traits"], given["ties"], batch["present"]),
            training=training,
        )
        choices = ops.shape(inputs)[1]
        written = ops.matmul(ops.one_hot(batch["before"], choices, dtype=inputs.dtype), inputs)
        past = ops.zeros((KEPT, ops.shape(inputs)[0], HEADS, 0, WIDTH), inputs.dtype)
        scores, _ = self.writer(
            written, given["hints"], past, outputs, scene, batch["present"], training=training
        )
        gold = ops.sum(scores * ops.one_hot(batch["gold"], choices, dtype="float32"), -1)
        gold *= ops.cast(batch["gold"] >= 0, "float32")
        self.add_loss(-ops.mean(ops.sum(gold, 1)))
        return gold - ops.max(scores, -1) * ops.cast(batch["gold"] >= 0, "float32")
