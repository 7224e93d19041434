"""A reading in the terms of a result: its subject, path, answers, facts and plain words."""

from collections.abc import Iterator, Sequence

from kbqa.answering.execution import leading_to, walk
from kbqa.answering.layout import among
from kbqa.answering.reading import Anchor, Filter, Reading, Step
from kbqa.english.words import identifier_words
from kbqa.linking.question import Question
from kbqa.result import MAX_ANSWERS, MAX_FACTS, Answer, Constraint, PathStep, Subject
from kbqa.store.arrays import Ints
from kbqa.store.index import Index
from kbqa.store.schema import Relation

_PREPOSITIONS = (
    " by",
    " to",
    " at",
    " in",
    " of",
    " from",
    " with",
    " under",
    " after",
    " for",
    " on",
)
_OPENINGS = {"count": "a count of ", "sum": "the total of ", "average": "the average of "}


def relation_words(relation: Relation) -> str:
    if relation.freebase:
        return identifier_words(relation.key.rpartition(".")[2])
    is_spoken = " " in relation.label or relation.label.isupper()
    return relation.label if is_spoken else identifier_words(relation.label) or relation.label


def subject_of(anchor: Anchor, question: Question, index: Index) -> Subject:
    span = anchor.span or (anchor.explains and (min(anchor.explains), max(anchor.explains) + 1))
    characters = question.characters(span) if span else (0, 0)
    if anchor.mention is None:
        return Subject(anchor.wording, anchor.wording, characters)
    node = anchor.nodes[0]
    return Subject(index.key(node), index.label(node), characters, anchor.kind == "entity")


def path_of(steps: Sequence[Step], index: Index) -> list[PathStep]:
    return [PathStep(index.relations[step.relation].key, step.inverse) for step in steps]


def constraints_of(reading: Reading, question: Question, index: Index) -> list[Constraint]:
    return [
        Constraint(
            f.anchor.kind,
            subject_of(f.anchor, question, index),
            tuple(path_of(f.steps, index)),
            f.level,
        )
        for f in reading.filters
    ]


def answers_of(
    reading: Reading, index: Index, limit: int = MAX_ANSWERS
) -> tuple[list[Answer], int]:
    """The first answers, and how many there are."""
    outcome = reading.outcome
    if outcome.label is not None:
        return [Answer(outcome.label, outcome.label)], 1
    nodes = outcome.levels[-1]
    shown = nodes[:limit]
    is_entity = (~index.is_value[shown]).tolist()
    return list(map(Answer, *index.keys_and_labels(shown), is_entity)), len(nodes)


def facts_of(reading: Reading, index: Index) -> tuple[list[tuple[str, str, str]], dict[str, str]]:
    """The facts along the way, and the labels of their entities and relations."""
    facts: dict[tuple[str, str, str], None] = {}
    labels: dict[str, str] = {}
    for relation, subjects, objects in _edges(reading, index):
        room = MAX_FACTS - len(facts)
        described = index.relations[relation]
        labels[described.key] = relation_words(described)
        columns = []
        for nodes in (subjects[:room], objects[:room]):
            keys, shown = index.keys_and_labels(nodes)
            values = index.is_value[nodes].tolist()
            labels.update(
                (k, label) for k, label, value in zip(keys, shown, values, strict=True) if not value
            )
            columns.append(keys)
        facts.update(((s, described.key, o), None) for s, o in zip(*columns, strict=True))
    return list(facts), labels


def _edges(reading: Reading, index: Index) -> Iterator[tuple[int, Ints, Ints]]:
    def along(levels: list[Ints], steps: Sequence[Step]) -> Iterator[tuple[int, Ints, Ints]]:
        for nodes, kept, step in zip(levels, levels[1:], steps, strict=False):
            starts, ends = index.edges(nodes, step.relation, step.inverse)
            wanted = among(ends, kept)
            starts, ends = starts[wanted], ends[wanted]
            yield (step.relation, ends, starts) if step.inverse else (step.relation, starts, ends)

    levels = reading.outcome.levels
    if len(reading.steps) > 1 or reading.filters:
        levels = leading_to(index, levels, reading.steps)
    yield from along(levels, reading.steps)
    for anchor in reading.anchors:
        if anchor.rival is not None:
            yield anchor.relation, *index.edges(anchor.rival, anchor.relation)
        elif anchor.kind == "choice":
            yield reading.anchor.relation, *index.edges(anchor.nodes, reading.anchor.relation)
    for condition in reading.filters:
        own = [*walk(index, condition.anchor.nodes, condition.steps)[:-1], levels[condition.level]]
        yield from along(leading_to(index, own, condition.steps), condition.steps)


def query_of(reading: Reading, index: Index) -> str:
    """Such as "the salary of each employee whose department is Finance"."""
    text = _anchor_words(reading.anchor, index)
    targets = [f for f in reading.filters if not f.steps]
    for level in range(len(reading.steps) + 1):
        if level:
            text = _step_words(reading.steps[level - 1], text, index)
        conditions = [
            _condition_words(f, index) for f in reading.filters if f.level == level and f.steps
        ]
        text += f" ({'; '.join(conditions)})" if conditions else ""
    if reading.operation != "verify":
        text += ", out of those named" * bool(targets)
        computed = reading.outcome.label is not None
        return _OPENINGS.get(reading.operation, "") * computed + text
    if targets:
        return f"whether {text} is {' and '.join(_anchor_words(f.anchor, index) for f in targets)}"
    return f"whether this holds: {text}"


def _anchor_words(anchor: Anchor, index: Index) -> str:
    if anchor.kind == "type":
        return f"every {anchor.wording}"
    if anchor.mention is None:
        return f"the {anchor.wording}" if anchor.kind == "extreme" else anchor.wording
    return index.label(anchor.nodes[0])


def _step_words(step: Step, start: str, index: Index) -> str:
    relation = index.relations[step.relation]
    if not step.inverse:
        name = relation_words(relation)
        if name.lower().endswith(_PREPOSITIONS):
            return f'"{name}" of {start}'
        return f"the {name} of {start}"
    noun = index.types[step.end_type] if step.end_type >= 0 else relation.subject_type
    return f"each {noun or 'thing'} whose {relation_words(relation)} is {start}"


def _condition_words(condition: Filter, index: Index) -> str:
    text = _anchor_words(condition.anchor, index)
    for step in condition.steps[:-1]:
        text = _step_words(step, text, index)
    last = condition.steps[-1]
    name = relation_words(index.relations[last.relation])
    return f"{name} is {text}" if last.inverse else f"it is the {name} of {text}"
