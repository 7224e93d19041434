"""The time that the current question has left. Any code may ask, in whatever package."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kbqa.errors import KBQAError, TimeLimitError

DEFAULT_SECONDS = 20.0
_WATCH_SECONDS = 0.05


class _Deadline:
    def __init__(self, seconds: float, check_wanted: Callable[[], None] | None) -> None:
        self.seconds, self.check_wanted = seconds, check_wanted
        self.end = time.monotonic() + (seconds or math.inf)
        self.interrupts: list[Callable[[], object]] = []
        self.watcher: threading.Thread | None = None
        self.done, self.interrupting = threading.Event(), threading.Lock()

    def check(self) -> None:
        if self.check_wanted:
            self.check_wanted()
        if time.monotonic() >= self.end:
            raise TimeLimitError(
                f"The question was stopped after {self.seconds:g} seconds, the time limit. "
                "Narrow it down, or raise the limit with --time-limit."
            )

    def watch(self) -> None:
        """It goes on interrupting, since an interrupt before a statement has begun is lost."""
        while not self.done.wait(_WATCH_SECONDS):
            try:
                self.check()
            except Exception:
                with self.interrupting:
                    for interrupt in self.interrupts:
                        interrupt()


_current: ContextVar[_Deadline | None] = ContextVar("deadline", default=None)


def checked_limit(seconds: float | None) -> float:
    """A time limit as a user gave it. None is the default, and 0 is no limit."""
    if seconds is not None and not 0 <= seconds < math.inf:
        raise KBQAError(f"The time limit is {seconds}. Give a number of seconds, or 0 for none.")
    return DEFAULT_SECONDS if seconds is None else seconds


@contextmanager
def limited_to(seconds: float, check_wanted: Callable[[], None] | None = None) -> Iterator[None]:
    """Give the block that long, or with 0 as long as it takes. Inside another, the outer one holds.

    `check_wanted` raises once nobody waits for the result. Another thread may call it.
    """
    if _current.get():
        yield
        return
    deadline = _Deadline(seconds, check_wanted)
    token = _current.set(deadline)
    try:
        yield
    finally:
        deadline.done.set()
        _current.reset(token)


def seconds_left() -> float | None:
    """For a timeout: always above 0, or None if there is no limit. Raises as `check_time` does."""
    check_time()
    deadline = _current.get()
    if deadline is None or deadline.end == math.inf:
        return None
    return max(deadline.end - time.monotonic(), 0.001)


def check_time() -> None:
    """Raises TimeLimitError if the time is up, and the server's own error if its client has left.

    Call it between steps of work, and when a timeout from `seconds_left` has run out.
    """
    if deadline := _current.get():
        deadline.check()


@contextmanager
def interruptible(interrupt: Callable[[], object]) -> Iterator[None]:
    """For a call that blocks, such as a statement. When the work must stop, another thread calls
    `interrupt`, and the error that this causes in the block gives way to `check_time`'s."""
    deadline = _current.get()
    if deadline is None:
        yield
        return
    deadline.check()
    deadline.interrupts.append(interrupt)
    if deadline.watcher is None:
        deadline.watcher = threading.Thread(target=deadline.watch, daemon=True)
        deadline.watcher.start()
    try:
        yield
    except Exception:
        deadline.check()
        raise
    finally:
        with deadline.interrupting:  # or a late interrupt could hit the next question
            deadline.interrupts.pop()


@contextmanager
def off_the_clock() -> Iterator[None]:
    """For what is loaded or built once, and only happens to fall into the first question."""
    deadline, started = _current.get(), time.monotonic()
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)
        if deadline:
            deadline.end += time.monotonic() - started
