"""Running an exported parser: a beam search for the likeliest programs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from kbqa.folders import resource
from kbqa.formats import FolderFormat
from kbqa.mhmn.matcher import Matcher
from kbqa.networks import Networks
from kbqa.parser.numbering import END, FIRST_NODE, MOST_STEPS, hints, program_from
from kbqa.parser.program import KEYWORDS, Program, Words
from kbqa.parser.scene import Scene, node_traits
from kbqa.parser.similarity import word_vectors
from kbqa.store.arrays import Floats

PARSER_FORMAT = FolderFormat("parser", 1, "kbqa train")
OWN_PARSER = "parser"  # the folder, inside a model's, of a parser that was tuned with it
_MISSING, _UNCLEAR = KEYWORDS.index("missing"), KEYWORDS.index("unclear")
_WORTH_NAMING = 0.2
_BYTE = np.float32(1 / 255)


class Breadth(NamedTuple):
    """How many programs are kept, and how far one's log-probability may lag the best's."""

    beams: int
    lag: float = 0.0


class Written(NamedTuple):
    program: Program
    log_chance: float
    weakest: float  # the log-probability of its least likely step


class Parse(NamedTuple):
    programs: list[Written]  # likeliest first
    lacks: float  # the chance that the KB has no column for what is asked
    unclear: float  # the chance that no program can say it
    missing: Words | None  # what it lacks, if that is at all likely


class _Beam(NamedTuple):
    numbers: tuple[int, ...] = ()
    log_chance: float = 0.0
    weakest: float = 0.0


class Parser:
    """`matcher` is the bundled M-HMN, whose words and views every parser is trained with."""

    def __init__(self, matcher: Matcher, folder: Path | None = None) -> None:
        self.matcher, self.folder = matcher, folder or resource("parser")
        self.manifest = PARSER_FORMAT.read_manifest(self.folder)
        self.word_vector = word_vectors(matcher.model)
        self._networks = Networks(self.folder, PARSER_FORMAT, ("encoder", "reader"))

    def parse(self, scene: Scene, breadth: Breadth) -> Parse:
        read = self._read(scene)
        kept, _, heads, _, width = read[2].shape
        nothing = np.zeros((kept, 1, heads, 0, width), np.float32)
        scores, past = self._step([_Beam()], nothing, scene, read)
        lacks, unclear = np.exp(scores[0, [_MISSING, _UNCLEAR]]).tolist()
        scores[0, [_MISSING, _UNCLEAR, END]] = scores[0, FIRST_NODE:] = -np.inf
        programs = self._search(scores, past, scene, read, breadth)
        if lacks > _WORTH_NAMING:
            scores[0], scores[0, _MISSING] = -np.inf, 0
            for written in self._search(scores, past, scene, read, Breadth(1)):
                if isinstance(words := written.program[-1], Words):
                    return Parse(programs, lacks, unclear, words)
        return Parse(programs, lacks, unclear, None)

    def _search(
        self, scores: Floats, past: Floats, scene: Scene, read: list[Floats], breadth: Breadth
    ) -> list[Written]:
        beams, ended = [_Beam()], list[_Beam]()
        for _ in range(1, MOST_STEPS):
            beams, parents = _extended(beams, ended, scores, len(scene.firsts), breadth)
            if not beams:
                break
            scores, past = self._step(beams, past[:, parents], scene, read)
        ended.sort(key=lambda beam: -beam.log_chance)
        return [
            Written(program_from(beam.numbers, scene), beam.log_chance, beam.weakest)
            for beam in ended[: breadth.beams]
        ]

    def _step(
        self, beams: list[_Beam], past: Floats, scene: Scene, read: list[Floats]
    ) -> tuple[Floats, Floats]:
        inputs, *fixed = read
        last = [beam.numbers[-1] if beam.numbers else END for beam in beams]
        hinted = np.array([[hints(beam.numbers, scene.ties, len(scene.firsts))] for beam in beams])
        scores, past = self._networks.run(
            "writer", inputs[0, last, None], hinted * _BYTE, past, *fixed
        )
        return scores[:, 0], past

    def _read(self, scene: Scene) -> list[Floats]:
        matcher = self.matcher
        states = self._networks.run("encoder", matcher.model.word_vectors(scene.tokens)[None])[0]
        meanings = np.concatenate([matcher.meaning(text) for own in scene.texts for text in own])
        present = np.ones((1, len(scene.ties)), np.float32)
        read = self._networks.run(
            "reader",
            states[:, scene.firsts],
            meanings.reshape(1, len(scene.texts), -1),
            node_traits(scene.word_traits, scene.item_traits, scene.ties)[None],
            scene.ties[None] * _BYTE,
            present,
        )
        return [*read, present]


def _extended(
    beams: list[_Beam], ended: list[_Beam], scores: Floats, words: int, breadth: Breadth
) -> tuple[list[_Beam], list[int]]:
    """The next beams, and the one that each comes from. Those that end join `ended`."""
    totals = scores + np.array([[beam.log_chance] for beam in beams])
    for row, beam in enumerate(beams):
        if sum(FIRST_NODE <= number < FIRST_NODE + words for number in beam.numbers) % 2:
            totals[row, : beam.numbers[-1]] = totals[row, FIRST_NODE + words :] = -np.inf
    least = max([totals.max(), *(beam.log_chance for beam in ended)]) - breadth.lag
    going, parents = [], []
    for place in np.argsort(-totals, None)[: breadth.beams].tolist():
        row, number = divmod(place, totals.shape[1])
        if (total := float(totals[row, number])) < least:
            break
        weakest = min(beams[row].weakest, float(scores[row, number]))
        beam = _Beam((*beams[row].numbers, number), total, weakest)
        if number == END:
            ended.append(beam)
        elif sum(other.log_chance > total for other in ended) < breadth.beams:
            going.append(beam)
            parents.append(row)
    return going, parents
