"""What a proposer hands to the checker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from kbqa.chains.search import Chain
from kbqa.decision.coverage import Coverage, Wordings
from kbqa.parser.binding import Findings
from kbqa.parser.decoding import Parse, Written
from kbqa.parser.program import Program
from kbqa.parser.scene import Scene
from kbqa.query.outline import Outline
from kbqa.query.tree import Query


@dataclass(frozen=True, eq=False)
class Proposal:
    """A query from the parser (`written`), from M-HMN (`chain`), or from both."""

    query: Query
    outline: Outline
    tokens: Program  # its keywords, its columns and the words that it quotes
    findings: Findings
    written: Written | None = None
    chain: Chain | None = None  # that has this query's subject and path
    rivals: tuple[Chain, ...] = ()  # of M-HMN's own query: the same path from a namesake


@dataclass(frozen=True)
class Proposed:
    scene: Scene
    parse: Parse
    chains: tuple[Chain, ...]  # best first
    proposals: tuple[Proposal, ...]

    @cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.scene)

    @cached_property
    def coverage(self) -> Callable[[Proposal], Coverage]:
        wordings = self.wordings
        return cache(lambda proposal: wordings.coverage(proposal.tokens))
