"""A table as HTML. Every text in it is escaped."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from kbqa.display.figures import row_texts
from kbqa.result import Cell, Column


class Link(NamedTuple):
    address: str
    title: str = ""


class Heading(NamedTuple):
    """Where a click on a column's name leads, and how the rows are sorted by it now."""

    address: str
    order: str = ""  # "ascending" or "descending"


def html_table(
    columns: Sequence[Column],
    rows: Sequence[Sequence[Cell]],
    headings: Sequence[Heading] = (),
    links: Sequence[Sequence[Link | None]] = (),
) -> str:
    looks = [' class="figure"' * (column.kind == "number") for column in columns]
    head = ""
    for place, column in enumerate(columns):
        heading = headings[place] if headings else None
        order = f' aria-sort="{heading.order}"' if heading and heading.order else ""
        name = _linked(column.name, heading and Link(heading.address, "Sort by this column"))
        head += f'<th scope="col"{looks[place]}{order}>{name}</th>'
    body = []
    for number, texts in enumerate(row_texts(rows, columns)):
        own = links[number] if links else [None] * len(columns)
        cells = zip(looks, texts, own, strict=True)
        body.append("".join(f"<td{look}>{_linked(text, link)}</td>" for look, text, link in cells))
    lines = "\n".join(f"<tr>{cells}</tr>" for cells in body)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{lines}\n</tbody></table>"


def _linked(text: str, link: Link | None) -> str:
    shown = f"<bdi>{escape(text)}</bdi>"
    if not (link and text):
        return shown
    title = f' title="{escape(link.title)}"' * bool(link.title)
    return f'<a href="{escape(link.address)}"{title}>{shown}</a>'
