"""Questions and their programs over one invented KB."""

from collections.abc import Iterator
from functools import cache
from random import Random

from kbqa.catalog.schema import Catalog
from kbqa.folders import resource
from kbqa.parser.program import Program
from kbqa.parser.training.invented.files import InventedKB
from kbqa.parser.training.invented.slots import SLOT, Slots
from kbqa.query.tree import Step

_OPENINGS = ("please", "can you tell me", "do you know", "i'd like to know", "hey,", "remind me")
_CLOSINGS = ("please", "again", "exactly", "in our records", "thanks", "currently", "in the data")


@cache
def read_frames(*path: str) -> tuple[list[tuple[str, list[str]]], list[int]]:
    frames, weights = [], []
    for line in resource(*path).read_text(encoding="utf-8").splitlines()[1:]:
        weight, _, rest = line.partition(" ")
        program, _, wordings = rest.rpartition(" <= ")
        frames.append((program, wordings.split(" | ")))
        weights.append(int(weight))
    return frames, weights


def composed(
    kb: InventedKB, catalog: Catalog, tries: int, rng: Random
) -> Iterator[tuple[str, Program]]:
    for program, wordings in rng.choices(*read_frames("invented", "queries.txt"), k=tries):
        try:
            slots = Slots(kb, catalog, rng.choice(kb.tables), rng)
            parts = SLOT.split(rng.choice(wordings))
            question = "".join(slots[p].words if i % 2 else p for i, p in enumerate(parts))
            tokens = [
                token
                for part in program.split()
                for token in (slots[part[1:-1]].tokens if part[0] == "{" else [part])
            ]
        except LookupError:
            continue
        if len(kb.tables) > 1 and not kb.nouns and not any(isinstance(t, Step) for t in tokens):
            continue  # without classes, a noun alone picks nothing
        if rng.random() < 0.04:
            question = f"{rng.choice(_OPENINGS)} {question}"
        if rng.random() < 0.04:
            question = f"{question} {rng.choice(_CLOSINGS)}"
        yield question, tuple(tokens)
