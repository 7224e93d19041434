"""Several evidence networks that each learn alone, and answer as one with their mean logit."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from kbqa.links.training.evidence_network import EvidenceNetwork, Tensor
from kbqa.links.training.settings import LinkSettings
from kbqa.links.training.tracing import TracedOnce


class _Part(keras.Layer):
    """The same part of each member. Their vectors stand side by side."""

    def __init__(self, members: Sequence[keras.Layer]) -> None:
        super().__init__()
        self.members = list(members)
        self.built = True  # it has no weight of its own, and training never calls it


class _Mentions(_Part):
    def call(self, inputs: list[Tensor]) -> list[Tensor]:
        return [ops.concatenate([member(inputs)[0] for member in self.members], -1)]


class _Queries(_Part):
    def call(self, inputs: list[Tensor]) -> list[Tensor]:
        given, *rest = inputs
        count = len(self.members)
        shares = zip(self.members, ops.split(given, count, -1), strict=True)
        wanted, contexts = zip(*(member([own, *rest]) for member, own in shares), strict=True)
        return [ops.concatenate(wanted, -1) / count, ops.concatenate(contexts, -1)]


class _Pairs(_Part):
    def call(self, inputs: list[Tensor]) -> list[Tensor]:
        plain, contexts, *rest = inputs
        count = len(self.members)
        shares = zip(self.members, ops.split(contexts, count, -1), strict=True)
        return [sum(member([plain, own, *rest])[0] for member, own in shares) / count]


class Ensemble(TracedOnce):
    """Its members share their batches, whose evidence is costly to gather, and no weight."""

    def __init__(self, mention_rows: int, relation_rows: int, settings: LinkSettings) -> None:
        super().__init__()
        self.members = [
            EvidenceNetwork(mention_rows, relation_rows, settings) for _ in range(settings.members)
        ]
        self.parts: dict[str, Any] = {
            "mentions": _Mentions([member.mentions for member in self.members]),
            "queries": _Queries([member.queries for member in self.members]),
            "pairs": _Pairs([member.pairs for member in self.members]),
        }

    def call(self, batch: dict[str, Any], training: bool = False) -> list[Tensor]:
        return [member(batch, training=training) for member in self.members]

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        losses = (
            ops.sparse_categorical_crossentropy(x["targets"], logits, from_logits=True)
            for logits in y_pred
        )
        return ops.mean(sum(losses) * x["weights"]) / len(self.members)
