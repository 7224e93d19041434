"""Looking up an index's names. All text here is spelled as `name_key` spells it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kbqa.store.arrays import Ints
from kbqa.store.mapping import open_trie


class Names:
    def __init__(self, folder: Path, arrays: dict[str, np.ndarray]) -> None:
        self._arrays = arrays
        self.names = open_trie(folder / "names.marisa")
        self.words = open_trie(folder / "words.marisa")

    def __len__(self) -> int:
        return len(self.names)

    def bearers(self, name: str) -> tuple[Ints, np.ndarray]:
        """The nodes with this name, those with most facts first, and whether it is an alias."""
        span = self._span("name_offsets", self.names.get(name))
        return self._arrays["name_nodes"][span], self._arrays["name_is_alias"][span]

    def named_nodes(self) -> Ints:
        """Those that have a name, and not only aliases."""
        return self._arrays["name_nodes"][~self._arrays["name_is_alias"]]

    def holding(self, word: str) -> Ints:
        """The ids of the names that hold the word, in order."""
        return self._arrays["word_names"][self._span("word_offsets", self.words.get(word))]

    def text(self, name_id: int) -> str:
        return self.names.restore_key(name_id)

    def starting_with(self, prefix: str) -> Iterator[str]:
        return self.names.iterkeys(prefix)

    def _span(self, offsets: str, row: int | None) -> slice:
        if row is None:
            return slice(0)
        return slice(self._arrays[offsets][row], self._arrays[offsets][row + 1])
