"""What the checker is told of a proposed query. None of it depends on the query's result."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from kbqa.catalog.schema import Catalog, Relation
from kbqa.decision.coverage import MAIN_JOBS, Coverage, habits_of
from kbqa.decision.proposal import Proposal, Proposed
from kbqa.parser.program import Category, Rows, Words
from kbqa.parser.scene import Scene, Tie
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import Aggregate, Compare, Path, Query
from kbqa.store.arrays import Floats

_FLOOR = -12.0  # the log-probability of what the parser did not write
_LOGIT_LIMIT = 8.0


class ParserEvidence(NamedTuple):
    is_written: bool
    log_chance: float
    chance: float
    log_odds: float
    weakest: float
    lag: float  # behind the parser's likeliest program
    unusable: float  # the chance of its programs that make no query
    lacks: float
    unclear: float
    lacks_chance: float
    unclear_chance: float


class ChainEvidence(NamedTuple):
    is_searched: bool
    has_chain: bool
    is_chain: bool
    logit: float
    share: float
    chain_lag: float
    other_logit: float  # that of M-HMN's best chain, where the query is another lookup
    hops: int


class DirectionEvidence(NamedTuple):
    """The proposers' scores again, for a query with a link that could be read either way."""

    is_two_way: bool = False
    two_way_odds: float = 0.0
    two_way_lag: float = 0.0
    two_way_share: float = 0.0
    two_way_chain_lag: float = 0.0
    two_way_other_logit: float = 0.0


class WordEvidence(NamedTuple):
    """Of the words that the query leaves unexplained."""

    words: float
    left: float
    surprise: float
    worst_surprise: float
    other_header: float
    other_headers: int
    other_value: float
    other_loose_value: float
    other_number: float
    other_capital: float
    other_name: float
    undone_job: float
    uncalled_job: float
    undone_detail: float


class ColumnEvidence(NamedTuple):
    """How well the question says the columns that the query uses."""

    shown_said: float
    shown_covered: float
    ranked_said: float
    compared_said: float
    unsaid: int
    rivalled: float  # another column suits the same words as well
    outdone: float
    reused_word: int


class ValueEvidence(NamedTuple):
    unknown: bool
    ambiguous: bool
    partial: bool
    near: bool
    common_words: bool
    weakest_mention: float
    unmatched_words: int
    categories: int
    searched: bool
    is_named: bool


class ShapeEvidence(NamedTuple):
    length: float
    shown: int
    conditions: int
    longest_path: int
    counts: bool
    counts_values: bool
    adds: bool
    ranks: bool
    groups: bool
    nests: bool
    positional: bool
    calculates: bool
    verifies: bool
    negates: bool
    orders_text: bool
    shows_unnamed: bool
    unreadable: float
    is_graph: bool
    types: float


class Evidence(NamedTuple):
    parser: ParserEvidence
    chain: ChainEvidence
    direction: DirectionEvidence
    words: WordEvidence
    columns: ColumnEvidence
    values: ValueEvidence
    shape: ShapeEvidence

    def numbers(self) -> list[float]:
        return [float(value) for part in self for value in part]


EVIDENCE_NAMES = [name for part in Evidence.__annotations__.values() for name in part._fields]


def evidence_of(
    proposal: Proposal, proposed: Proposed, catalog: Catalog, habits: Floats
) -> Evidence:
    scene = proposed.scene
    coverage, query = proposed.coverage(proposal), proposal.query
    if proposal.tokens[0] == "rows":  # a question for whole rows says none of their columns
        query = replace(query, select=(tree.SELF,))
    parser, chain = _of_parser(proposal, proposed), _of_chains(proposal, proposed)
    steps = (node for node in tree.every_node(query) if isinstance(node, tree.Step))
    scores = parser.log_odds, parser.lag, chain.share, chain.chain_lag, chain.other_logit
    is_two_way = any(catalog.relation(step).reversible for step in steps)
    return Evidence(
        parser,
        chain,
        DirectionEvidence(True, *scores) if is_two_way else DirectionEvidence(),
        _of_words(proposed, coverage, habits_of(habits, scene.tokens[scene.firsts])),
        _of_columns(query, proposed, coverage, catalog),
        _of_values(proposal, scene),
        _of_shape(replace(proposal, query=query), catalog),
    )


