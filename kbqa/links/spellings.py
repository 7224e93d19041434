"""How each relation spells a mention: "Comedy" is a genre, where "comedy" is a tag."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kbqa.links.edges import both_ways
from kbqa.links.phrases import UNSEEN, Phrases
from kbqa.store.arrays import Ints


def write_spellings(folder: Path, triples: Ints, texts: Sequence[str], mentions: Ints) -> None:
    """The triples' ends number `texts`, and `mentions` gives the mention that each text spells."""
    has_rival = (np.bincount(mentions) > 1)[mentions]
    _, steps, ends = both_ways(triples[has_rival[triples[:, ::2]].any(1)])
    uses = Counter(
        zip(steps[has_rival[ends]].tolist(), ends[has_rival[ends]].tolist(), strict=True)
    )
    commonest_last = reversed(uses.most_common())
    labels = {_key(int(mentions[end]), step): texts[end] for (step, end), _ in commonest_last}
    Phrases.write(folder, "spelling", labels)


class Spellings:
    def __init__(self, folder: Path, mentions: Phrases) -> None:
        self._mentions, self._by_step = mentions, Phrases(folder, "spelling")

    def label(self, mention: int, step: int) -> str:
        """The mention, as the step's answers usually spell it."""
        (own,) = self._by_step.find([_key(mention, step)]).tolist()
        return self._mentions.label(mention) if own == UNSEEN else self._by_step.label(own)


def _key(mention: int, step: int) -> str:
    return f"{mention} {step}"
