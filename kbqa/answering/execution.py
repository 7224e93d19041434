"""Running a reading on the index, over whole sets."""

from collections.abc import Sequence

import numpy as np

from kbqa.answering.layout import among
from kbqa.answering.reading import Anchor, Outcome, Reading, Step
from kbqa.store.arrays import Ints, distinct
from kbqa.store.index import Index


def take_step(index: Index, nodes: Ints, step: Step) -> Ints:
    ends = index.follow(nodes, step.relation, step.inverse)
    return ends if step.end_type < 0 else ends[among(ends, index.members(step.end_type))]


def walk(index: Index, nodes: Ints, steps: Sequence[Step]) -> list[Ints]:
    levels = [nodes]
    for step in steps:
        levels.append(take_step(index, levels[-1], step))
    return levels


def leading_to(index: Index, levels: Sequence[Ints], steps: Sequence[Step]) -> list[Ints]:
    """The levels, less the nodes from which no path reaches the last one."""
    kept = [levels[-1]]
    for nodes, step in zip(reversed(levels[:-1]), reversed(steps), strict=True):
        starts, ends = index.edges(nodes, step.relation, step.inverse)
        kept.insert(0, distinct(starts[among(ends, kept[0])]))
    return kept


def execute(index: Index, reading: Reading) -> Outcome:
    extreme = next(
        ((f.anchor, f.level) for f in reading.filters if f.anchor.kind == "extreme"), None
    )
    if reading.anchor.kind == "extreme":
        extreme = reading.anchor, 1
    conditions = [f for f in reading.filters if f.anchor.kind != "extreme"]
    # These have no steps: they are what a question asks to verify, or to choose between.
    targets = [f for f in conditions if not f.steps and f.anchor.kind != "choice"]
    allowed = [
        (f.level, walk(index, f.anchor.nodes, f.steps)[-1]) for f in conditions if f not in targets
    ]
    # "Films by the director of X" leaves X out; the longest of them, or their total, does not.
    leaves_start = reading.anchor.mention and not extreme and reading.operation in ("list", "count")
    unrecorded = False

    def narrowed(nodes: Ints, level: int) -> Ints:
        for own_level, wanted in allowed:
            nodes = nodes[among(nodes, wanted)] if own_level == level else nodes
        if leaves_start and level > 1:
            others = nodes[~among(nodes, reading.anchor.nodes)]
            # Someone may be the head of their own department.
            retraced = reading.steps[level - 1].relation == reading.steps[level - 2].relation
            nodes = others if len(others) or retraced else nodes
        return nodes

    def go_on(levels: list[Ints]) -> list[Ints]:
        nonlocal unrecorded
        for step in reading.steps[len(levels) - 1 :]:
            ends = take_step(index, levels[-1], step)
            unrecorded |= bool(len(levels[-1]) and not len(ends) and not step.inverse)
            levels.append(narrowed(ends, len(levels)))
        return levels

    levels = go_on([narrowed(reading.anchor.nodes, 0)])
    if extreme is not None:
        anchor, level = extreme
        last = max([level, *(own_level for own_level, _ in allowed)])
        rivals = leading_to(index, levels[level : last + 1], reading.steps[level:last])[0]
        # Nothing is the larger of two if the other's value is missing.
        if any(f.anchor.kind == "choice" and len(rivals) < len(f.anchor.nodes) for f in conditions):
            return Outcome([*levels[:level], rivals[:0]], None, True)
        levels = go_on([*levels[:level], _extremes(index, rivals, anchor)])

    if targets and reading.operation != "verify":
        offered = distinct(np.concatenate([target.anchor.nodes for target in targets]))
        levels[-1] = levels[-1][among(levels[-1], offered)]

    label = None
    if reading.operation == "verify" and not unrecorded:
        label = _verdict(index, reading, levels[-1], [target.anchor for target in targets])
    elif reading.operation == "count" and not (unrecorded and _is_text(index, reading)):
        label = str(len(_distinct_answers(index, levels[-1])))
    elif reading.operation in ("sum", "average"):
        label = _aggregate(index, reading, levels)
    return Outcome(levels, label, unrecorded)


def _extremes(index: Index, rows: Ints, anchor: Anchor) -> Ints:
    holders, values = index.edges(rows, anchor.relation)
    numbers = index.numbers(anchor.relation, values)
    if np.isnan(numbers).all():
        return rows[:0]
    best = np.nanmax(numbers) if anchor.largest else np.nanmin(numbers)
    return distinct(holders[numbers == best])


def _is_text(index: Index, reading: Reading) -> bool:
    return index.relations[reading.steps[-1].relation].kind != "link"


def _distinct_answers(index: Index, nodes: Ints) -> set[int | str] | Ints:
    """`Finance` and `finance` are one value."""
    if not index.is_value[nodes].any():
        return nodes
    return {index.key(n).casefold() if index.is_value[n] else n for n in nodes.tolist()}


def _verdict(index: Index, reading: Reading, nodes: Ints, targets: list[Anchor]) -> str:
    last = reading.steps[-1] if reading.steps else None
    if targets:
        holds = all(among(nodes, target.nodes).any() for target in targets)
    elif last and not last.inverse and index.relations[last.relation].kind == "flag":
        holds = bool((index.numbers(last.relation, nodes) == 1).any())
    else:
        holds = bool(len(nodes))
    return "yes" if holds else "no"


def _aggregate(index: Index, reading: Reading, levels: list[Ints]) -> str | None:
    """Each row counts once, also where rows share a value."""
    relation = reading.steps[-1].relation
    values = index.edges(levels[-2], relation)[1]
    values = values[among(values, levels[-1])]
    numbers = index.numbers(relation, values)
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 2:
        return None  # the stored value, as it was written
    result = numbers.sum() if reading.operation == "sum" else numbers.mean()
    decimals = 2 if reading.operation == "average" and abs(result) >= 1 else 6
    return np.format_float_positional(result, decimals, trim="-")
