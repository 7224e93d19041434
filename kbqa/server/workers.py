"""Worker processes. Each runs a copy of the app, and replies to one request at a time.

They are spawned, never forked, so they work alike on every system. A worker keeps nothing of a
visitor, and gives no reply unless it holds the same data as the server.
"""

import io
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from flask import Flask, Response

from kbqa.errors import KBQAError
from kbqa.server import live
from kbqa.server.logs import start_logging

log = logging.getLogger(__name__)

HAS_LEFT = "waitress.client_disconnected"  # a function in a request's WSGI environment
_LOOK_SECONDS = 0.05
_RESTART_SECONDS = 10  # between two starts, for one that keeps failing
_EXIT_SECONDS = 0.3


class Job(NamedTuple):
    environ: dict[str, str]
    body: bytes
    fingerprint: str  # of the data that it must be answered from
    is_stale: bool  # a page says so


class _Reply(NamedTuple):
    body: bytes
    status: int
    headers: list[tuple[str, str]]


class WorkerLostError(Exception):
    """The worker's process ended in the middle of a job."""


class Worker:
    """The server's end of one worker, for one thread at a time. `make_app` must be picklable."""

    def __init__(self, make_app: Callable[[], Flask]) -> None:
        self._make_app = make_app
        self._start()
        self._next_start = 0.0

    def reply(self, job: Job, check_wanted: Callable[[], None]) -> Response | None:
        """None if it cannot take the job now. When `check_wanted` raises, the job is stopped."""
        if not self.is_ready():
            self._restart_if_ended()
            return None
        self._is_awaited = True
        try:
            self._pipe.send(job)
        except OSError:  # it has just ended
            return None
        try:
            while not self._pipe.poll(_LOOK_SECONDS):
                check_wanted()
            reply = self._pipe.recv()
            self._is_awaited = False
        except (EOFError, OSError) as error:
            raise WorkerLostError from error
        finally:
            if self._is_awaited:
                with suppress(OSError):
                    self._pipe.send(None)
        return reply and Response(*reply)

    def is_ready(self, wait: float | None = 0) -> bool:
        """It sends one message when it has started, and one for a job that was stopped."""
        with suppress(EOFError, OSError):
            if self._is_awaited and self._pipe.poll(wait):
                self._pipe.recv()
                self._is_awaited = False
        return not self._is_awaited and self._process.is_alive()

    def dismiss(self) -> None:
        self._next_start = float("inf")
        self._pipe.close()

    def end(self, by: float) -> None:
        self._process.join(max(0, by - time.monotonic()))
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=_work, args=(self._make_app, far_end))
        with far_end:
            process.start()
        self._pipe, self._process, self._is_awaited = pipe, process, True

    def _restart_if_ended(self) -> None:
        if self._process.is_alive() or time.monotonic() < self._next_start:
            return
        log.warning("A worker ended with status %s. Starting another.", self._process.exitcode)
        self._next_start = time.monotonic() + _RESTART_SECONDS
        try:
            self._start()
        except OSError as error:
            log.warning("It could not be started: %s.", error.strerror)


@contextmanager
def started_workers(make_app: Callable[[], Flask], count: int) -> Iterator[list[Worker]]:
    """That many, each with its KB loaded."""
    if count:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # each is to have a core to itself
    workers: list[Worker] = []
    try:
        workers.extend(Worker(make_app) for _ in range(count))
        if not all(worker.is_ready(wait=None) for worker in workers):
            raise KBQAError("A worker could not start. If memory ran out, give fewer --workers.")
        yield workers
    finally:
        for worker in workers:
            worker.dismiss()
        by = time.monotonic() + _EXIT_SECONDS
        for worker in workers:
            worker.end(by)


def _work(make_app: Callable[[], Flask], pipe: Connection) -> None:
    """It ends when the pipe closes, and so also when the server is killed."""
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to all, while the server still drains
        signal.signal(number, signal.SIG_IGN)
    start_logging()
    live.log.disabled = True  # the server says the same
    try:
        app = make_app()
    except (KBQAError, OSError) as error:
        log.error("A worker could not start. %s", error)
        sys.exit(1)
    with suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            # Any message during a job stops it. One that comes too late for that is None.
            if job := pipe.recv():
                pipe.send(_reply(app, job, pipe.poll))


def _reply(app: Flask, job: Job, has_left: Callable[[], bool]) -> _Reply | None:
    kb: live.LiveKB = app.extensions["kbqa"]
    snapshot = kb.snapshot
    if (snapshot.fingerprint, kb.problem is not None) != (job.fingerprint, job.is_stale):
        return None
    environ = job.environ | {
        "CONTENT_LENGTH": str(len(job.body)),
        "wsgi.input": io.BytesIO(job.body),
        "wsgi.errors": sys.stderr,
        HAS_LEFT: has_left,
    }
    response = Response.from_app(app, environ, buffered=True)
    if kb.snapshot is not snapshot:
        return None
    return _Reply(response.get_data(), response.status_code, list(response.headers))
