"""Both proposers' queries for one question, each query once."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from kbqa.chains.queries import query_of
from kbqa.chains.search import Chain, rivals_of
from kbqa.decision.proposal import Proposal
from kbqa.linking.linked import Linked
from kbqa.parser.binding import Findings
from kbqa.parser.decoding import Written
from kbqa.parser.program import Program, ProgramError, Rows, Token, Words
from kbqa.parser.setting import Setting
from kbqa.query import tree
from kbqa.query.outline import outline_of
from kbqa.query.tree import Query, Step
from kbqa.result import PathStep

_CHAINS_PROPOSED = 3


def written_proposals(
    programs: Sequence[Written], linked: Linked, setting: Setting
) -> list[Proposal]:
    """Programs that make the same query add up their chances, whatever their conditions' order."""
    found: dict[Hashable, Proposal] = {}
    for written in programs:
        with suppress(ProgramError):
            query, findings = setting.query(written.program, linked)
            key = replace(query, where=None), frozenset(tree.conjuncts(query.where))
            if (twin := found.get(key)) and twin.written:
                chance = math.exp(twin.written.log_chance) + math.exp(written.log_chance)
                joined = twin.written._replace(log_chance=math.log(max(chance, 1e-30)))
                found[key] = replace(twin, written=joined)
                continue
            tokens = (*written.program, *_implied(query, setting))
            outline = outline_of(query, setting.catalog)
            found[key] = Proposal(query, outline, tokens, findings, written)
    return list(found.values())


def with_chains(
    proposals: Sequence[Proposal], chains: Sequence[Chain], linked: Linked, setting: Setting
) -> list[Proposal]:
    """The parser's queries learn which chains back them, and the best other chains join them."""
    backed = (_backed(proposal, chains, linked, setting) for proposal in proposals)
    firsts: dict[Query, Proposal] = {}
    for own in backed:
        firsts.setdefault(own.query, own)
    joined = list(firsts.values())
    are_peers = all(kind.is_table for kind in setting.catalog.types.values())
    for chain in chains[:_CHAINS_PROPOSED]:
        same = (p for p in joined if p.outline.is_chain and _backs(chain, p, setting))
        if not any(same) and (proposal := chain_proposal(chain, linked, setting)):
            joined.append(replace(proposal, rivals=rivals_of(chain, chains, are_peers)))
    return joined


def chain_proposal(chain: Chain, linked: Linked, setting: Setting) -> Proposal | None:
    query = query_of(chain, linked.question, setting.catalog, setting.index)
    if query is None:
        return None
    mention, index = chain.anchor.mention, setting.index
    path = tuple(PathStep(index.relations[hop.relation].key, hop.inverse) for hop in chain.hops)
    outline = outline_of(query, setting.catalog)._replace(path=path, constraints=(), is_chain=True)
    tokens: Program = (Words(*mention.span), *_implied(query, setting))
    return Proposal(query, outline, tokens, Findings([mention]), None, chain)


def _backed(
    proposal: Proposal, chains: Sequence[Chain], linked: Linked, setting: Setting
) -> Proposal:
    """A fact that its subject lacks may be that of an unnamed part of it, such as its address."""
    if own := next((chain for chain in chains if _backs(chain, proposal, setting)), None):
        return replace(proposal, chain=own)
    for chain in chains if proposal.outline.is_chain else ():
        if len(chain.hops) == 2 and not chain.hops[0].inverse and len(chain.levels[-1]):
            is_part = not setting.index.has_label(chain.levels[-2][0])
            if is_part and _backs(chain, proposal, setting, skipped=1):
                longer = chain_proposal(chain, linked, setting)
                return replace(longer, written=proposal.written) if longer else proposal
    return proposal


def _backs(chain: Chain, proposal: Proposal, setting: Setting, skipped: int = 0) -> bool:
    index, outline = setting.index, proposal.outline
    path = tuple((index.relations[hop.relation].key, hop.inverse) for hop in chain.hops[skipped:])
    if outline.path != path or not outline.is_named:
        return False
    keys, labels = index.keys_and_labels(chain.anchor.nodes)
    if outline.subject.is_entity:
        return any(
            isinstance(n, tree.Things) and keys[0] in n.ids for n in tree.every_node(proposal.query)
        )
    return outline.subject.label in labels


def _implied(query: Query, setting: Setting) -> Iterator[Token]:
    """The tables that a query passes through, with the links between them."""
    catalog = setting.catalog
    for node in tree.every_node(query):
        if isinstance(node, Query):
            yield Rows(node.root)
            if key := catalog.type(node.root).name_key:
                yield from [Step(node.root, key)] * (tree.SELF in tree.paths_in(node))
        elif isinstance(node, Step):
            yield from (Step(node.owner, node.relation), Rows(catalog.relation(node).target))
