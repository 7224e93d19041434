"""Opening stored arrays and tries. They are memory-mapped, except on Windows.

There a folder with a mapped file cannot be renamed, so an index that is being served could not be
rebuilt, and marisa cannot map a path that is not ASCII.
"""

import sys
from pathlib import Path

import marisa_trie
import numpy as np


def open_array(path: Path) -> np.ndarray:
    """A saved array, read-only."""
    array = np.asarray(np.load(path, mmap_mode=None if sys.platform == "win32" else "r"))
    array.flags.writeable = False
    return array


def open_trie(path: Path) -> marisa_trie.Trie:
    """A saved trie."""
    trie = marisa_trie.Trie()
    return trie.load(str(path)) if sys.platform == "win32" else trie.mmap(str(path))
