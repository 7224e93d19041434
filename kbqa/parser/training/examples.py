"""Training examples: a question's scene with the numbers of its gold program."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from kbqa.catalog.building import read_contents
from kbqa.linking.header_words import content_stems
from kbqa.linking.linked import Linked, Linking
from kbqa.linking.style import own_style
from kbqa.mhmn.matcher import Matcher
from kbqa.parser.numbering import MOST_STEPS, numbered
from kbqa.parser.program import Category, Program, ProgramError, Rows, Words
from kbqa.parser.scene import TIES, Limits, Scene, Tie
from kbqa.parser.setting import Setting
from kbqa.parser.similarity import word_vectors
from kbqa.query.tree import Step
from kbqa.store.index import Index

_LIMITS = Limits(relations=40, types=14, categories=13)
_ABSENT_SHARE = 0.08


@dataclass(frozen=True)
class Example:
    """`scene` is without its ties, which are mostly zeros and are kept packed."""

    scene: Scene
    packed_ties: bytes
    numbers: list[int]

    @property
    def size(self) -> int:
        return len(self.scene.firsts) + len(self.scene.items)

    @property
    def ties(self) -> np.ndarray:
        flat = np.frombuffer(zlib.decompress(self.packed_ties), np.uint8)
        return flat.reshape(self.size, self.size, TIES)

    @property
    def whole_scene(self) -> Scene:
        return replace(self.scene, ties=self.ties)


class Lessons:
    """Makes the examples of one KB."""

    def __init__(
        self, index: Index, matcher: Matcher, rng: Random, absent_share: float = _ABSENT_SHARE
    ) -> None:
        self._absent_share = absent_share
        self.catalog, self._rng = read_contents(index).catalog, rng
        self.setting = Setting(index, self.catalog, matcher.model, word_vectors(matcher.model))
        self.link = Linking(index, matcher, own_style()).link

    def examples(self, linked: Linked, program: Program) -> Iterator[Example]:
        """At times also one in which the KB lacks a column. Raises ProgramError for a bad one."""
        if program != ("unclear",):
            self.setting.query(program, linked)
        needed = [token for token in program if isinstance(token, Rows | Step | Category)]
        scene = self.setting.scenes.of(linked, _LIMITS, needed)
        yield _example(scene, program)
        columns = self._dispensable(program)
        if columns and self._rng.random() < self._absent_share:
            column = self._rng.choice(columns)
            if words := _naming(column, scene, linked, program):
                lacking = self.setting.scenes.of(linked, _LIMITS, hidden=[column])
                yield _example(lacking, ("missing", words))

    def _dispensable(self, program: Program) -> list[Step]:
        """The columns that no other could stand in for, and that no named value gives away."""
        found = []
        for token, after in zip(program, (*program[1:], ""), strict=True):
            if not isinstance(token, Step):
                continue
            relation = self.catalog.relation(token)
            stems = content_stems(relation.label)
            alike = sum(
                r.offered and stems <= content_stems(r.label) for r in self.catalog.relations
            )
            is_named = relation.kind in ("text", "link") and after in ("=", "!=", "contains")
            if relation.role not in ("name", "key") and alike == 1 and not is_named:
                found.append(token)
        return found


def _example(scene: Scene, program: Program) -> Example:
    try:
        numbers = numbered(program, scene)
    except ValueError as error:
        raise ProgramError("the program names what the parser is not offered") from error
    if len(numbers) > MOST_STEPS:
        raise ProgramError("the program is too long")
    return Example(replace(scene, ties=np.zeros(0)), zlib.compress(scene.ties.data, 1), numbers)


def _naming(column: Step, scene: Scene, linked: Linked, program: Program) -> Words | None:
    """The words that are most like the column's header."""
    count = len(scene.firsts)
    ties = scene.ties[:count, count + scene.items.index(column), : Tie.HOLDS_VALUE].astype(int)
    free = np.array(linked.question.is_content)
    for token in program:
        if isinstance(token, Words):
            free[token.start : token.end] = False
    if not free.any():
        return None
    start = int(((ties.sum(1) + 1) * free).argmax())
    end, shares = start + 1, (ties[:, 0] > 0) & free
    while start and shares[start - 1]:
        start -= 1
    while end < count and shares[end]:
        end += 1
    return Words(start, end)
