"""Link prediction as a task for the training loop."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np

from kbqa.errors import KBQAError
from kbqa.links.cases import cases_of, seen, true_answers
from kbqa.links.files import Row
from kbqa.links.knowledge import Knowledge
from kbqa.links.queries import Queries
from kbqa.links.ranking import mention_rank, summary
from kbqa.links.scoring import Scorer, encode_mentions
from kbqa.links.token_inputs import FIRST_WORD, TokenInputs
from kbqa.links.training.batches import edge_queries, evidence_batch, lstm_batch
from kbqa.links.training.embeddings import RowAdagrad, RowAdamW
from kbqa.links.training.ensemble import Ensemble
from kbqa.links.training.hiding import unlinked_share
from kbqa.links.training.lstm_network import LSTMNetwork
from kbqa.links.training.settings import LinkSettings
from kbqa.progress import Progress
from kbqa.store.arrays import Ints
from kbqa.training.checkpoints import RunState

MIN_BATCHES = 20  # an epoch goes over a small KB several times


class LinkTask:
    def __init__(
        self, knowledge: Knowledge, settings: LinkSettings, validation: Sequence[Row]
    ) -> None:
        self._knowledge, self._settings = knowledge, settings
        self._cases = list(cases_of(validation))
        self._true = true_answers(self._cases, validation)
        inputs, edges = knowledge.inputs, knowledge.edges
        is_asked = np.ones(len(edges), bool)
        if not isinstance(inputs, TokenInputs) and edges.degrees.max() > 1:
            # Without its only triple an answer has no edges, which would give it away.
            is_asked = (edges.degrees > 1)[edges.ends]
        self._asked = np.flatnonzero(is_asked).astype(np.uint32)
        self._batch_size = min(settings.batch_size, len(self._asked))
        queries = settings.epoch_queries or max(len(self._asked), MIN_BATCHES * self._batch_size)
        self._batches = -(-queries // self._batch_size)

        self.model: Any
        self._arrays: Callable[[Knowledge, Queries, Ints], dict[str, Any]]
        self._unlinked = 0.0
        if isinstance(inputs, TokenInputs):
            words = FIRST_WORD + len(inputs.mention_words), FIRST_WORD + len(inputs.relation_words)
            self.model, self._arrays = LSTMNetwork(*words, settings), lstm_batch
            optimizer = RowAdagrad(settings.learning_rate, 1e-4)
        else:
            rows = inputs.mention_table.row_count, inputs.relation_table.row_count
            self.model = Ensemble(*rows, settings)
            self._arrays = partial(evidence_batch, hidden_evidence=settings.hidden_evidence)
            self._unlinked = unlinked_share(knowledge, self._cases)
            steps = settings.epochs * self._batches
            rate = keras.optimizers.schedules.CosineDecay(
                0.0, steps, warmup_target=settings.learning_rate, warmup_steps=1 + steps // 30
            )
            optimizer = RowAdamW(rate, weight_decay=0.05, beta_2=0.99)
        self.model(self._batch(self._asked[:2], 0))
        self.model.compile(optimizer, jit_compile=False)
        self.network = {name: partial(_run, part) for name, part in self.model.parts.items()}

    def batches(self, state: RunState) -> Sequence[Callable[[], Any]]:
        rng = np.random.default_rng([self._settings.seed, state.epoch])
        wanted = self._batches * self._batch_size
        passes = [rng.permutation(self._asked) for _ in range(-(-wanted // len(self._asked)))]
        groups = np.concatenate(passes)[:wanted].reshape(self._batches, -1)
        seeds = rng.integers(2**32, size=self._batches)
        return [partial(self._batch, *pair) for pair in zip(groups, seeds, strict=True)]

    def validate(self, state: RunState) -> dict[str, Any]:
        """`accuracy` is the filtered mention-ranking MRR, over both directions."""
        knowledge, mentions = self._knowledge, self._knowledge.mentions
        vectors = encode_mentions(knowledge, self.network, Progress())
        # A score that is not a number is beaten by none, and would rank first.
        if not np.isfinite(state.loss_sum + vectors.sum(dtype=np.float32)):
            raise KBQAError("Training diverged. Give a lower rate, with --set learning_rate=...")
        texts = [case.query for case in self._cases]
        asked = Queries.of(texts, mentions, knowledge.relations)
        ranks = []
        for i, scores in enumerate(Scorer(knowledge, self.network, vectors).scores(texts)):
            trained, _ = knowledge.edges.answers(asked.given[[i]], asked.steps[[i]])
            others = seen(mentions, (key for case in self._true[texts[i]] for key in case.mentions))
            answer = seen(mentions, self._cases[i].mentions)
            ranks.append(mention_rank(scores, answer, np.concatenate([trained, others])))
        figures = summary(ranks)
        return {"accuracy": figures["mrr"], "hits@10": figures["hits@10"]}

    def _batch(self, positions: Ints, seed: int) -> dict[str, Any]:
        knowledge, rng = self._knowledge, np.random.default_rng(seed)
        drawn = rng.integers(len(knowledge.mentions), size=self._settings.negatives)
        unlinked = rng.random(len(positions)) < self._unlinked
        return self._arrays(knowledge, edge_queries(knowledge, positions, unlinked), drawn)


def _run(part: keras.Layer, inputs: list[np.ndarray]) -> list[np.ndarray]:
    tensors = list(map(keras.ops.convert_to_tensor, inputs))
    return list(map(keras.ops.convert_to_numpy, part(tensors)))