def measured_relations(query: Query, catalog: Catalog) -> list[Relation]:
    """Those whose values the query adds up, orders or compares by size."""
    values: list[tree.Node] = []
    for node in tree.every_node(query):
        match node:
            case Aggregate(function, of) if function != "count":
                values.append(of)
            case tree.Sort(of) | tree.DatePart(_, of):
                values.append(of)
            case tree.Arithmetic(_, left, right):
                values += [left, right]
            case Compare(left, sign, right) if sign not in ("=", "!=") or isinstance(
                right, tree.Period
            ):
                values.append(left)
    found = (catalog.last(value) for value in values if isinstance(value, Path))
    return list(dict.fromkeys(relation for relation in found if relation))


def _of_parser(proposal: Proposal, proposed: Proposed) -> ParserEvidence:
    parse, written = proposed.parse, proposal.written
    own = max(written.log_chance, _FLOOR) if written else _FLOOR
    usable = sum(math.exp(p.written.log_chance) for p in proposed.proposals if p.written)
    chance = min(math.exp(own), 0.9995)
    return ParserEvidence(
        written is not None,
        own,
        chance,
        max(-4.0, math.log(chance / (1 - chance))),
        max(written.weakest, _FLOOR) if written else _FLOOR,
        max(0.0, max((p.log_chance for p in parse.programs), default=_FLOOR) - own),
        max(0.0, sum(math.exp(p.log_chance) for p in parse.programs) - usable),
        math.log(parse.lacks + 1e-3),
        math.log(parse.unclear + 1e-3),
        parse.lacks,
        parse.unclear,
    )


def _of_chains(proposal: Proposal, proposed: Proposed) -> ChainEvidence:
    chain, chains, is_chain = proposal.chain, proposed.chains, proposal.outline.is_chain

    def limited(logit: float) -> float:
        return max(-_LOGIT_LIMIT, min(_LOGIT_LIMIT, logit))

    is_other = bool(chains) and is_chain and chain is not chains[0]
    other = max(0.0, limited(chains[0].features.relation) + 2) if is_other else 0.0
    hops = len(proposal.outline.path) * is_chain
    if chain is None or not chains:
        return ChainEvidence(
            bool(chains), False, is_chain, 0, 0, _LOGIT_LIMIT * is_other, other, hops
        )
    whole = sum(math.exp(c.score - chains[0].score) for c in chains)
    lag = chains[0].score - chain.score
    logit = limited(chain.features.relation)
    return ChainEvidence(
        True, True, is_chain, logit, math.exp(-lag) / whole, limited(lag) * is_chain, other, hops
    )


def _of_words(proposed: Proposed, coverage: Coverage, habits: Floats) -> WordEvidence:
    traits, wordings, left = proposed.scene.word_traits, proposed.wordings, coverage.is_left
    count, is_content = len(traits), traits[:, 2] > 0
    unused = ~(wordings.is_category | coverage.used)
    covered = (wordings.covered * unused).max(1) * left * is_content
    surprise = -np.log(habits[:, 0]) * (1 - coverage.explained) * left
    free = ~coverage.quoted * (1 - coverage.explained**4)
    calls = habits[:, 1:] * ~coverage.quoted[:, None]
    undone = (calls[left] * ~coverage.jobs).max(0, initial=0) ** 2
    return WordEvidence(
        math.log(count),
        math.log1p((left & is_content).sum()),
        math.log1p(surprise.sum()),
        surprise.max(),
        covered.max(),
        min(3, (covered > 0.9).sum()),
        (free * traits[:, 8] * is_content * traits[:, 9].clip(0)).max(),
        (free * (1 - traits[:, 8]) * traits[:, 9].clip(0)).max(),
        (free * traits[:, 4:6].max(1)).max(),
        (free * traits[:, :2].max(1)).max(),
        (left * is_content * traits[:, 3]).max(),
        undone[:MAIN_JOBS].max(),
        ((1 - calls.max(0)) * coverage.jobs)[:MAIN_JOBS].max(),
        undone[MAIN_JOBS:].max(),
    )


