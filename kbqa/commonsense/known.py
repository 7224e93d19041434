"""Whether the head of an everyday question is something in the KB."""

import numpy as np

from kbqa.commonsense.frames import is_thing
from kbqa.english.forms import is_plural, is_word
from kbqa.english.lexicon import FUNCTION_WORDS, singulars
from kbqa.english.words import name_key
from kbqa.linking.linked import Linked, bearers
from kbqa.linking.mentions import Mention, overlap
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question
from kbqa.store.index import Index

_CELLS_READ = 50
_LEAST_CODES = 10  # fewer words may be of one length by chance


def is_generic(question: Question, span: Span) -> bool:
    """As "a pen" is, which names no particular one."""
    return span[0] > 0 and question.places[span[0] - 1].text in ("a", "an")


def is_in_kb(linked: Linked, span: Span, index: Index) -> bool:
    """As a name, a value, a type or a relation."""
    question = linked.question
    words = [word.text for word in question.places[slice(*span)]]
    head = " ".join(words)
    labels = {*index.types, *(relation.label for relation in index.relations)}
    if not {head, *singulars(head)}.isdisjoint(map(name_key, labels)):
        return True
    named = [m for m in linked.mentions if m.span == span and _names_it(m, question)]
    if is_thing(words) and not _is_common_noun(question, span):  # "the finance department"
        inside = (m for m in linked.mentions if overlap(m.span, span))
        named += [m for m in inside if m.fit == "exact" and m.score > 0]
    return not all(_is_mistaken_code(mention, question, index) for mention in named)


def _is_common_noun(question: Question, span: Span) -> bool:
    typed = question.typed(span)
    return typed.islower() and (is_generic(question, span) or is_plural(typed.split()[-1]))


def _names_it(mention: Mention, question: Question) -> bool:
    """A "claw hammer" is a hammer, but "Bat Yam" is no bat, and "León" no lion."""
    words = [word.text for word in question.places[slice(*mention.span)]]
    if mention.features.get("slips") and all(is_word(w) or w in FUNCTION_WORDS for w in words):
        return False
    if mention.fit == "partial":
        is_a_kind = mention.name.split()[-1] == words[-1]
        return mention.score > 0 and (is_a_kind or not _is_common_noun(question, mention.span))
    return True


def _is_mistaken_code(mention: Mention, question: Question, index: Index) -> bool:
    """The question spells it as a word, and it stands only among capitals of one length."""
    nodes = np.array(bearers(mention))
    if not _is_common_noun(question, mention.span) or not index.is_value[nodes].all():
        return False
    for relation in index.relations_of(nodes, inverse=True):
        cells = index.labels(index.follow(index.subjects_of(relation)[:_CELLS_READ], relation))
        if len(cells) < _LEAST_CODES or not all(
            cell.isupper() and len(cell) == len(mention.name) for cell in cells
        ):
            return False
    return True
