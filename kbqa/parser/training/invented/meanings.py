"""The keyword that an invented table's phrase stands for. These label training data only."""

import re

from kbqa.mhmn.training.invented.tables import Column
from kbqa.store.schema import Relation
from kbqa.training.degrees import is_superlative, points_up

_COMPARATORS = {
    r"(at least|since|no (less|fewer) than) \S*\{v\}|\{v\}.* or (more|later)|\{v\}\+": ">=",
    r"(at most|up to|within|no more than) \S*\{v\}|\{v\}.* or (less|fewer)": "<=",
    r"(less|fewer|lower|smaller|shorter|cheaper|lighter|earlier) than|under|below|before|<": "<",
    r"(more|higher|larger|bigger|longer|greater|taller|later) than|over|above|after|beyond|>": ">",
}


def comparator(template: str, kind: str) -> str:
    """Raises LookupError for a phrase that could be read in two ways."""
    if kind in ("text", "link"):
        return "="
    for pattern, sign in _COMPARATORS.items():
        if re.search(rf"(?<!\w)({pattern})(?!\w)", template):
            return sign
    if re.search(r"than|(by|past|until|to|top|last) \{v\}", template):
        raise LookupError(template)
    return "="


def function(template: str) -> str:
    return "mean" if re.search("average|mean|typical|usual", template) else "sum"


def order(template: str, key: str, column: Column) -> str:
    if key != "top":
        return "highest" if key == "most" else "lowest"
    words = [*template.split(), ""]
    place = [i for i in range(len(words)) if is_superlative(words, i)][0]  # noqa: RUF015
    relation = Relation("", column.phrases["headers"][0], kind=column.kind)
    return "highest" if points_up(words[place], words[place + 1], relation) else "lowest"
