"""A program as the numbers that the network writes: the keywords first, then the scene's nodes.

A run of words takes two steps, one for its first word and one for its last.
"""

from collections.abc import Sequence

import numpy as np

from kbqa.parser.program import KEYWORDS, Program, Token, Words
from kbqa.parser.scene import TIES, Scene

END = KEYWORDS.index("end")
FIRST_NODE = len(KEYWORDS)
MOST_STEPS = 64
HINTS = 2 * TIES + 1


def numbered(program: Program, scene: Scene) -> list[int]:
    """Raises ValueError if the scene lacks one of its items."""
    numbers = []
    for token in program:
        if isinstance(token, str):
            numbers.append(KEYWORDS.index(token))
        elif isinstance(token, Words):
            numbers += [FIRST_NODE + token.start, FIRST_NODE + token.end - 1]
        else:
            numbers.append(FIRST_NODE + len(scene.firsts) + scene.items.index(token))
    return [*numbers, END]


def program_from(numbers: Sequence[int], scene: Scene) -> Program:
    tokens: list[Token] = []
    left, words = iter(numbers), len(scene.firsts)
    for number in left:
        node = number - FIRST_NODE
        if node >= words:
            tokens.append(scene.items[node - words])
        elif node >= 0:
            tokens.append(Words(node, next(left) - FIRST_NODE + 1))
        elif number != END:
            tokens.append(KEYWORDS[number])
    return tuple(tokens)


def hints(written: Sequence[int], ties: np.ndarray, words: int) -> np.ndarray:
    """For each node: its ties to the last word and the last item written, and if it was written."""
    nodes = [number - FIRST_NODE for number in written if number >= FIRST_NODE]
    found = np.zeros((len(ties), HINTS), np.uint8)
    if said := [node for node in nodes if node < words]:
        found[:, :TIES] = ties[said[-1]]
    if items := [node for node in nodes if node >= words]:
        found[:, TIES:-1] = ties[items[-1]]
    found[nodes, -1] = 255
    return found
