"""Handing freed memory back between the stages of a large build."""

import ctypes
import gc
import sys
from contextlib import suppress

MANY_FACTS = 500_000


def release_memory(facts: int) -> None:
    """glibc keeps what numpy frees, where Python's strings and DuckDB cannot use it."""
    if facts < MANY_FACTS:
        return
    gc.collect()
    if sys.platform == "linux":
        with suppress(AttributeError):  # other C libraries lack it
            ctypes.CDLL(None).malloc_trim(0)
