"""Talking to a database server: read-only, for a limited time, and with failures in plain words."""

import math
import os
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from kbqa.deadline import check_time, seconds_left
from kbqa.errors import KBQAError, SourceError, TimeLimitError
from kbqa.sources.address import Address
from kbqa.sources.databases.dialects import Dialect
from kbqa.sources.databases.statements import Bound

Found = TypeVar("Found")
Row = tuple[Any, ...]

LONGEST_SECONDS = 3600.0  # of a statement, where questions have no time limit
_GRACE_SECONDS = 2.0  # for a server to report that it stopped a statement
_POLL_SECONDS = 0.05
_LONGEST_CAUSE = 300


class RefusalError(SourceError):
    """The server is there, and refused or stopped one statement."""


class TooSlowError(RefusalError):
    """The server stopped a statement at its timeout."""


class Database:
    """Threads may share it. A connection that was dropped is made anew for the next statement."""

    def __init__(self, address: Address, dialect: Dialect) -> None:
        self.address, self.dialect = address, dialect
        self._password = address.password or os.environ.get(dialect.password_variable, "")
        self._pool = self._make_pool()
        weakref.finalize(self, self._pool.dispose)

    def rows(self, statement: Bound, seconds: float = LONGEST_SECONDS) -> list[Row]:
        sql, values = statement.for_driver(self._pool.dialect.paramstyle)
        return self.read(
            lambda open_: list(map(tuple, open_.exec_driver_sql(sql, values))), seconds
        )

    def read(self, work: Callable[[Any], Found], seconds: float) -> Found:
        """Give `work` a connection in a read-only transaction. It runs in a thread of its own,
        since a driver waits for ever on a server that has gone silent."""
        left = seconds_left() or math.inf
        seconds, started = min(seconds, left), time.monotonic()
        outcome: Future[Found] = Future()
        in_use: list[Any] = []
        arguments = work, seconds, outcome, in_use
        threading.Thread(target=self._work, args=arguments, daemon=True).start()
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                check_time()
                if time.monotonic() - started > seconds + _GRACE_SECONDS and in_use:
                    raise TimeLimitError
            return outcome.result()
        except TimeLimitError:
            raise SourceError(self._too_slow(seconds)) from None
        finally:
            if not outcome.done():
                threading.Thread(target=_cancel, args=(in_use,), daemon=True).start()

    def _work(
        self,
        work: Callable[[Any], Found],
        seconds: float,
        outcome: Future[Found],
        in_use: list[Any],
    ) -> None:
        connection, started = None, math.inf
        try:
            with self._pool.connect() as connection:
                in_use.append(connection.connection.dbapi_connection)
                started, limit = time.monotonic(), max(seconds, 0.001)
                try:
                    for line in self.dialect.opening:
                        connection.exec_driver_sql(
                            line.format(seconds=f"{limit:.3f}", milliseconds=round(limit * 1000))
                        )
                    found = work(connection)
                finally:
                    in_use[0] = None  # the next statement on it is another's
            outcome.set_result(found)
        except KBQAError as error:
            outcome.set_exception(error)
        except Exception as error:  # drivers raise their own classes, and those of their sockets
            is_late = time.monotonic() - started >= seconds - 0.001
            outcome.set_exception(self._failure(error, connection is not None, is_late, seconds))

    def _failure(self, error: Any, was_open: bool, is_late: bool, seconds: float) -> SourceError:
        """It is not chained to the driver's error, which may quote the password."""
        cause = self._cause(error)
        if not was_open:
            return SourceError(
                f"{self.address} could not be reached, or refused the login: {cause}. Check that "
                f"it runs, and the user and password ({self.dialect.password_variable})."
            )
        if getattr(error, "connection_invalidated", False):
            return SourceError(f"The connection to {self.address} was lost: {cause}. Ask again.")
        if is_late:
            return TooSlowError(self._too_slow(seconds))
        return RefusalError(f"{self.address} could not run the query: {cause}.")

    def _too_slow(self, seconds: float) -> str:
        return (
            f"{self.address} did not answer within {round(seconds, 1):g} seconds. Ask again, "
            "narrow the question down, or raise --time-limit."
        )

    def _cause(self, error: Any) -> str:
        original = getattr(error, "orig", None) or error
        said = (
            getattr(original, "message", None) or (original.args or [type(original).__name__])[-1]
        )
        text = self.address.without_secrets(str(said), self._password).strip().partition("\n")[0]
        return " ".join(text.split())[:_LONGEST_CAUSE].rstrip(".")

    def _make_pool(self) -> Any:
        address, dialect = self.address, self.dialect
        missing = KBQAError(
            f"{dialect.name} needs kbqa's `{dialect.extra}` extra. In kbqa's folder, run: "
            f"pip install '.[{dialect.extra}]'"
        )
        try:
            import sqlalchemy
        except ImportError:
            raise missing from None
        try:
            url = sqlalchemy.make_url(f"{dialect.driver}://{address.place}?{address.query}")
            url = url.set(username=address.user or None, password=self._password or None)
            given = {k: v for k, v in dialect.connect_arguments.items() if k not in url.query}
            return sqlalchemy.create_engine(
                url, connect_args=given, pool_pre_ping=True, max_overflow=-1, hide_parameters=True
            )
        except (ImportError, sqlalchemy.exc.NoSuchModuleError):
            raise missing from None
        except (ValueError, sqlalchemy.exc.ArgumentError):
            raise KBQAError(
                f"The address cannot be read. Write {address.scheme}://user@host:port/database."
            ) from None


def _cancel(in_use: list[Any]) -> None:
    """Only psycopg can. Elsewhere the statement runs on until its timeout."""
    with suppress(Exception):
        in_use[0].cancel_safe()
