"""Scoring a pool of Freebase relations with a trained chooser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from kbqa.formats import FolderFormat
from kbqa.mhmn.chooser.evidence import Evidence, evidence_of
from kbqa.mhmn.chooser.habits import UNASKED, Habits, rows_of
from kbqa.mhmn.chooser.inputs import description_of, encoding_of
from kbqa.mhmn.chooser.phrasebook import Phrasebook
from kbqa.mhmn.matcher import EncodedPattern, Matcher
from kbqa.mhmn.views import PathViews
from kbqa.networks import Networks
from kbqa.store.arrays import Floats

CHOOSER_FORMAT = FolderFormat("chooser", 1, "kbqa train-chooser")
OWN_CHOOSER = "chooser"  # its folder, inside that of the model whose encodings it reads
RELATIONS_FILE = "relations.safetensors"
_KEPT_RELATIONS = 8000


class Chooser:
    def __init__(self, matcher: Matcher, path: Path) -> None:
        self.matcher, manifest = matcher, CHOOSER_FORMAT.read_manifest(path)
        try:
            arrays = load_file(path / RELATIONS_FILE)
            self._habits = Habits(*(arrays[name] for name in Habits._fields))
            self._projection, self._memory = arrays["projection"].astype("f"), arrays["memory"]
            self._rows = rows_of(manifest["relations"])
            self.phrasebook = Phrasebook(*(arrays[name] for name in Phrasebook._fields))
            self.weights = {
                kind: np.array([manifest["weights"][kind][name] for name in Evidence._fields])
                for kind in ("named", "unnamed")
            }
        except (SafetensorError, KeyError, TypeError) as error:
            raise CHOOSER_FORMAT.damaged(path, "its weights cannot be read") from error
        self._networks = Networks(path, CHOOSER_FORMAT, ())
        self._vectors: Callable[[str], Floats] = lru_cache(_KEPT_RELATIONS)(self._relation_vectors)

    def read(self, encoded: EncodedPattern, name: Sequence[str] = ()) -> "Choice":
        """`name` holds the words that the placeholder stands for, where they are known."""
        inputs = encoding_of(encoded, self.matcher), self.matcher.model.word_vectors(encoded.ids)
        (queries,) = self._networks.run("readers", *(array[None] for array in inputs))
        return Choice(self, encoded, queries[0], name)

    def evidence(
        self, keys: Sequence[str], logits: Floats, queries: Floats, name: Sequence[str]
    ) -> Floats:
        """[kind of evidence, relation]."""
        rows = np.array([self._rows.get(key, UNASKED) for key in keys])
        read = np.einsum("krd,rd->rk", np.array([self._vectors(key) for key in keys]), queries)
        return np.array(evidence_of(keys, rows, logits, read, name, self._habits))

    def _relation_vectors(self, key: str) -> Floats:
        """One for each reader."""
        memory = self._memory[self._rows.get(key, UNASKED)]
        return memory + (description_of(key, self.matcher) @ self._projection).reshape(memory.shape)


@dataclass(frozen=True)
class Choice:
    """One pattern as the chooser has read it, for any number of pools."""

    chooser: Chooser
    encoded: EncodedPattern
    queries: Floats
    name: Sequence[str]

    def evidence(self, pool: Sequence[PathViews]) -> Floats:
        self.encoded.score(pool)
        logits = np.array([self.encoded.scores[path].relation for path in pool])
        keys = [path[0].freebase_key for path in pool]
        return self.chooser.evidence(keys, logits, self.queries, self.name)

    def scores(self, paths: Sequence[PathViews]) -> dict[PathViews, float]:
        """M-HMN's logits, shared out anew within a pool that `is_pool`.

        The pool's odds against "none of these" stay M-HMN's. So zero keeps its meaning, and no
        subject gains on another by having more relations.
        """
        pool = sorted(set(paths))
        evidence = self.evidence(pool)
        weights = self.chooser.weights["named" if self.name else "unnamed"]
        scores, logits = weights @ evidence, Evidence(*evidence).mhmn
        scores += np.logaddexp.reduce(logits) - np.logaddexp.reduce(scores)
        return dict(zip(pool, scores.tolist(), strict=True))


def is_pool(paths: Sequence[PathViews]) -> bool:
    """Whether they are what a chooser learns from: several Freebase relations, each forwards."""
    return len(set(paths)) > 1 and all(
        len(path) == 1 and path[0].freebase_key and not path[0].inverse for path in paths
    )


def open_chooser(matcher: Matcher) -> Chooser | None:
    """None for a model that has none."""
    path = matcher.model.path / OWN_CHOOSER
    return Chooser(matcher, path) if path.is_dir() else None
