"""Whole results from an endpoint that may cut each reply short, and need not say so."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kbqa.sources.address import Address
from kbqa.sources.endpoints.protocol import LONGEST_REQUEST_SECONDS, Connection, TooMuchError
from kbqa.sources.endpoints.terms import Row, select, values

PAGE_ROWS = 10_000
_TRUSTED_SECONDS = 60
_DIGITS = [[str(digit)] for digit in range(10)]
_seconds: ContextVar[float] = ContextVar("seconds", default=LONGEST_REQUEST_SECONDS)


class Endpoint:
    def __init__(self, address: Address) -> None:
        self.address, self._connection = address, Connection(address)
        self._longest = 0, 0.0  # the most rows that one reply has held of late, and when

    @staticmethod
    @contextmanager
    def within(seconds: float) -> Iterator[None]:
        """Each request in the block that takes longer raises TooMuchError."""
        token = _seconds.set(seconds)
        try:
            yield
        finally:
            _seconds.reset(token)

    def rows(self, query: str, limit: int) -> list[Row]:
        """The first `limit` rows. The query has no LIMIT. Without an order, pages may overlap."""
        found: list[Row] = []
        last: list[Row] = []
        page = PAGE_ROWS
        while len(found) < limit:
            wanted = min(page, limit - len(found))
            offset = f" OFFSET {len(found)}" * bool(found)
            before, last = last, self._reply(f"{query} LIMIT {wanted}{offset}")
            if len(last) > 1 and last == before and any(row != last[0] for row in last):
                raise TooMuchError(f"The endpoint {self.address} cuts results and has no pages.")
            found += last
            if len(last) < wanted and not self._may_be_cut(len(last)):
                break
            page = len(last)  # Virtuoso refuses to sort much more than it would send
        return found[:limit]

    def first_page(self, query: str, limit: int) -> list[Row]:
        """As many rows as one reply holds."""
        return self._reply(f"{query} LIMIT {limit}")

    def count(self, query: str) -> int:
        """The number of its rows."""
        found = self._reply(select(["(COUNT(*) AS ?rows)"], f"{{ {query} }}"))
        if len(found) != 1 or "?rows" not in found[0] or not found[0]["?rows"].value.isdecimal():
            raise TooMuchError(f"The endpoint {self.address} gave no number for a count.")
        return int(found[0]["?rows"].value)

    def _reply(self, query: str) -> list[Row]:
        rows = self._connection.select(query, _seconds.get())
        if len(rows) >= self._known_room():
            self._longest = len(rows), time.monotonic()
        return rows

    def _known_room(self) -> int:
        count, when = self._longest
        return count if time.monotonic() - when < _TRUSTED_SECONDS else 0

    def _may_be_cut(self, count: int) -> bool:
        """A trivial query shows whether a reply can be longer, without doing the work again."""
        if count == 0 or count < self._known_room():
            return False
        names = [f"?digit{place}" for place in range(len(str(count)))]
        digits = (values([name], _DIGITS) for name in names)
        return len(self._reply(select(names, *digits, then=f"LIMIT {count + 1}"))) <= count
