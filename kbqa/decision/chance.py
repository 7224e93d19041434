"""Ordinary words that match a name or a code only by chance, as "a cup" does the currency CUP."""

from collections.abc import Sequence

from kbqa.decision.doubts import Doubt
from kbqa.english.lexicon import stem
from kbqa.english.words import name_key
from kbqa.linking.header_words import content_stems
from kbqa.linking.linked import bearers
from kbqa.linking.mentions import Mention
from kbqa.linking.question import Question
from kbqa.parser.setting import Setting

_CODE_LENGTHS = (3, 4)
_MANY_NAMES = 5000  # among these, most short words are a part of some name


def chance_match(mentions: Sequence[Mention], question: Question, setting: Setting) -> Doubt | None:
    """A capital letter shows that a name was meant, and so does a word for its column or type."""
    for mention in mentions:
        typed = question.typed(mention.span)
        if not (typed.isalpha() and typed.islower()):
            continue
        is_suspect = _is_code(mention, setting) or _is_stray_part(mention, typed, setting)
        if is_suspect and not _is_introduced(mention, question, setting):
            from kbqa.english.forms import is_word  # its dictionary is slow to load

            if is_word(typed):
                return Doubt("unknown_name", mention.span)
    return None


def _is_code(mention: Mention, setting: Setting) -> bool:
    """It stands for one thing, unlike a category in capitals such as OPEN."""
    index, catalog, nodes = setting.index, setting.catalog, bearers(mention)
    if len(mention.name) not in _CODE_LENGTHS or mention.fit == "partial":
        return False
    holders = [catalog.relation(step) for n in nodes for step in setting.holding(n).held_by]
    values = [node for node in nodes if index.is_value[node]]
    is_named = any(name_key(index.label(n)) == mention.name for n in nodes if n not in values)
    return (
        bool(values)
        and not is_named
        and all(index.label(node).isupper() for node in values)
        and any(relation.unique or not relation.is_category for relation in holders)
    )


def _is_stray_part(mention: Mention, typed: str, setting: Setting) -> bool:
    """A "claw hammer" is a hammer, but "Bat Yam" is no bat."""
    index = setting.index
    is_a_part = mention.fit == "partial" and not index.is_value[bearers(mention)].any()
    is_its_kind = stem(mention.name.split()[-1]) == stem(typed)
    return is_a_part and not is_its_kind and len(index.names) > _MANY_NAMES


def _is_introduced(mention: Mention, question: Question, setting: Setting) -> bool:
    catalog, labels = setting.catalog, list[str]()
    for holding in map(setting.holding, bearers(mention)):
        own = [catalog.relation(step) for step in holding.held_by if not holding.type]
        labels += [relation.label for relation in own]
        labels += [catalog.type(n).noun for n in (holding.type, *(r.owner for r in own)) if n]
    others = question.stems[: mention.span[0]] + question.stems[mention.span[1] :]
    return any(not content_stems(label).isdisjoint(others) for label in labels)
