"""The bounded queue: which requests are let in, and in what order they get their turn."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from typing import Generic, TypeVar

from flask import current_app, g, request
from werkzeug.exceptions import ClientDisconnected, ServiceUnavailable

from kbqa.server.settings import MAX_WAIT_SECONDS, RETRY_SECONDS
from kbqa.server.workers import HAS_LEFT, Worker

Seat = TypeVar("Seat")
Done = TypeVar("Done")
_NEVER_QUEUED = ("static", "api.health")
_LOOK_SECONDS = 0.2  # how often a waiting request looks whether its client is still there
_FULL = f"The server is busy with other requests. Try again in {RETRY_SECONDS} seconds."


def unavailable(message: str) -> ServiceUnavailable:
    return ServiceUnavailable(message, retry_after=RETRY_SECONDS)


class Turns(Generic[Seat]):
    """Hands out seats in the order of asking. A lock would let whoever just had it go again."""

    def __init__(self, seats: Iterable[Seat]) -> None:
        self._free, self._lock = deque(seats), threading.Lock()
        self._waiting: deque[queue.SimpleQueue[Seat]] = deque()
        self.seats = tuple(self._free)

    @contextmanager
    def take(self, check: Callable[[], None]) -> Iterator[Seat]:
        """`check` is called while it waits, and raises to give up."""
        handed: queue.SimpleQueue[Seat] = queue.SimpleQueue()
        with self._lock:
            self._waiting.append(handed)
            self._hand_out()
        taken: list[Seat] = []
        try:
            while not taken:
                with suppress(queue.Empty):
                    taken.append(handed.get(timeout=_LOOK_SECONDS))
                check()
            yield taken[0]
        finally:
            with self._lock:
                if handed in self._waiting:
                    self._waiting.remove(handed)
                else:
                    self._free.append(taken[0] if taken else handed.get())
                    self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            self._waiting.popleft().put(self._free.popleft())


class Queue:
    """Each request holds one of `size` places, from its arrival to its reply."""

    def __init__(self, size: int, workers: Sequence[Worker] = ()) -> None:
        self.places = threading.Semaphore(size)
        self.batch_places = threading.Semaphore(max(1, size // 4))  # they hold theirs for long
        # One thread answers. Several would hand the interpreter lock to and fro, and each would
        # keep buffers and a database connection of its own.
        self.answering = Turns[Executor]([ThreadPoolExecutor(1)])
        self.generating = Turns[Executor]([ThreadPoolExecutor(1)])  # a page of tails takes seconds
        self.workers = Turns(workers)
        # All batches together put only this many questions ahead of a single one.
        self.batching = Turns([None] * max(1, len(workers)))
        self.is_closed = False

    def end_threads(self) -> None:
        for thread in (*self.answering.seats, *self.generating.seats):
            thread.shutdown(wait=False)


class Ticket:
    """One request's place in the queue. Other threads may use it."""

    def __init__(self, line: Queue, has_left: Callable[[], bool], is_batch: bool) -> None:
        self._line, self._has_left, self._is_batch = line, has_left, is_batch
        with ExitStack() as held:
            for places in (line.places, line.batch_places) if is_batch else (line.places,):
                if not places.acquire(blocking=False):
                    raise unavailable(_FULL)
                held.callback(places.release)
            self.give_back = held.pop_all().close

    def check_wanted(self) -> None:
        if self._has_left():
            raise ClientDisconnected
        if self._line.is_closed:
            raise unavailable("The server is stopping. Try again when it is back.")

    @contextmanager
    def turn(self, turns: Turns[Seat]) -> Iterator[Seat]:
        """A batch waits for as long as it must, since a refusal would waste what it has so far."""
        patience_ends = time.monotonic() + MAX_WAIT_SECONDS

        def check() -> None:
            self.check_wanted()
            if not self._is_batch and time.monotonic() > patience_ends:
                raise unavailable(_FULL)

        with turns.take(check) as seat:
            yield seat

    def run(self, threads: Turns[Executor], work: Callable[[], Done]) -> Done:
        """In its turn, on that thread, which sees this request as its own."""
        with self.turn(threads) as thread:
            return thread.submit(copy_context().run, work).result()


def the_queue() -> Queue:
    return current_app.extensions["kbqa-queue"]


def ticket() -> Ticket:
    return g.ticket


def take_place() -> None:
    """Refusing at once keeps threads free, so that a health check never waits for one."""
    if request.endpoint not in _NEVER_QUEUED:
        has_left = request.environ.get(HAS_LEFT, lambda: False)
        g.ticket = Ticket(the_queue(), has_left, request.endpoint == "api.ask_batch")


def leave_place(_: BaseException | None) -> None:
    if held := g.pop("ticket", None):
        held.give_back()
