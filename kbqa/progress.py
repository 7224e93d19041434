"""How long jobs report to whoever shows them. The library itself prints nothing."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


class Progress:
    """Reports nowhere; the command line's subclass draws bars."""

    def track(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
        return iter(items)

    def note(self, message: str) -> None:
        pass
