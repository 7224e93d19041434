"""A closer look at a query that was run: what its result shows, and what speaks against it."""

import math

import numpy as np

from kbqa.decision.chance import chance_match
from kbqa.decision.checker import Aftermath
from kbqa.decision.coverage import habits_of
from kbqa.decision.doubts import Doubt, first_run, left_over, mended_name, misread_name
from kbqa.decision.evidence import measured_relations
from kbqa.decision.proposal import Proposal, Proposed
from kbqa.engines.outcome import TableOutcome
from kbqa.english.words import name_key
from kbqa.linking.linked import Linked
from kbqa.parser.setting import Setting
from kbqa.query import tree
from kbqa.store.arrays import Floats

_LIKELY = 0.4
_SELDOM_IDLE = 0.3


def aftermath_of(proposal: Proposal, outcome: TableOutcome, linked: Linked) -> Aftermath:
    if outcome.is_empty:
        return Aftermath()
    query, rows = proposal.query, set(map(tuple, outcome.asked))
    first = outcome.asked[0][0]
    is_chosen = any(isinstance(node, tree.Or) for node in query.walk())
    # A month without rows is common. Any other zero more often comes of a misread value.
    constants = [node for node in tree.every_node(query) if isinstance(node, tree.Constant)]
    is_only_dated = all(isinstance(node, tree.Period) for node in constants)
    said = f" {name_key(str(first))} " in f" {' '.join(linked.question.words)} "
    return Aftermath(
        math.log(min(len(rows), 30)),
        len(rows) == 1,
        len(rows) == 1 and first == 0 and not is_only_dated,
        query.is_ranked and not query.within and len(rows) > (query.limit or 1),
        isinstance(query.select[0], tree.Verdict) and first == "no",
        len(rows) == 1 and said and not is_chosen,
        any(cell is None for row in rows for cell in row),
        bool(query.group) and not query.is_ranked and len(rows) == 1,
    )


def doubt_of(
    proposal: Proposal, proposed: Proposed, linked: Linked, setting: Setting
) -> Doubt | None:
    findings, question = proposal.findings, linked.question
    if findings.unknown:
        return Doubt("unknown_name", (findings.unknown[0].start, findings.unknown[0].end))
    left = _left(proposal, proposed, linked)
    doubt = misread_name(findings.mentions, left, question, setting.index)
    doubt = doubt or mended_name(findings.mentions)
    if doubt := doubt or chance_match(findings.mentions, question, setting):
        return doubt
    measured = measured_relations(proposal.query, setting.catalog)
    problems = [findings.problem, *(f"{r.label}: {r.problem}" for r in measured if r.problem)]
    if problem := next(filter(None, problems), None):
        return Doubt("not_comparable", detail=problem)
    if findings.ambiguous:
        return Doubt("ambiguous", (findings.ambiguous.start, findings.ambiguous.end))
    return Doubt("ambiguous", findings.mentions[0].span) if proposal.rivals else None


def worry_of(
    best: Proposal | None, proposed: Proposed, linked: Linked, habits: Floats
) -> Doubt | None:
    """What to tell the user, should the best query be too uncertain."""
    parse, scene, question = proposed.parse, proposed.scene, linked.question
    count = len(scene.firsts)
    is_named = any(mention.score > 0 for mention in linked.mentions)
    if parse.missing:
        return Doubt("no_such_relation", (parse.missing.start, parse.missing.end))
    if not is_named and not scene.ties[:count, count:, 0][question.is_content].any():
        tagged = [i for i in range(count) if question.capitalised[i] and question.tags[i] > 0]
        return Doubt("unknown_name", first_run(tagged)) if tagged else Doubt("no_name")
    idleness = habits_of(habits, scene.tokens[scene.firsts])[:, 0]
    left = [
        i for i in (_left(best, proposed, linked) if best else ()) if idleness[i] < _SELDOM_IDLE
    ]
    if parse.unclear > _LIKELY:
        return Doubt("unexplained", first_run(left) if left else None)
    return left_over(left, question, is_named)


def _left(proposal: Proposal, proposed: Proposed, linked: Linked) -> list[int]:
    is_left = proposed.coverage(proposal).is_left
    return np.flatnonzero(is_left & linked.question.is_content).tolist()
