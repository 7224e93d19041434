"""M-HMN as one Keras model, with its losses."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from kbqa.mhmn.network.encoders import BiLSTMEncoder, TransformerEncoder
from kbqa.mhmn.network.head import Head
from kbqa.mhmn.network.masking import FAR_BELOW, Tensor
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.network.steps import MATCHED_TOKENS, StepReader, TokenProjection
from kbqa.mhmn.network.tagger import MentionTagger
from kbqa.mhmn.views import MAX_STEPS
from kbqa.mhmn.vocabulary import FIRST_REMEMBERED, MAX_VIEW_TOKENS, Vocabulary

_LENGTH_LOSS_SHARE = 0.2


class MHMN(keras.Model):
    """Takes a batch from `kbqa.mhmn.training.batches`, and gives a score per candidate, [P, K].

    A BiLSTM encodes both patterns and views. A pretrained encoder is tuned for patterns only:
    views keep its original weights, so each is encoded once for a whole run, and relations
    that training never saw stay where pretraining put them.
    `shape` holds `word_size`, and for a pretrained encoder `heads`, `inner_size` and `depth`.
    """

    def __init__(self, settings: Settings, vocabulary: Vocabulary, shape: dict[str, int]) -> None:
        super().__init__()
        self.settings, self.shape = settings, dict(shape)
        self.width = width = shape["word_size"] if settings.pretrained else settings.size
        self.words = layers.Embedding(
            vocabulary.size, shape["word_size"], trainable=not settings.pretrained
        )
        self.encoder: Any
        if settings.pretrained:
            sizes = (width, shape["heads"], shape["inner_size"], shape["depth"])
            self.encoder = TransformerEncoder(*sizes, dtype=settings.precision)
            self.view_encoder = TransformerEncoder(*sizes)
        else:
            self.encoder = self.view_encoder = BiLSTMEncoder(settings.size, settings.dropout)
        projection = TokenProjection(settings)
        memories = FIRST_REMEMBERED + len(vocabulary.remembered)
        self.step_reader = StepReader(settings, projection, width, memories)
        self.head = Head(settings, projection)
        self.tagger = MentionTagger()
        self._create_weights()
        if settings.pretrained:
            for frozen in (self.view_encoder, *self.encoder.blocks[: settings.frozen_layers]):
                frozen.trainable = False
            if settings.trains == "memory":
                for weight in self.weights:
                    weight.trainable = weight is self.step_reader.memory

    def _create_weights(self) -> None:
        ids, present = np.zeros((1, MAX_VIEW_TOKENS), "int32"), ops.ones((1, MAX_VIEW_TOKENS))
        vectors = self.words(ids)
        steps = self.step_reader(self.view_encoder(vectors, present), present, ids[:, :5])
        self.head(self.encoder(vectors, present), present, steps, np.zeros((1, 2, 2), "int32"))
        self.tagger(vectors, present)
        self.built = True

    def encode_views(self, ids: Tensor, present: Tensor, training: bool = False) -> Tensor:
        return self.view_encoder(self.words(ids), present, training=training)

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        present = batch["pattern_mask"]
        if self.settings.pretrained:
            views, view_mask = batch["views"], batch["view_mask"]
            states = self.encoder(self.words(batch["patterns"]), present, training=training)
        else:
            states, views, view_mask = self._encode_together(batch, training)
        steps = self.step_reader(views, view_mask, batch["steps"])
        scored = self.head(states, present, steps, batch["paths"], training=training)
        question = ops.stop_gradient(self.words(batch["questions"]))
        tags = self.tagger(question, batch["question_mask"], training=training)
        return {"scores": scored.scores, "lengths": scored.lengths, "tags": tags}

    def _encode_together(
        self, batch: dict[str, Tensor], training: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The BiLSTM's states of the patterns, and of the views with their mask.

        Most views are short, and padding them all to the longest would double the LSTM's work.
        So the few long ones, which come last, are encoded in the patterns' pass.
        """
        count, n = ops.shape(batch["patterns"])
        width = ops.shape(batch["long_views"])[1]  # at least n, and at least MATCHED_TOKENS
        ids, mask = (
            ops.concatenate([ops.pad(batch[own], [(0, 0), (0, width - n)]), batch[long]])
            for own, long in (("patterns", "long_views"), ("pattern_mask", "long_view_mask"))
        )
        states = self.encode_views(ids, mask, training)
        short = self.encode_views(batch["views"], batch["view_mask"], training)
        missing = [(0, 0), (0, MATCHED_TOKENS - short.shape[1])]
        views = [ops.pad(short, [*missing, (0, 0)]), states[count:, :MATCHED_TOKENS]]
        masks = [ops.pad(batch["view_mask"], missing), mask[count:, :MATCHED_TOKENS]]
        return states[:count, :n], ops.concatenate(views), ops.concatenate(masks)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        gold, scores = x["gold"], y_pred["scores"]
        taken = ops.cast(x["paths"] >= 0, "float32")
        wrong = taken[:, :, 0] - gold
        if self.settings.loss == "hinge":
            ranking = hinge_loss(scores, gold, wrong, self.settings.margin)
        else:
            ranking = softmax_loss(scores, gold, wrong, x["none_weights"])
        first_length = ops.cast(ops.sum(taken[:, 0], -1), "int32") - 1  # gold paths come first
        lengths = -ops.sum(
            ops.one_hot(first_length, MAX_STEPS) * ops.log_softmax(y_pred["lengths"]), -1
        )
        tags = ops.binary_crossentropy(x["tags"], y_pred["tags"], from_logits=True)
        return (
            ops.mean(x["weights"] * ranking)
            + _LENGTH_LOSS_SHARE * ops.mean(lengths * gold[:, 0])
            + ops.mean(ops.sum(tags * x["question_mask"], -1)) / 4
        )


def hinge_loss(scores: Tensor, gold: Tensor, wrong: Tensor, margin: float) -> Tensor:
    """max(0, margin + S(r-) - S(r+)), summed over the negatives. No gold gives no loss."""
    best_gold = ops.max(scores + (1 - gold) * FAR_BELOW, -1, keepdims=True)
    return ops.sum(ops.relu(margin + scores - best_gold) * wrong, -1) * ops.max(gold, -1)


def softmax_loss(scores: Tensor, gold: Tensor, wrong: Tensor, none_weights: Tensor) -> Tensor:
    """Cross-entropy beside "none of these", whose logit is zero.

    The second term is the loss of the same pool with its gold paths taken out.
    """

    def total(mask: Tensor) -> Tensor:
        return ops.logsumexp(scores + (1 - mask) * FAR_BELOW, -1)

    with_gold = (ops.softplus(total(gold + wrong)) - total(gold)) * ops.max(gold, -1)
    return with_gold + none_weights * ops.softplus(total(wrong))