def _of_columns(
    query: Query, proposed: Proposed, coverage: Coverage, catalog: Catalog
) -> ColumnEvidence:
    wordings, free = proposed.wordings, ~coverage.quoted & (proposed.scene.word_traits[:, 2] > 0)
    likeness, covered = wordings.likeness * free[:, None], wordings.covered * free[:, None]
    others = wordings.is_column & ~coverage.used

    @cache
    def marks(path: Path) -> list[int]:
        """The items by whose names the path's end may be asked for."""
        kind = catalog.end_type(query.root, path)
        keys = [step.relation for step in path.steps[-1:]] + [kind and catalog.type(kind).name_key]
        own = [place for key in keys for place in wordings.columns.get(key, ())]
        return own + ([wordings.places[Rows(kind)]] if Rows(kind) in wordings.places else [])

    def said(nodes: tuple[tree.Node, ...], table: Floats = likeness) -> list[float]:
        paths = dict.fromkeys(path for node in nodes for path in tree.paths_in(node))
        return [table[:, marks(path)].max(initial=0) for path in paths]

    shown, ranked = said(query.select), said(query.order)
    sized = [
        c.left
        for c in query.walk()
        if isinstance(c, Compare) and isinstance(c.right, tree.Number | tree.Period | Query)
    ]
    compared, fit = said(tuple(sized)), likeness + covered
    margins, words = [-2.0], []
    for path in dict.fromkeys(tree.paths_in(query)):
        own = fit[:, marks(path)].max(1, initial=0)
        if path.steps and own.max() > 0.3:
            words.append(int(own.argmax()))
            margins.append(
                fit[own >= own.max() - 0.05][:, others].max(1, initial=0).min() - own.max()
            )
    return ColumnEvidence(
        min(shown, default=1),
        min(said(query.select, covered), default=1),
        min(ranked, default=1),
        min(compared, default=1),
        min(3, sum(value < 0.4 for value in (*shown, *ranked, *compared))),
        max(0.0, min(0.0, max(margins)) + 0.6),
        max(0.0, *margins),
        min(2, len(words) - len(set(words))),
    )


def _of_values(proposal: Proposal, scene: Scene) -> ValueEvidence:
    findings, mentions = proposal.findings, proposal.findings.mentions
    matched = {i for mention in mentions for i in range(*mention.span)}
    spans = [range(t.start, t.end) for t in proposal.tokens if isinstance(t, Words)]
    unmatched = [
        i for span in spans if matched.intersection(span) for i in span if i not in matched
    ]
    nodes = list(tree.every_node(proposal.query))
    is_held = scene.ties[: len(scene.firsts), :, Tie.HOLDS_VALUE : Tie.HOLDS_BEST].max((1, 2)) > 0
    return ValueEvidence(
        bool(findings.unknown),
        findings.ambiguous is not None,
        any(mention.fit == "partial" for mention in mentions),
        any(mention.fit == "near" for mention in mentions),
        any(mention.features.get("only_common_words") for mention in mentions),
        math.tanh(min((mention.score for mention in mentions), default=10) / 4),
        min(2, sum(1 + is_held[i] for i in unmatched if scene.word_traits[i, 2])),
        sum(isinstance(token, Category) for token in proposal.tokens),
        any(isinstance(node, tree.Contains) for node in nodes),
        proposal.outline.is_named,
    )


def _of_shape(proposal: Proposal, catalog: Catalog) -> ShapeEvidence:
    query, root = proposal.query, catalog.type(proposal.query.root)
    nodes, measured = list(tree.every_node(query)), measured_relations(query, catalog)
    aggregates = [node for node in nodes if isinstance(node, Aggregate)]

    def has(*kinds: type) -> bool:
        return any(isinstance(node, kinds) for node in nodes[1:])

    return ShapeEvidence(
        math.log(len(nodes)),
        min(4, len(query.select)),
        min(4, len(tree.conjuncts(query.where))),
        max((len(node.steps) for node in nodes if isinstance(node, Path)), default=0),
        any(a.function == "count" for a in aggregates),
        any(a.function == "count" and kind_of(a.of, catalog) != "link" for a in aggregates),
        any(a.function == "sum" for a in aggregates),
        query.is_ranked,
        bool(query.group),
        has(Query),
        has(tree.Position),
        has(tree.Arithmetic, tree.Share),
        has(tree.Verdict),
        has(tree.Not) or any(isinstance(n, Compare) and n.comparator == "!=" for n in nodes),
        any(relation.kind in ("text", "link") for relation in measured),
        tree.SELF in query.select and not root.is_named,
        max((r.unreadable / max(1, catalog.type(r.owner).size) for r in measured), default=0)
        ** 0.5,
        not root.is_table,
        math.log(min(len(catalog.types), 12)),
    )
