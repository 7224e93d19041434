"""Applying a correction: a question worded alike fills its query's slots with its own values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from kbqa.corrections.storing import Correction
from kbqa.english.words import PLACEHOLDER
from kbqa.errors import KBQAError
from kbqa.linking.linked import Linked
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question
from kbqa.parser.binding import Binder
from kbqa.parser.program import ProgramError, Words
from kbqa.parser.setting import Setting
from kbqa.query import tree
from kbqa.query.json_form import query_from_json
from kbqa.query.tree import Compare, Constant, Node, Query
from kbqa.query.variants import rebuilt

_NEGLIGIBLE_WORDS = ("the", "a", "an", "please")
_SIGNS = re.compile(r"!=|[<>=≤≥≠%+*]|(?<=\s)[-/](?=\s)")  # no words, and so in no pattern
_LONGEST_VALUE = 12  # words
_SPLITS_TRIED = 50


class Taught(NamedTuple):
    query: Query
    assumptions: tuple[str, ...] = ()  # made in filling its slots, such as a converted unit


def wording(words: Sequence[str], spans: Iterable[Span]) -> str:
    """A correction's pattern: the question with `<e>` in each span's place."""
    kept = list(words)
    for start, end in sorted(set(spans), reverse=True):
        kept[start:end] = [PLACEHOLDER]
    return " ".join(word for word in kept if word not in _NEGLIGIBLE_WORDS)


def slots_of(query: Query) -> list[tree.Span]:
    """The characters of the names and numbers that the query took from its question."""
    slots: list[tree.Span] = []
    spans = {n.span for n in tree.every_node(query) if isinstance(n, Constant) and n.span}
    for span in sorted(spans):
        if not slots or slots[-1][1] <= span[0]:
            slots.append(span)
    return slots


def pattern_for(query: Query, question: Question) -> str:
    spans = (question.span_at(*slot) for slot in slots_of(query))
    return wording(question.words, filter(None, spans))


def fillings(pattern: str, words: Sequence[str], least: int = 1) -> Iterator[list[Span]]:
    """Each way in which the question fits the pattern, as the words that stand in its slots."""
    places = [i for i, word in enumerate(words) if word not in _NEGLIGIBLE_WORDS]
    parts = pattern.split()

    @lru_cache(maxsize=None)  # noqa: UP033
    def fit(part: int, at: int) -> list[list[Span]]:
        if part == len(parts):
            return [[]] * (at == len(places))
        if parts[part] != PLACEHOLDER:
            is_same = at < len(places) and words[places[at]] == parts[part]
            return fit(part + 1, at + 1) if is_same else []
        ends = range(at + least, min(at + _LONGEST_VALUE, len(places)) + 1)
        found = (
            [(places[at], places[end - 1] + 1) if end > at else (0, 0), *rest]
            for end in ends
            for rest in fit(part + 1, end)
        )
        return list(islice(found, _SPLITS_TRIED))

    return iter(fit(0, 0))


def has_signs_of(correction: Correction, text: str) -> bool:
    """ "salary < 5" is not worded as "salary > 5" is."""
    return _SIGNS.findall(text) == _SIGNS.findall(correction.question)


def taught_query(correction: Correction, linked: Linked, setting: Setting) -> Taught | None:
    """None unless each slot gets a value of its own column, which uses all the slot's words."""
    if not has_signs_of(correction, linked.question.text):
        return None
    for spans in fillings(correction.pattern, linked.question.words):
        query = query_from_json(correction.tree)
        slots = dict[tree.Span | None, Words]()
        slots.update(zip(slots_of(query), (Words(*span) for span in spans), strict=False))
        binder = Binder(linked, setting.catalog, setting.index, setting.holding)
        with suppress(ProgramError, KBQAError):  # the second, for a column that has gone
            filled = _filled(query, query.root, slots, binder)
            if isinstance(filled, Query) and _is_exact(filled, spans, linked, binder):
                for node in tree.every_node(filled):
                    if isinstance(node, tree.Step):
                        setting.catalog.relation(node)
                return Taught(filled, tuple(binder.findings.assumptions))
    return None


def _filled(node: Node, root: str, slots: Mapping[tree.Span | None, Words], binder: Binder) -> Node:
    match node:
        case Compare(left, sign, Constant(span=span)) if span in slots:
            return binder.comparison(root, left, sign, slots[span])
        case tree.Text(span=span) if span in slots:
            return tree.Text((binder.typed(slots[span]),), span=binder.span(slots[span]))
        case tree.Number(span=span) if span in slots:
            return binder.number(slots[span], None)
        case Constant():
            return replace(node, span=None)
    root = node.root if isinstance(node, Query) else root
    return rebuilt(node, lambda child: _filled(child, root, slots, binder))


def _is_exact(query: Query, spans: Sequence[Span], linked: Linked, binder: Binder) -> bool:
    """A name must not swallow "in York"."""
    findings, question = binder.findings, linked.question
    if findings.unknown or findings.ambiguous or findings.problem:
        return False
    known = [*(mention.span for mention in findings.mentions), *(s for s, _ in linked.quantities)]
    searched = (n.text.span for n in tree.every_node(query) if isinstance(n, tree.Contains))
    known += filter(None, (question.span_at(*span) for span in searched if span))
    return all(
        end - start == 1 or any(own[0] <= start and end <= own[1] for own in known)
        for start, end in spans
    )
