"""Greedy, beam and top-k decoding, for a batch of prompts at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kbqa.commonsense.gpt import GPT, CachedTree
from kbqa.commonsense.prompts import MAX_TAIL_TOKENS, Prompts, folded
from kbqa.errors import KBQAError
from kbqa.store.arrays import Floats

METHODS = ("beam", "greedy", "top-k")
MAX_TOP = 100
_BEAMS_AT_ONCE = 320
_BEAMS_PER_TAIL = 2  # a likely tail can begin with an unlikely token, which a narrow search drops
_BROKEN_CHARACTER = "\ufffd"


class Tail(NamedTuple):
    """`score` is the tail's probability, to the power of 1 / its tokens ** the length penalty."""

    tail: str
    score: float

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


@dataclass(frozen=True)
class Decoding:
    method: str = "beam"
    top: int = 10  # tails, or samples
    k: int = 10
    seed: int = 0
    cache: bool = True

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise KBQAError(f"The decoding is {self.method!r}. Use one of: {', '.join(METHODS)}.")
        for name, least, most in (("top", 1, MAX_TOP), ("k", 1, 1000), ("seed", 0, 2**32)):
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= most:
                raise KBQAError(f"{name} is {value!r}. Give a whole number from {least} to {most}.")

    @property
    def width(self) -> int:
        return 1 if self.method == "greedy" else self.top

    @property
    def beams(self) -> int:
        return self.width * (_BEAMS_PER_TAIL if self.method == "beam" else 1)

    @property
    def batch_size(self) -> int:
        return _BEAMS_AT_ONCE // max(self.beams, 3)


class _Beam(NamedTuple):
    node: int
    tokens: tuple[int, ...] = ()
    total: float = 0.0  # of its tokens' log-probabilities


class _Search:
    """One prompt's unfinished beams, and the tails that it has found."""

    def __init__(
        self, prompt: Sequence[int], prompts: Prompts, decoding: Decoding, length_penalty: float
    ) -> None:
        self._prompts, self._decoding, self._length_penalty = prompts, decoding, length_penalty
        self.tree = CachedTree()
        start = _Beam(self.tree.add(prompt)[-1])
        self.beams = [start] * (1 if decoding.method == "beam" else decoding.width)
        self._found: dict[str, Tail] = {}
        # Seeded by its own prompt, a sample does not depend on the rest of its batch.
        self._rng = np.random.default_rng([decoding.seed, *prompt])

    def tails(self) -> list[Tail]:
        return sorted(self._found.values(), key=lambda tail: -tail.score)[: self._decoding.width]

    def advance(self, chances: Floats) -> None:
        """`chances` are each beam's log-probabilities for its next token."""
        end, length = self._prompts.end, len(self.beams[0].tokens)
        if length == MAX_TAIL_TOKENS - 1:
            steps = [(row, end) for row in range(len(chances))]
        elif self._decoding.method == "beam":
            steps = self._likeliest(chances)
        else:
            steps = self._sampled(chances, may_end=length > 0)
        beams, self.beams = self.beams, []
        for row, token in steps:
            beam = beams[row]
            total = beam.total + float(chances[row, token])
            if token == end:
                self._finish(beam.tokens, total)
            elif self._may_place(total, length + 2):
                (node,) = self.tree.add([token], beam.node)
                self.beams.append(_Beam(node, (*beam.tokens, token), total))

    def _likeliest(self, chances: Floats) -> list[tuple[int, int]]:
        """Every beam ends here, which costs nothing, and the best continuations go on."""
        end = self._prompts.end
        totals = chances + np.array([beam.total for beam in self.beams], np.float32)[:, None]
        totals[:, end] = -np.inf
        best = _highest(totals.ravel(), self._decoding.beams)
        going_on = [divmod(place, totals.shape[1]) for place in best]
        return [(row, end) for row in range(len(chances))] + going_on

    def _sampled(self, chances: Floats, may_end: bool) -> list[tuple[int, int]]:
        k = 1 if self._decoding.method == "greedy" else self._decoding.k
        if not may_end:
            chances[:, self._prompts.end] = -np.inf
        steps = []
        for row, own in enumerate(chances):
            tokens = _highest(own, k)
            steps.append((row, tokens[np.argmax(own[tokens] + self._rng.gumbel(size=len(tokens)))]))
        return steps

    def _finish(self, tokens: Sequence[int], total: float) -> None:
        """Other tokens or another letter case can spell the same tail."""
        text = self._prompts.text(tokens)
        tail = Tail(text, self._score(total, len(tokens) + 1))
        if text and text.isprintable() and _BROKEN_CHARACTER not in text:
            earlier = self._found.get(folded(text), tail)
            self._found[folded(text)] = max(earlier, tail, key=lambda found: found.score)

    def _may_place(self, total: float, length: int) -> bool:
        """Whether a beam would be among the best, if it ended next at no cost."""
        best = self.tails()
        return len(best) < self._decoding.width or self._score(total, length) > best[-1].score

    def _score(self, total: float, length: int) -> float:
        return math.exp(total / length**self._length_penalty)


def decode(
    gpt: GPT,
    prompts: Prompts,
    batch: Sequence[Sequence[int]],
    decoding: Decoding,
    length_penalty: float,
) -> list[list[Tail]]:
    """Distinct tails for each prompt, best first."""
    searches = [_Search(prompt, prompts, decoding, length_penalty) for prompt in batch]
    states_of = _cached_states if decoding.cache else _fresh_states
    while going := [search for search in searches if search.beams]:
        bounds = np.cumsum([len(search.beams) for search in going])[:-1]
        chances = np.split(gpt.next_tokens(states_of(gpt, going)), bounds)
        for search, own in zip(going, chances, strict=True):
            search.advance(own)
    return [[Tail(text, float(f"{score:.4g}")) for text, score in s.tails()] for s in searches]


def _cached_states(gpt: GPT, searches: Sequence[_Search]) -> Floats:
    wanted = [[beam.node - search.tree.read for beam in search.beams] for search in searches]
    states = gpt.read([search.tree for search in searches])
    return np.concatenate([own[rows] for own, rows in zip(states, wanted, strict=True)])


def _fresh_states(gpt: GPT, searches: Sequence[_Search]) -> Floats:
    """Each beam is read from its start, as a sequence of its own."""
    chains = []
    for search in searches:
        for beam in search.beams:
            chains.append(CachedTree())
            chains[-1].add(search.tree.line(beam.node))
    return np.stack([states[-1] for states in gpt.read(chains)])


def _highest(values: Floats, count: int) -> list[int]:
    count = min(count, len(values) - 1)
    best = np.argpartition(values, -count)[-count:]
    return [
        place
        for place in sorted(best.tolist(), key=lambda i: -values[i])
        if values[place] > -np.inf
    ]
