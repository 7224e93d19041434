"""The way for a database or an endpoint: questions are read from a sample, which follows it."""

import logging
import threading
import time
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.querying import QueryPipeline
from kbqa.answering.reading import Analysis
from kbqa.answering.unknown_names import names_found, names_not_typed, phrases_to_look_up
from kbqa.corrections.storing import Corrections
from kbqa.deadline import off_the_clock
from kbqa.engines.remote import RemoteEngine, Sample
from kbqa.errors import KBQAError
from kbqa.mhmn.matcher import Matcher
from kbqa.parser.decoding import Parser
from kbqa.sources import ReadOptions
from kbqa.sources.address import Address
from kbqa.sources.databases.dialects import DIALECTS
from kbqa.store.building import passing_index

REFRESH_SECONDS = 300

log = logging.getLogger(__name__)


def first_sample(address: Address, options: ReadOptions) -> Sample:
    """Each kind of source is imported only when it is named."""
    if address.scheme.startswith("sparql"):
        from kbqa.engines.sparql.engine import EndpointSample

        return EndpointSample.read(address)
    if dialect := DIALECTS.get(address.scheme.partition("+")[0]):
        from kbqa.engines.databases.engine import DatabaseSample

        return DatabaseSample.read(address, dialect, options)
    raise KBQAError(
        f"kbqa cannot ask an address that starts with {address.scheme}://. Use postgresql://, "
        "mariadb://, trino:// or sparql+https://, or download the file and name it."
    )


class Follower:
    """Holds the pipeline over the latest sample of one source."""

    def __init__(
        self,
        sample: Sample,
        options: ReadOptions,
        matcher: Matcher,
        parser: Parser,
        corrections: Corrections,
    ) -> None:
        self.matcher, self.parser, self.corrections = matcher, parser, corrections
        self._options, self._reading, self._read_at = options, threading.Lock(), time.monotonic()
        self.latest = self.take(sample)

    @off_the_clock()
    def take(self, sample: Sample) -> "RemotePipeline":
        index = passing_index(sample.graph(), self._options.date_order)
        self.latest = RemotePipeline(self, sample, sample.engine(index))
        return self.latest

    def current(self) -> "RemotePipeline":
        """One that is merely old goes on answering while the source is read again."""
        if self.latest.engine.is_outdated:
            with self._reading:
                if self.latest.engine.is_outdated:
                    self.take(self.latest.sample.read_again())
        elif time.monotonic() - self._read_at > REFRESH_SECONDS:
            self._read_at = time.monotonic()
            threading.Thread(target=self._refresh, daemon=True).start()
        return self.latest

    def _refresh(self) -> None:
        try:
            self.take(self.latest.sample.read_again())
        except KBQAError as error:
            log.warning("The names were not refreshed. %s", error)


class RemotePipeline(QueryPipeline):
    def __init__(self, follower: Follower, sample: Sample, engine: RemoteEngine) -> None:
        super().__init__(
            engine.index, follower.matcher, follower.parser, follower.corrections, engine
        )
        self._follower, self.sample, self.engine = follower, sample, engine

    def latest(self) -> "RemotePipeline":
        return self._moved_to(self._follower.latest)

    def knowing(self, text: str) -> Pipeline:
        return self.analyse(text).by or self

    def analyse(self, text: str, persistent: bool = False) -> Analysis:
        current = self._moved_to(self._follower.current())
        analysis = current._from_sample(text, persistent)
        phrases = phrases_to_look_up(analysis, current.linking.words)
        if current.engine.may_lack_namesakes and (names := names_found(analysis)):
            phrases = [*(phrases or ()), *names]
        if wider := current._with_names(phrases):
            current, analysis = wider, wider._from_sample(text, persistent)
        # A row that was asked for by its code must not be taken for all who share its name.
        if wider := current._with_names(names_not_typed(analysis) or None):
            return wider._from_sample(text, persistent)
        return analysis

    def _from_sample(self, text: str, persistent: bool) -> Analysis:
        return replace(super().analyse(text, persistent), by=self)

    def _with_names(self, phrases: Sequence[str] | None) -> "RemotePipeline | None":
        sample = None if phrases is None else self.engine.look_up(phrases)
        return self._moved_to(self._follower.take(sample)) if sample else None

    def _moved_to(self, other: "RemotePipeline") -> "RemotePipeline":
        """The other, with what was changed on this copy."""
        if other.engine is self.engine:
            return self
        moved = copy(other)
        moved.corrections, moved.reranks = self.corrections, self.reranks
        return moved.linked_by(self._own_linker)
