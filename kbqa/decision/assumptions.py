"""What an answer took for granted, in sentences."""

from collections.abc import Iterator

from kbqa.catalog.schema import Catalog
from kbqa.decision.coverage import JOBS, habits_of
from kbqa.decision.evidence import measured_relations
from kbqa.decision.proposal import Proposal, Proposed
from kbqa.query import tree
from kbqa.query.tree import Aggregate, Query
from kbqa.query.wording import Wording, label_words
from kbqa.store.arrays import Floats

_TOTAL = 1 + list(JOBS).index("total")
_SAID = 0.99


def assumptions_of(
    proposal: Proposal, proposed: Proposed, catalog: Catalog, habits: Floats
) -> list[str]:
    query, scene = proposal.query, proposed.scene
    found = [*proposal.findings.assumptions, *_dates(proposal, proposed, catalog)]
    calls = habits_of(habits, scene.tokens[scene.firsts])[proposed.coverage(proposal).is_left]
    if calls[:, _TOTAL].max(initial=0) < 0.5:
        sums = (n for n in query.walk() if isinstance(n, Aggregate) and n.function == "sum")
        wording = Wording(catalog, query.root)
        found += [f"The rows' {wording.value(total.of)} was added up." for total in sums]
    return list(dict.fromkeys([*found, *data_notes(query, catalog)]))


def data_notes(query: Query, catalog: Catalog) -> Iterator[str]:
    """Namesakes, and the cells that could not take part."""
    for node in tree.every_node(query):
        if isinstance(node, tree.Things) and len(node.ids) > 1:
            is_partial = any(kind.is_sampled for kind in catalog.types.values())
            yield f"{'At least ' * is_partial}{len(node.ids):,} rows are called {node.label}."
    for relation in measured_relations(query, catalog):
        kind = catalog.type(relation.owner)
        counts = {"blank": relation.blanks * kind.is_table, "unreadable": relation.unreadable}
        if kind.is_sampled:
            if said := " and ".join(word for word, count in counts.items() if count):
                label = label_words(relation.label)
                yield f"{said.capitalize()} cells under {label} were left out."
        elif said := " and ".join(f"{count:,} {word}" for word, count in counts.items() if count):
            cells = "cell was" if sum(counts.values()) == 1 else "cells were"
            yield f"{said} {cells} left out, of {kind.size:,} under {label_words(relation.label)}."


def _dates(proposal: Proposal, proposed: Proposed, catalog: Catalog) -> Iterator[str]:
    """Which of a table's dates was taken, where the question does not say."""
    for relation in measured_relations(proposal.query, catalog):
        others = [r for r in catalog.owned[relation.owner] if r.kind == "date" and r != relation]
        if relation.kind != "date" or not others:
            continue
        wordings, quoted = proposed.wordings, proposed.coverage(proposal).quoted
        said = wordings.covered[~quoted][:, wordings.columns.get(relation.key, [])]
        if said.max(initial=0) < _SAID:
            names = " or ".join(label_words(other.label) for other in others[:3])
            yield f"The date is that under {label_words(relation.label)}, and not {names}."
