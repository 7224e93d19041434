"""What the index knows of each relation, and the index's format."""

from dataclasses import dataclass

from kbqa.formats import FolderFormat

INDEX_FORMAT = FolderFormat("index", 1, "kbqa index")
ORDERED_KINDS = ("number", "year", "date")


@dataclass(frozen=True)
class Relation:
    key: str
    label: str
    facts: int = 0
    freebase: bool = False
    kind: str = "link"  # link, text, flag, or one of ORDERED_KINDS
    subject_type: str = ""  # the commonest
    object_type: str = ""
    problem: str | None = None  # why its values cannot be compared
