"""Examples as padded arrays. In training, each showing of an example differs a little."""

from collections.abc import Sequence
from random import Random

import numpy as np

from kbqa.mhmn.matcher import Matcher
from kbqa.parser.numbering import END, FIRST_NODE, HINTS, hints
from kbqa.parser.program import Rows
from kbqa.parser.scene import NODE_TRAITS, TIES, TYPED_TRAITS, node_traits
from kbqa.parser.training.examples import Example
from kbqa.store.arrays import Floats

_SORTED_TOGETHER = 60  # batches
_UNTYPED_SHARE = 0.4
_HIDDEN_TOKEN_SHARE = 0.03
_HIDDEN_CONTEXT_SHARE = 0.15


def grouped(examples: Sequence[Example], size: int, rng: Random) -> list[list[Example]]:
    """Batches of examples of much the same size, in random order."""
    shuffled, batches = rng.sample(examples, len(examples)), []
    for start in range(0, len(shuffled), size * _SORTED_TOGETHER):
        part = shuffled[start : start + size * _SORTED_TOGETHER]
        part.sort(key=lambda e: (len(e.scene.firsts) // 4, len(e.scene.items)))
        batches += [part[i : i + size] for i in range(0, len(part), size)]
    return rng.sample(batches, len(batches))


class Batcher:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._meanings = matcher, dict[str, Floats]()

    def _meaning(self, text: str) -> Floats:
        if text not in self._meanings:
            self._meanings[text] = self._matcher.meaning(text)
        return self._meanings[text]

    def arrays(self, examples: Sequence[Example], seed: int | None = None) -> dict[str, np.ndarray]:
        """With a seed, some items, tokens and capitals are left out at random."""
        rng = None if seed is None else np.random.default_rng(seed)
        kept = [_kept_items(example, rng) for example in examples]
        count, items = len(examples), max(map(len, kept))
        words = max(len(example.scene.firsts) for example in examples)
        tokens = max(len(example.scene.tokens) for example in examples)
        steps, nodes = max(len(example.numbers) for example in examples), words + items
        width = self._matcher.model.manifest["shape"]["word_size"]
        batch = {
            "vectors": np.zeros((count, tokens, width), "f"),
            "has_token": np.zeros((count, tokens), "f"),
            "firsts": np.zeros((count, words, tokens), "f"),
            "meanings": np.zeros((count, items, 3 * width), "f"),
            "traits": np.zeros((count, nodes, NODE_TRAITS), "f"),
            "present": np.zeros((count, nodes), "f"),
            "ties": np.zeros((count, nodes, nodes, TIES), np.uint8),
            "hints": np.zeros((count, steps, nodes, HINTS), np.uint8),
            "before": np.full((count, steps), END, np.int32),
            "gold": np.full((count, steps), -1, np.int32),
        }
        for row, (example, own) in enumerate(zip(examples, kept, strict=True)):
            self._fill({name: array[row] for name, array in batch.items()}, example, own, rng)
        return batch

    def _fill(
        self,
        row: dict[str, np.ndarray],
        example: Example,
        kept: np.ndarray,
        rng: np.random.Generator | None,
    ) -> None:
        scene, said, room = example.scene, len(example.scene.firsts), len(row["firsts"])
        vectors, word_traits = self._matcher.model.word_vectors(scene.tokens), scene.word_traits
        meanings = np.array([list(map(self._meaning, scene.texts[i])) for i in kept.tolist()])
        if rng:
            vectors[rng.random(len(vectors)) < _HIDDEN_TOKEN_SHARE] = 0
            meanings[:, 1:][rng.random((len(kept), 2)) < _HIDDEN_CONTEXT_SHARE] = 0
            if rng.random() < _UNTYPED_SHARE:
                word_traits = word_traits.copy()
                word_traits[:, TYPED_TRAITS] = 0
        row["vectors"][: len(vectors)], row["has_token"][: len(vectors)] = vectors, 1
        row["firsts"][np.arange(said), scene.firsts] = 1
        row["meanings"][: len(kept)] = meanings.reshape(len(kept), -1)
        old = np.r_[:said, said + kept]
        new = np.r_[:said, room : room + len(kept)]
        ties = example.ties[old][:, old]
        row["ties"][np.ix_(new, new)], row["present"][new] = ties, 1
        row["traits"][new] = node_traits(word_traits, scene.item_traits[kept], ties)
        moved = dict(zip((old + FIRST_NODE).tolist(), (new + FIRST_NODE).tolist(), strict=True))
        numbers = [moved.get(number, number) for number in example.numbers]
        row["gold"][: len(numbers)], row["before"][1 : len(numbers)] = numbers, numbers[:-1]
        for step in range(1, len(numbers)):
            row["hints"][step] = hints(numbers[:step], row["ties"], room)


def _kept_items(example: Example, rng: np.random.Generator | None) -> np.ndarray:
    scene = example.scene
    kept = np.array([isinstance(item, Rows) for item in scene.items])
    kept |= rng.random(len(kept)) > 0.15 if rng else True
    first = FIRST_NODE + len(scene.firsts)
    kept[[number - first for number in example.numbers if number >= first]] = True
    return np.flatnonzero(kept)
