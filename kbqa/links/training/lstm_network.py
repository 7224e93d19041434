"""ComplEx over LSTM phrase encoders, and the two diagnostic models (Broscheit et al. 2020)."""

from typing import Any

import keras
from keras import layers, ops

from kbqa.links.token_inputs import MAX_TOKENS
from kbqa.links.training.embeddings import RowEmbedding
from kbqa.links.training.settings import LinkSettings
from kbqa.links.training.tracing import TracedOnce

Tensor = Any


class PhraseLSTM(keras.Layer):
    """[word numbers [B, n], padded with 0] to [vectors [B, size]]."""

    def __init__(self, words: int, settings: LinkSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        start = keras.initializers.RandomNormal(stddev=0.1)
        self.words = RowEmbedding(words, settings.size, embeddings_initializer=start)
        self.lstm = layers.LSTM(settings.size, return_sequences=True, use_cudnn=False)
        # With unit variance, a sum of `size` products would saturate the loss from the start.
        scale = keras.initializers.Constant(settings.size**-0.2)
        self.norm = layers.BatchNormalization(momentum=0.9, gamma_initializer=scale)
        self.drop = layers.Dropout(settings.dropout)

    def call(self, inputs: list[Tensor], training: bool = False) -> list[Tensor]:
        (tokens,) = inputs
        last = self.packed(tokens) if training else self.padded(tokens)
        return [self.drop(self.norm(last, training=training), training=training)]

    def padded(self, tokens: Tensor) -> Tensor:
        """The state after each phrase's last word, in a form that ONNX has an operator for."""
        present = ops.cast(tokens > 0, "float32")
        is_last = present - ops.pad(present[:, 1:], [[0, 0], [0, 1]])
        return ops.sum(self.lstm(self.words(tokens)) * ops.expand_dims(is_last, -1), 1)

    def packed(self, tokens: Tensor) -> Tensor:
        """The same with no work on padding, which is most of a batch: ended phrases drop out."""
        order = ops.argsort(-ops.count_nonzero(tokens, 1))
        tokens = ops.take(tokens, order, 0)
        tokens = ops.pad(tokens, [[0, 0], [0, MAX_TOKENS - ops.shape(tokens)[1]]])
        going = ops.count_nonzero(tokens, 0)
        output = memory = ops.zeros((ops.shape(tokens)[0], self.lstm.units))
        ended = []
        for place in range(MAX_TOKENS):
            count = going[place]
            ended.append(output[count:])
            words = self.words(tokens[:count, place])
            _, (output, memory) = self.lstm.cell(words, [output[:count], memory[:count]])
        return ops.take(ops.concatenate([output, *reversed(ended)]), ops.argsort(order), 0)


class LSTMQueries(keras.Layer):
    """[given [B, size], inverse [B, 1], relation words] to [the wanted answer vector]."""

    def __init__(self, words: int, settings: LinkSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.model = settings.model
        count = {"complex": 1, "relation": 2, "entity": 0}[settings.model]
        self.relations = [PhraseLSTM(words, settings) for _ in range(count)]

    def call(self, inputs: list[Tensor], training: bool = False) -> list[Tensor]:
        given, inverse, tokens = inputs
        encoded = [lstm([tokens], training=training)[0] for lstm in self.relations]
        if self.model == "entity":
            return [ops.copy(given)]
        if self.model == "relation":
            return [encoded[0] * (1 - inverse) + encoded[1] * inverse]
        return [complex_product(given, encoded[0], inverse)]


def complex_product(given: Tensor, relation: Tensor, inverse: Tensor) -> Tensor:
    """Re<s, r, conj o> is (s r) . o, and also (o conj r) . s. Real halves come first."""
    (a, b), (c, d) = ops.split(given, 2, -1), ops.split(relation, 2, -1)
    d = d * (1 - 2 * inverse)
    return ops.concatenate([a * c - b * d, a * d + b * c], -1)


class LSTMNetwork(TracedOnce):
    """Every query of a batch is scored against the same candidates."""

    def __init__(self, mention_words: int, relation_words: int, settings: LinkSettings) -> None:
        super().__init__()
        self.parts: dict[str, Any] = {
            "mentions": PhraseLSTM(mention_words, settings),
            "queries": LSTMQueries(relation_words, settings),
        }
        # Nearly every label is 0. This takes that up, and changes no ranking.
        self.offset = self.add_weight(shape=(), initializer=keras.initializers.Constant(-6.0))

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        (vectors,) = self.parts["mentions"](batch["mentions"], training=training)
        given = ops.take(vectors, batch["given"], 0)
        asked = [given, batch["inverse"], *batch["relations"]]
        (wanted,) = self.parts["queries"](asked, training=training)
        candidates = ops.take(vectors, batch["candidates"], 0)
        return ops.matmul(wanted, ops.transpose(candidates)) + self.offset

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        losses = ops.binary_crossentropy(x["labels"], y_pred, from_logits=True)
        return ops.mean(ops.sum(losses, -1))
