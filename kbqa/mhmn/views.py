"""The three views through which the network sees a relation."""

import tomllib
from functools import cache, lru_cache
from typing import NamedTuple

from kbqa.english.words import identifier_words
from kbqa.folders import resource
from kbqa.sources.graphs.freebase import freebase_id
from kbqa.store.schema import Relation

MAX_STEPS = 3
UNKNOWN_TYPE = "thing"
_KIND_WORDS = {"number": "number", "year": "year", "date": "date", "flag": "yes or no"}


class StepViews(NamedTuple):
    """One relation, followed in one direction. The types are those of its start and its end."""

    subject: str
    name: str
    object: str
    inverse: bool = False
    freebase_key: str = ""  # lets the network recall what it learnt of this very relation


PathViews = tuple[StepViews, ...]


@lru_cache(maxsize=50_000)
def _words(identifier: str) -> str:
    return identifier_words(identifier) or UNKNOWN_TYPE


@cache
def _abbreviations() -> dict[str, str]:
    return tomllib.loads(resource("abbreviations.toml").read_text(encoding="utf-8"))


@lru_cache(maxsize=50_000)
def spoken(header: str, is_link: bool = False) -> str:
    """A header as one would say it: a link `mgr_id` is "manager"."""
    words = _words(header).split()
    if is_link and len(words) > 1 and words[-1] in ("id", "ids", "key"):
        words.pop()
    return " ".join(_abbreviations().get(word, word) for word in words)


def plain_step(
    label: str, row_type: str = "", value_type: str = "", kind: str = "text", inverse: bool = False
) -> StepViews:
    """The views of a column or a property. Its name stands in for an unknown value type."""
    name = spoken(label, kind == "link")
    rows = _words(row_type)
    values = _KIND_WORDS.get(kind) or (_words(value_type) if value_type else name)
    return StepViews(values, name, rows, True) if inverse else StepViews(rows, name, values)


def whole_type_step(type_label: str) -> StepViews:
    """The step from nothing in particular to every member of a type."""
    return StepViews("everything", _words(type_label), _words(type_label), True)


def freebase_step(key: str, object_type: str = "") -> StepViews:
    subject_type, _, name = key.rpartition(".")
    subject = " ".join(subject_type.split(".")[-2:])
    return StepViews(
        _words(subject), _words(name), _words(object_type.rpartition(".")[2] or name), False, key
    )


def relation_step(
    relation: Relation, inverse: bool = False, row_type: str | None = None
) -> StepViews:
    """`row_type` is the type of the facts' subjects, where that is known better than usual."""
    if relation.freebase:
        return freebase_step(relation.key, relation.object_type)
    row_type = relation.subject_type if row_type is None else row_type
    return plain_step(relation.label, row_type, relation.object_type, relation.kind, inverse)


def written_path(text: str, known: dict[str, Relation]) -> PathViews:
    """The views of a relation as a user writes it. `..` joins a chain; `^` reverses a step."""
    steps = []
    for part in [text] if text in known else text.split(".."):
        inverse = part.startswith("^")
        part = part.removeprefix("^")
        key = freebase_id(part)
        if relation := known.get(part) or known.get(key):
            steps.append(relation_step(relation, inverse))
        elif key.count(".") >= 2 and " " not in key and ":" not in key:
            steps.append(freebase_step(key)._replace(inverse=inverse))
        else:
            label = part.replace("#", "/").rpartition("/")[2] if "://" in part else part
            steps.append(plain_step(label, inverse=inverse))
    return tuple(steps)
