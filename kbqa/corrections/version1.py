"""Corrections that hold a path and no query: those of format 1, and those about Freebase."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from kbqa.catalog.schema import Catalog
from kbqa.chains.queries import query_of
from kbqa.chains.search import Chain, Search
from kbqa.corrections.matching import fillings, has_signs_of, wording
from kbqa.corrections.storing import Correction
from kbqa.decision.proposal import Proposed
from kbqa.engines.lookup import Hop
from kbqa.linking.linked import Linked
from kbqa.linking.reranking import top_candidates
from kbqa.parser.binding import Binder
from kbqa.parser.program import ProgramError, Words
from kbqa.parser.setting import Setting
from kbqa.query import tree
from kbqa.query.tree import Aggregate, Compare, Path, Query, Step, all_of, conjuncts

_BEARERS_TRIED = 8
_FUNCTIONS: dict[str, tree.Function] = {"count": "count", "sum": "sum", "average": "mean"}


def taught_chain(
    correction: Correction, linked: Linked, search: Callable[[], Search]
) -> Chain | None:
    """The correction's path, from whatever the question names in the pattern's slot."""
    words = linked.question.words
    mentions = [m for m in linked.mentions if wording(words, [m.span]) == correction.pattern]
    if not (mentions and correction.path):
        return None
    found = search()
    index = found.layout.index
    known = index.relation_ids
    hops = [Hop(known.get(str(s["relation"]), -1), bool(s["inverse"])) for s in correction.path]
    if any(hop.relation < 0 for hop in hops):
        return None  # a column that the file no longer has
    candidates = top_candidates(mentions, found.layout, _BEARERS_TRIED)
    anchors = (candidates.anchor(row, index) for row in range(len(candidates.nodes)))
    chains = [found.along(a, [hops])[0] for a in anchors if hops[0].inverse or not a.is_value]
    return max(chains, key=lambda chain: chain.score, default=None)


def path_query(
    correction: Correction,
    linked: Linked,
    proposed: Proposed,
    setting: Setting,
    search: Callable[[Linked], Search],
) -> Query | None:
    """Format 1 left the rest to the question: its other conditions, and which way it compares.
    The parser's best query supplies them."""
    spans = next(fillings(correction.pattern, linked.question.words, least=0), None)
    if spans is None or not has_signs_of(correction, linked.question.text):
        return None
    usable = (p for p in proposed.proposals if p.written and not p.findings.unknown)
    parsed = next((p.query for p in usable), Query(""))
    if chain := taught_chain(correction, linked, lambda: search(linked)):
        query = query_of(chain, linked.question, setting.catalog, setting.index)
    else:
        query = next(_unnamed(correction, spans, parsed, linked, setting), None)
    if query is None:
        return None
    taken = {n.span for n in tree.every_node(query) if isinstance(n, tree.Constant)}
    others = [
        condition
        for condition in conjuncts(parsed.where) * (parsed.root == query.root)
        if all(n.span not in taken for n in condition.walk() if isinstance(n, tree.Constant))
        and any(isinstance(n, tree.Constant) and n.span for n in condition.walk())
    ]
    shown: tree.Value = query.select[0]
    if correction.operation in _FUNCTIONS:
        shown = Aggregate(_FUNCTIONS[correction.operation], shown)
    elif correction.operation == "verify" and isinstance(shown, Path):
        shown, others = tree.Verdict(_checked(query.root, shown, taken, linked, setting)), []
    return replace(query, select=(shown,), where=all_of([*conjuncts(query.where), *others]))


def _checked(
    root: str, shown: Path, taken: set[tree.Span | None], linked: Linked, setting: Setting
) -> tree.Condition:
    question, relation = linked.question, setting.catalog.last(shown)
    binder = Binder(linked, setting.catalog, setting.index, setting.holding)
    for mention in linked.mentions:
        start, end = question.characters(mention.span)
        if mention.score > 0 and not any(s and s[0] < end and start < s[1] for s in taken):
            with suppress(ProgramError):
                return binder.comparison(root, shown, "=", Words(*mention.span))
    is_flag = relation is not None and relation.kind == "flag"
    return Compare(shown, "=", tree.Number(1)) if is_flag else tree.Present(shown)


def _unnamed(
    correction: Correction, spans: list[tree.Span], parsed: Query, linked: Linked, setting: Setting
) -> Iterator[Query]:
    """Those that start from a whole type, from a comparison, or from an extreme."""
    catalog, path = setting.catalog, correction.path
    if not spans:
        for kind in catalog.types.values():
            if kind.noun == correction.whole_type and (shown := _path(kind.name, path, catalog)):
                yield Query(kind.name, (shown,))
        return
    start = path[0] if path else {}
    for relation in catalog.relations:
        is_start = start == {"relation": relation.key, "inverse": True}
        shown = _path(relation.owner, path[1:], catalog) if is_start else None
        if shown is None or relation.kind not in ("number", "date"):
            continue
        key, query = Path((relation.step,)), Query(relation.owner, (shown,))
        if spans[0] == (0, 0):
            extremes = [n.function == "max" for n in parsed.walk() if isinstance(n, Aggregate)]
            descending = parsed.order[0].descending if parsed.order else all(extremes)
            yield replace(query, order=(tree.Sort(key, descending),), limit=1)
        elif spans[0] in dict(linked.quantities):
            slot = linked.question.characters(spans[0])
            compared = (n for n in parsed.walk() if isinstance(n, Compare))
            signs = (c.comparator for c in compared if getattr(c.right, "span", None) == slot)
            binder = Binder(linked, catalog, setting.index, setting.holding)
            with suppress(ProgramError):
                where = binder.comparison(query.root, key, next(signs, "="), Words(*spans[0]))
                yield replace(query, where=where)


def _path(root: str, path: list[dict[str, str | bool]], catalog: Catalog) -> Path | None:
    steps: tuple[Step, ...] = ()
    for step in path:
        here, inverse = catalog.end_type(root, Path(steps)), bool(step["inverse"])
        own = (r for r in catalog.relations if r.key == step["relation"])
        relation = next((r for r in own if (r.target if inverse else r.owner) == here), None)
        if relation is None:
            return None
        steps += (Step(relation.owner, relation.key, inverse),)
    return Path(steps)
