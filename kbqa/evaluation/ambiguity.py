"""Questions whose words cannot tell the gold subject from a namesake."""

from collections.abc import Sequence
from typing import Any

from kbqa.english.words import name_key
from kbqa.evaluation.locating import locate_mention
from kbqa.evaluation.question_files import Question
from kbqa.evaluation.report import share
from kbqa.store.index import Index


def is_ambiguous(question: Question, index: Index) -> bool:
    """Whether another bearer of the name that the question uses has the gold relation too."""
    subject, relation = index.find(question.subject), index.relation_ids.get(question.relation)
    if subject is None or relation is None:
        return False
    words = name_key(question.text).split()
    span = locate_mention(words, subject, index)
    bearers = index.names.bearers(" ".join(words[slice(*span)]) if span else "")[0]
    if subject not in bearers:  # the question misspells the name, or leaves some of it out
        bearers = index.names.bearers(name_key(index.label(subject)))[0]
    return len(index.edges(bearers[bearers != subject], relation)[0]) > 0


def ambiguity_report(rows: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    return {
        "share": share(row["ambiguous"] for row in rows),
        "accuracy": share(row["right"] for row in rows if row["ambiguous"]),
        "accuracy_on_others": share(row["right"] for row in rows if not row["ambiguous"]),
    }
