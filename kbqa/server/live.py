"""The KB that is being served, replaced whole when its files change."""

import logging
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from flask import current_app, g

from kbqa.answering.browsing import example_questions
from kbqa.answering.fallbacks import Fallbacks
from kbqa.answering.pipeline import Pipeline
from kbqa.api import KBQA, open_source, pipeline_of
from kbqa.errors import KBQAError
from kbqa.mhmn.matcher import Matcher
from kbqa.progress import Progress
from kbqa.store.index import Index
from kbqa.store.source import KBSource

log = logging.getLogger(__name__)

_RETRY_PAUSE = 10  # times the work of a failed reading, so that a large broken file costs little


@dataclass(frozen=True)
class Snapshot:
    qa: KBQA
    fingerprint: str
    date: datetime
    examples: list[str]

    @property
    def pipeline(self) -> Pipeline:
        return pipeline_of(self.qa)

    @property
    def index(self) -> Index:
        return self.pipeline.index


class LiveKB:
    """`problem` says why the files on disk are not the ones being served, if they are not."""

    def __init__(
        self,
        source: KBSource,
        matcher: Matcher,
        min_confidence: float | None = None,
        poll_seconds: float = 1.0,
        progress: Progress | None = None,
        fallbacks: Fallbacks | None = None,
    ) -> None:
        self.source, self.matcher, self.min_confidence = source, matcher, min_confidence
        self._poll_seconds, self._progress = poll_seconds, progress
        self.fallbacks = fallbacks or Fallbacks()
        if self.fallbacks.commonsense is not None:  # no visitor should wait for a download
            self.fallbacks.commonsense.load()
        self.snapshot = self._load(source.fingerprint())
        self.problem: str | None = None
        self._first_notices, self._staleness = (
            set(self.snapshot.index.notices()),
            source.staleness(),
        )
        self._seen = self._tried = self.snapshot.fingerprint
        self._retry_at = 0.0
        self._watcher: threading.Thread | None = None
        self._starting, self._closed = threading.Lock(), threading.Event()

    def watch(self) -> None:
        """Each request calls this too, since a thread does not survive a WSGI server's fork."""
        with self._starting:
            if self._poll_seconds and not (self._watcher and self._watcher.is_alive()):
                self._watcher = threading.Thread(target=self._poll_until_closed, daemon=True)
                self._watcher.start()

    def close(self) -> None:
        self._closed.set()

    def poll(self) -> None:
        """Files are read once two polls find them alike, so a save in progress is left alone.

        A reading that failed is tried again, since its cause may lie outside the files.
        """
        earlier, self._staleness = self._seen, self.source.staleness()
        try:
            self._seen = self.source.fingerprint()
        except (KBQAError, OSError) as error:
            self._seen = self._tried = ""
            if not earlier:  # editors remove a file for a moment while they save it
                self._keep_last_good(str(error))
            return
        is_due = self.problem is not None and time.monotonic() >= self._retry_at
        if self._seen == earlier and (self._seen != self._tried or is_due):
            self._tried, started = self._seen, time.thread_time()
            self._switch(self._seen)
            self._retry_at = time.monotonic() + _RETRY_PAUSE * (time.thread_time() - started)

    def news(self) -> list[str]:
        """That the index is out of date, and the reading notices that edits have brought."""
        notices = [n for n in self.snapshot.index.notices() if n not in self._first_notices]
        return [self._staleness, *notices] if self._staleness else notices

    def _switch(self, fingerprint: str) -> None:
        try:
            snapshot = self._load(fingerprint)
            if self.source.fingerprint() != fingerprint:
                return  # changed again while it was read
        except (KBQAError, OSError) as error:
            self._keep_last_good(str(error))
        except Exception as error:  # whatever a reader trips over, the service must go on
            self._keep_last_good("Reading it failed. The server's log has the details.", error)
        else:
            self.snapshot, self.problem = snapshot, None
            log.info("Switched to the new data of %s.", self.source.name)

    def _keep_last_good(self, problem: str, cause: Exception | None = None) -> None:
        if problem != self.problem:
            log.warning("Still serving the last good data. %s", problem, exc_info=cause)
        self.problem = problem

    def _poll_until_closed(self) -> None:
        while not self._closed.wait(self._poll_seconds):
            self.poll()

    def _load(self, fingerprint: str) -> Snapshot:
        qa = open_source(
            self.source, self.matcher, self.min_confidence, None, self._progress, self.fallbacks
        )
        if self.source.is_index:
            date = datetime.fromisoformat(qa.info()["built"])
        else:
            # A database or an endpoint has no files, and its data is as of now.
            times = (path.stat().st_mtime for path in self.source.files())
            changed = max(times, default=time.time())
            date = datetime.fromtimestamp(int(changed), UTC)
        # Trying the examples also warms the model, before any user has to wait for it.
        examples = example_questions(pipeline_of(qa), qa.min_confidence)
        return Snapshot(qa, fingerprint, date, examples)


def live_kb() -> LiveKB:
    return current_app.extensions["kbqa"]


def served() -> Snapshot:
    """The same snapshot for the whole of a request, even if the data is switched meanwhile."""
    return g.setdefault("snapshot", live_kb().snapshot)


def is_upload() -> bool:
    """Whether this request is answered from a file that its browser opened."""
    return bool(g.get("upload") and g.upload.snapshot)


def reload_error() -> str | None:
    return None if is_upload() else live_kb().problem


def data_state() -> dict[str, Any]:
    return {"data_date": served().date.isoformat(), "stale": reload_error() is not None}
