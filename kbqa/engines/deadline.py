"""A time limit for the queries that one thread runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from kbqa.engines.tables import Tables
from kbqa.errors import KBQAError

_REPEAT_SECONDS = 0.05  # an interrupt that comes between two statements is lost


@contextmanager
def time_limit(tables: Tables, seconds: float) -> Iterator[None]:
    import duckdb

    done = threading.Event()
    with tables._cursor() as cursor:

        def interrupt() -> None:
            wait = seconds
            while not done.wait(wait):
                cursor.interrupt()
                wait = _REPEAT_SECONDS

        watcher = threading.Thread(target=interrupt, daemon=True)
        watcher.start()
        try:
            yield
        except duckdb.InterruptException as error:
            raise KBQAError(
                f"The query was stopped after {seconds:g} seconds, the limit. Narrow it down."
            ) from error
        finally:
            done.set()
            watcher.join()
