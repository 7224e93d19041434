"""A chain as a query, in the form that the parser would give it."""

from kbqa.catalog.schema import ANYTHING, Catalog
from kbqa.chains.search import Chain
from kbqa.linking.question import Question
from kbqa.query.tree import (
    SELF,
    Compare,
    Condition,
    Exists,
    Path,
    Query,
    Step,
    Text,
    Things,
    all_of,
)
from kbqa.store.index import Index


def start_of(chain: Chain, question: Question, index: Index) -> Text | Things:
    keys, labels = index.keys_and_labels(chain.anchor.nodes)
    span = question.characters(chain.anchor.mention.span)
    if chain.anchor.is_value:
        return Text(tuple(labels), span=span)
    return Things(tuple(keys), labels[0], span=span)


def query_of(chain: Chain, question: Question, catalog: Catalog, index: Index) -> Query | None:
    """None for a chain that the catalog cannot hold, such as one through two tables at once."""
    steps = _steps(chain, catalog, index)
    if steps is None:
        return None
    start = start_of(chain, question, index)

    def up_to(end: int) -> Query:
        """Its root is where the last run of inverse steps arrives."""
        peak = max((i + 1 for i in range(end) if steps[i].inverse), default=0)
        foot = max((i + 1 for i in range(peak) if not steps[i].inverse), default=0)

        def place(level: int) -> Path:
            back = tuple(step.reversed() for step in reversed(steps[level:peak]))
            return Path(back or steps[peak:level])

        conditions: list[Condition] = [Compare(place(foot), "=", up_to(foot) if foot else start)]
        if peak < end and place(foot).steps[:1] == place(end).steps[:1]:
            conditions = [Exists(conditions[0])]  # a film's other actors, and not the named one
        conditions += [
            Compare(place(n), "!=", start) for n in chain.without_start if foot < n <= end
        ]
        last = chain.hops[end - 1]
        is_narrowed = last.end_type >= 0 and not last.inverse
        if is_narrowed and (kind := _class(index.types[last.end_type], catalog)):
            conditions.append(Compare(place(end), "=", Query(kind, (SELF,))))
        return Query(steps[max(0, peak - 1)].owner, (place(end),), all_of(conditions))

    return up_to(len(steps))


def _class(label: str, catalog: Catalog) -> str:
    return next((k.name for k in catalog.types.values() if k.noun == label and not k.is_table), "")


def _steps(chain: Chain, catalog: Catalog, index: Index) -> tuple[Step, ...] | None:
    steps: list[Step] = []
    for hop, before, after in zip(chain.hops, chain.levels, chain.levels[1:], strict=False):
        key, holders = index.relations[hop.relation].key, after if hop.inverse else before
        own = catalog.type_of(holders[0]) if len(holders) else ""
        owners = [own] if own and catalog.types[own].is_table else []
        if hop.inverse and hop.end_type >= 0:
            owners += [
                k.name for k in catalog.types.values() if k.noun == index.types[hop.end_type]
            ]
        elif not hop.inverse and not steps:
            owners.append(own)
        owners += [ANYTHING, *(catalog.types if not len(holders) else ())]
        owner = next((name for name in owners if catalog.has(Step(name, key))), None)
        if owner is None:
            return None
        steps.append(Step(owner, key, hop.inverse))
    return tuple(steps)
