"""The kind of each value in a query."""

from kbqa.catalog.schema import Catalog, Kind
from kbqa.query import tree

_TEXT_PARTS = ("quarter", "month", "day", "weekday")


def kind_of(value: tree.Value, catalog: Catalog) -> Kind:
    """A row is of the kind "link", like a link to it."""
    match value:
        case tree.Path():
            relation = catalog.last(value)
            return relation.kind if relation else "link"
        case tree.Aggregate("min" | "max" | "median", of):
            kind = kind_of(of, catalog)
            return kind if kind in ("date", "text", "link") else "number"
        case tree.DatePart(part) if part in _TEXT_PARTS:
            return "text"
        case tree.Cell() | tree.Listed() | tree.Text() | tree.Verdict() | tree.Things():
            return "text"
    return "number"
