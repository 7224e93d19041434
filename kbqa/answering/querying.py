"""The way for tables and graphs: link, propose, check, run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from kbqa.answering.pipeline import TAUGHT_CONFIDENCE, Pipeline
from kbqa.answering.proposing import chain_proposal, with_chains, written_proposals
from kbqa.answering.reading import Analysis, Reading
from kbqa.catalog.schema import Catalog
from kbqa.chains.search import Chain, Search
from kbqa.corrections.matching import Taught, taught_query
from kbqa.corrections.storing import Correction, Corrections
from kbqa.corrections.version1 import path_query
from kbqa.deadline import off_the_clock
from kbqa.decision.assumptions import assumptions_of, data_notes
from kbqa.decision.checker import (
    MOST_READINGS,
    Checker,
    bundled_checker,
    judged_on,
    sigmoid,
    worth_running,
)
from kbqa.decision.evidence import Evidence, evidence_of
from kbqa.decision.proposal import Proposal, Proposed
from kbqa.decision.scrutiny import aftermath_of, doubt_of, worry_of
from kbqa.engines.engine import Engine, QueryError
from kbqa.engines.outcome import TableOutcome
from kbqa.errors import KBQAError
from kbqa.linking.linked import Linked, Linking
from kbqa.linking.style import own_style
from kbqa.mhmn.matcher import Matcher
from kbqa.parser.decoding import Breadth, Parse, Parser
from kbqa.parser.setting import Setting
from kbqa.query.outline import outline_of
from kbqa.query.tree import Query
from kbqa.query.variants import variants_of
from kbqa.query.wording import in_words
from kbqa.store.index import Index

_NARROW, _WIDE = Breadth(5, 5.0), Breadth(16, 16.0)
_SURE = 0.9  # the parser's chance above which M-HMN is not asked about a query that is no chain
_SURE_OF_CHAIN = 0.99
_VARIED = 3  # of the likeliest queries, when teaching


class QueryPipeline(Pipeline):
    teaches_queries = True

    def __init__(
        self,
        index: Index,
        matcher: Matcher,
        parser: Parser,
        corrections: Corrections,
        tables: Engine,
    ) -> None:
        super().__init__(index, matcher, corrections, own_style())
        self.parser, self.tables = parser, tables
        self._is_tuned = matcher.model.manifest != parser.matcher.model.manifest
        # The parser was trained on the bundled model's tags.
        self._parser_linking = (
            Linking(index, parser.matcher, own_style()) if self._is_tuned else self.linking
        )
        model = parser.matcher.model
        self._setting = cache(
            lambda: Setting(index, self.tables.catalog, model, parser.word_vector)
        )

    @property
    def setting(self) -> Setting:
        return self._setting()

    @property
    def catalog(self) -> Catalog:
        return self.tables.catalog

    def link_for_parser(self, text: str) -> Linked:
        return self._parser_linking.link(text, self._own_linker)

    def analyse(self, text: str, persistent: bool = False) -> Analysis:
        linked = self.link_for_parser(text)
        if not linked.question.words:
            return Analysis(linked, None, ())
        proposed, search = self.propose(linked)
        readings, first = self._checked(proposed, linked, bundled_checker())
        if taught := self._taught(linked, proposed):
            readings = [taught, *(_scaled(r, 1 - TAUGHT_CONFIDENCE) for r in readings)]
        readings = _different(readings)
        if persistent and not any(reading.has_answer for reading in readings):
            readings += islice((r for r in self._further(linked, proposed) if r.has_answer), 1)
        worry = worry_of(first, proposed, linked, bundled_checker().habits)
        return Analysis(linked, search, tuple(readings), worry)

    def propose(self, linked: Linked, breadth: Breadth = _NARROW) -> tuple[Proposed, Search | None]:
        with off_the_clock():
            scenes = self.setting.scenes
        scene = scenes.of(linked)
        parse = self.parser.parse(scene, breadth)
        proposals = written_proposals(parse.programs, linked, self.setting)
        search, chains = None, list[Chain]()
        if self._needs_chains(proposals, parse, linked):
            search = self.search(self.link(linked.question.text) if self._is_tuned else linked)
            chains = search.chains
            proposals = with_chains(proposals, chains, linked, self.setting)
        return Proposed(scene, parse, tuple(chains), tuple(proposals)), search

    def _needs_chains(self, proposals: Sequence[Proposal], parse: Parse, linked: Linked) -> bool:
        if self._is_tuned or not linked.mentions:
            return bool(linked.mentions)
        chances = [(math.exp(p.written.log_chance), p) for p in proposals if p.written]
        if any(chance > _SURE_OF_CHAIN and not p.findings.unknown for chance, p in chances):
            return False
        return (
            sum(chance for chance, p in chances if not p.outline.is_chain) < _SURE - parse.unclear
        )

    def run(self, query: Query) -> TableOutcome | None:
        with suppress(QueryError):
            return TableOutcome(query, self.tables, self.index)
        return None

    def _checked(
        self, proposed: Proposed, linked: Linked, checker: Checker
    ) -> tuple[list[Reading], Proposal | None]:
        """The readings, best first, and the first one's proposal."""
        proposals = proposed.proposals
        if not proposals:
            return [], None
        evidence = [evidence_of(p, proposed, self.catalog, checker.habits) for p in proposals]
        table = np.array([own.numbers() for own in evidence], np.float32)
        shares = checker.shares(table)
        trusted = self._trusted(proposed, evidence)
        if trusted is not None:
            shares = shares * 0.1 + 0.9 * (np.arange(len(shares)) == trusted)
        ran: list[tuple[int, TableOutcome]] = []
        for number in worth_running(shares):
            query = proposals[number].query
            if not (ran and self.tables.is_costly(query)) and (found := self.run(query)):
                ran.append((number, found))
        if not ran:
            return [], None
        (best, outcome), own_shares = ran[0], [float(shares[n]) for n, _ in ran]
        aftermath = aftermath_of(proposals[best], outcome, linked)
        judged = judged_on(table[best], aftermath, own_shares, [found.content for _, found in ran])
        confidence = sigmoid(float(checker.judge(judged[None])[0]))
        if proposals[best].tokens[0] == "rows" and not evidence[best].words.left:
            # The judge's questions hardly ever ask who someone is.
            confidence = max(confidence, evidence[best].parser.chance)
        confidence = min(confidence, 1 - proposed.parse.lacks - proposed.parse.unclear)
        if best == trusted:
            chain = evidence[best].chain
            confidence = max(confidence, sigmoid(chain.logit) * chain.share)
        readings = []
        for number, found in ran:
            own = confidence * shares[number] / shares[best]
            own = own if number == best else min(own, 1 - confidence)
            reading = self._reading(proposals[number], found, float(own), proposed, linked)
            readings += [
                reading,
                *self._rivals(reading, proposals[number], linked) * (number == best),
            ]
        if (
            len(readings) == len(ran)
            and readings[0].doubt
            and readings[0].doubt.reason == "ambiguous"
        ):
            readings[0] = replace(readings[0], doubt=None)  # whichever is meant, the answer is this
        return [_held_down(reading) for reading in readings], proposals[best]

    def _trusted(self, proposed: Proposed, evidence: Sequence[Evidence]) -> int | None:
        """A model that the user trained knows their wordings, which the checker has never seen.
        Its best chain stands, if it believes in it and the chain leaves out no name, no number
        and no header that the question says in place of its own."""
        if not (self._is_tuned and proposed.chains) or proposed.chains[0].features.relation < 0:
            return None
        for number, (proposal, own) in enumerate(zip(proposed.proposals, evidence, strict=True)):
            if proposal.chain is proposed.chains[0] and proposal.outline.is_chain:
                # A word such as "share" calls for an operation only if the parser finds one too.
                rivals = (e.words.undone_job for e in evidence if e.parser.chance > 0.1)
                undone = own.words.undone_job * (min(rivals, default=1) < 0.6)
                left = own.words.other_value, own.words.other_number, undone
                is_misread = own.words.other_headers and own.columns.shown_said < 0.4
                return number if max(left) < 0.6 and not is_misread else None
        return None

    def _reading(
        self,
        proposal: Proposal,
        outcome: TableOutcome,
        confidence: float,
        proposed: Proposed,
        linked: Linked,
    ) -> Reading:
        catalog = self.catalog
        doubt = doubt_of(proposal, proposed, linked, self.setting)
        assumptions = assumptions_of(proposal, proposed, catalog, bundled_checker().habits)
        words = in_words(proposal.query, catalog)
        details = doubt, tuple(assumptions), bool(proposal.findings.unknown)
        return Reading(proposal.query, words, proposal.outline, outcome, confidence, *details)

    def _rivals(self, reading: Reading, proposal: Proposal, linked: Linked) -> list[Reading]:
        """The same query for each other thing that an ambiguous name fits."""
        if not (reading.doubt and reading.doubt.reason == "ambiguous"):
            return []
        if proposal.written:
            choices = range(1, min(proposal.findings.choices, MOST_READINGS))
            queries = [self.setting.query(proposal.written.program, linked, n)[0] for n in choices]
        else:
            queries = [
                p.query for c in proposal.rivals if (p := chain_proposal(c, linked, self.setting))
            ]
        rivals = [found for query in queries if (found := self._plain(query, reading.confidence))]
        return [
            replace(rival, doubt=reading.doubt)
            for rival in rivals
            if rival.outcome.content != reading.outcome.content
        ]

    def _plain(self, query: Query, confidence: float) -> Reading | None:
        outcome, catalog = self.run(query), self.catalog
        if outcome is None:
            return None
        words, notes = in_words(query, catalog), tuple(data_notes(query, catalog))
        return Reading(query, words, outline_of(query, catalog), outcome, confidence, None, notes)

    def _taught(self, linked: Linked, proposed: Proposed) -> Reading | None:
        for correction in self.corrections.by_precedence():
            if correction.tree is None:
                query = path_query(correction, linked, proposed, self.setting, self.search)
                taught = Taught(query) if query else None
            else:
                taught = taught_query(correction, linked, self.setting)
            if taught and (reading := self._plain(taught.query, TAUGHT_CONFIDENCE)):
                return replace(reading, assumptions=(*taught.assumptions, *reading.assumptions))
        return None

    def fits_slots(self, correction: Correction, text: str) -> bool:
        return taught_query(correction, self.link_for_parser(text), self.setting) is not None

    def _further(self, linked: Linked, proposed: Proposed) -> Iterator[Reading]:
        wide = self.propose(linked, _WIDE)[0]
        chains = (
            chain_proposal(chain, linked, self.setting) for chain in self.search(linked).chains
        )
        for proposal in (*proposed.proposals, *wide.proposals, *filter(None, chains)):
            if outcome := self.run(proposal.query):
                yield self._reading(proposal, outcome, 0.0, proposed, linked)

    def reading_of(self, chain: Chain, linked: Linked, confidence: float) -> Reading | None:
        proposal = chain_proposal(chain, linked, self.setting)
        reading = proposal and self._plain(proposal.query, confidence)
        return replace(reading, outline=proposal.outline) if proposal and reading else None

    def reading_for(self, query: Query) -> Reading:
        if not query.select:
            raise KBQAError("The query selects nothing. Give it a value under `select`.")
        outcome = TableOutcome(query, self.tables, self.index)
        words, notes = in_words(query, self.catalog), tuple(data_notes(query, self.catalog))
        return Reading(query, words, outline_of(query, self.catalog), outcome, 1.0, None, notes)

    def far_readings(self, text: str) -> Iterator[Reading]:
        linked = self.link_for_parser(text)
        proposals = self.propose(linked, _WIDE)[0].proposals if linked.question.words else ()
        queries = [proposal.query for proposal in proposals if not proposal.findings.unknown]
        queries += [v for query in queries[:_VARIED] for v in variants_of(query, self.catalog)]
        return filter(None, (self._plain(query, 0.0) for query in dict.fromkeys(queries)))


def _scaled(reading: Reading, factor: float) -> Reading:
    return replace(reading, confidence=reading.confidence * factor)


def _held_down(reading: Reading) -> Reading:
    ceiling = reading.doubt.ceiling if reading.doubt else TAUGHT_CONFIDENCE
    return replace(reading, confidence=max(0.0, min(reading.confidence, ceiling)))


def _different(readings: Sequence[Reading]) -> list[Reading]:
    """Of those with one answer, the first."""
    kept: dict[object, Reading] = {}
    for reading in readings:
        is_rival = reading.doubt is not None and reading.doubt.reason == "ambiguous"
        kept.setdefault(reading.query if is_rival else reading.outcome.content, reading)
    return list(kept.values())[:MOST_READINGS]
