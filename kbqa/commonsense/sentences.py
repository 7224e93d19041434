"""Queries and tails as people read them. The model's own spelling has "personx"."""

import re

from kbqa.commonsense.prompts import Query
from kbqa.commonsense.relations import ATOMIC, relation_named
from kbqa.english.forms import after_plural, gerund, is_plural
from kbqa.english.lexicon import word_set

_PERSON = re.compile(r"\bperson ?([xyz])\b('s)?", re.IGNORECASE)
_LETTER = re.compile(r"(?<![\w-])(?<!person )([xy])(?![\w-])(?! ray)", re.IGNORECASE)
_IN_EVENTS = {"x": "someone", "y": "someone else", "z": "a third person"}
_IN_TAILS = {"x": "the person", "y": "the other person", "z": "a third person"}
_ARTICLES = word_set("a an the")
_BEFORE_VERBS = word_set("to i we you they people one someone can")


def shown_head(head: str) -> str:
    """ "personx loses personx's keys" is "someone loses their keys"."""

    def shown(found: re.Match[str]) -> str:
        if found[1].lower() == "x" and found.start() and head.startswith("personx "):
            return "their" if found[2] else "them"
        return _IN_EVENTS[found[1].lower()] + (found[2] or "")

    return _PERSON.sub(shown, head)


def shown_tail(tail: str, relation: str) -> str:
    if relation_named(relation).source == ATOMIC:  # its tails also say just "x" and "y"
        tail = _LETTER.sub(r"person\1", tail)
    return _PERSON.sub(lambda found: _IN_TAILS[found[1].lower()] + (found[2] or ""), tail)


def sentence(query: Query, before: str = "") -> str:
    """What each tail ends: "A pen is used for ...". `before` precedes a question's head."""
    relation, head = relation_named(query.relation), shown_head(query.head)
    verb, *rest = relation.title.split()
    if relation.source == ATOMIC:
        head += ","
    elif relation.of_actions and before in _BEFORE_VERBS:
        first, *others = head.split()
        head = " ".join([gerund(first, before == "to"), *others])
    elif is_plural(head.partition(" of ")[0].split()[-1]):
        verb = after_plural(verb)
    article = [before] if before in _ARTICLES and relation.source != ATOMIC else []
    text = " ".join([*article, head, verb, *rest, "..."])
    return text[0].upper() + text[1:]
