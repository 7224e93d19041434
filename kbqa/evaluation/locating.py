"""Where a question names an entity that is known already, such as its gold subject."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz

from kbqa.english.words import name_key
from kbqa.errors import KBQAError
from kbqa.evaluation.question_files import read_questions
from kbqa.linking.patterns import Span
from kbqa.store.index import Index

_NEAR_ENOUGH = 72


class Located(NamedTuple):
    words: tuple[str, ...]
    span: Span
    subject: int
    relation: str


@lru_cache(maxsize=3)  # several trainings over one opened index share its three splits
def located_questions(path: Path, index: Index) -> Sequence[Located]:
    """The questions of a SimpleQuestions file that name their subject."""
    located = []
    for question in read_questions(path):
        words, subject = tuple(name_key(question.text).split()), index.find(question.subject)
        if subject is not None and (span := locate_mention(words, subject, index)):
            located.append(Located(words, span, subject, question.relation))
    if not located:
        raise KBQAError(
            f"No question of {path.name} names its subject in this KB. "
            "Give --kb an index built with --names."
        )
    return tuple(located)


def locate_mention(
    words: Sequence[str], node: int, index: Index, least_similarity: float = _NEAR_ENOUGH
) -> Span | None:
    """Where the question names the node: by one of its names, else nearly by its label."""
    spans = [
        (i, i + size) for size in range(len(words), 0, -1) for i in range(len(words) - size + 1)
    ]
    texts = [" ".join(words[start:end]) for start, end in spans]
    for span, text in zip(spans, texts, strict=True):
        if text in index.names.names and node in index.names.bearers(text)[0]:
            return span
    label = name_key(index.label(node))
    similarity, span = max(
        ((fuzz.ratio(t, label), s) for t, s in zip(texts, spans, strict=True)), default=(-1, (0, 0))
    )
    return span if similarity >= least_similarity else None
