"""What the answer page shows: a result, its table and chart, and the readings to go on to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from flask import abort, request, url_for
from markupsafe import Markup

from kbqa.answering.behind import rows_behind, with_every_column
from kbqa.answering.browsing import told_apart
from kbqa.answering.deciding import concluded, described
from kbqa.answering.explaining import reading_number
from kbqa.answering.given import checked_reading, including, tables_of
from kbqa.answering.reading import Reading
from kbqa.api import explained
from kbqa.catalog.schema import Catalog
from kbqa.display.chart import chart_of
from kbqa.display.figures import cell_texts
from kbqa.display.svg import NARROW, WIDE, chart_svg
from kbqa.display.table import Heading, Link, html_table
from kbqa.engines.engine import Fetched
from kbqa.engines.outcome import TableOutcome, written_rows
from kbqa.linking.linked import Linked
from kbqa.query import tree
from kbqa.query.editing import Part, parts_of
from kbqa.query.json_form import query_from_json
from kbqa.query.tree import Query
from kbqa.result import Result
from kbqa.server.addresses import DAMAGED, entity_address, reading_address
from kbqa.server.live import served
from kbqa.server.presenting import with_name

_MOST_CHIPS = 12  # a longer list is shown as a table, which can be sorted
_CLOSE = 0.4  # of the best reading's confidence
_LEAST_OFFERED = 0.05
_PREVIEWED = 3
_BEHIND = "Show the rows behind this figure"


class Offer(NamedTuple):
    """A reading that a person may choose."""

    words: str
    hint: str
    preview: str
    confidence: float
    address: str


class Figure(NamedTuple):
    text: str
    behind: str | None  # the address of its rows


@dataclass(frozen=True)
class Shown:
    result: Result
    reading: Reading | None
    explanation: dict[str, Any] | None = None
    rivals: tuple[Offer, ...] = ()
    others: tuple[Offer, ...] = ()
    number: int = 0  # among the question's readings
    is_chosen: bool = False
    is_edited: bool = False  # it is none of the question's own readings
    linked: Linked | None = None

    @property
    def outcome(self) -> TableOutcome | None:
        is_own = self.result.status == "answered" and self.result.source == "kb"
        outcome = self.reading and self.reading.outcome
        return outcome if is_own and isinstance(outcome, TableOutcome) else None


def shown_answer(question: str, number: int | None = None, query: Query | None = None) -> Shown:
    pipeline, qa = served().pipeline, served().qa
    is_chosen = number is not None or query is not None
    analysis = pipeline.analyse(question, is_chosen or qa.min_confidence == 0)
    own = len(analysis.readings)
    if query is not None:
        analysis, number = including(analysis, query, pipeline)
    elif number is not None and number >= own:
        abort(404, "The question no longer has the reading that this link names. Ask it again.")
    result, explanation = explained(qa, analysis, number)
    readings, place = analysis.readings, reading_number(result)
    if not readings:
        return Shown(result, None, explanation)
    is_edited, reading = query is not None and number == own, readings[place]
    rivals = _rivals(result, readings)
    others = [other for other in readings if other is not reading and other not in rivals]
    hints = _hints(readings)
    return Shown(
        result,
        reading,
        None if is_edited else explanation,
        tuple(_offer(question, rival, hints.get(rival, "")) for rival in rivals),
        tuple(_offer(question, other, hints.get(other, "")) for other in others),
        number=place,
        is_chosen=is_chosen,
        is_edited=is_edited,
        linked=analysis.linked,
    )


def _rivals(result: Result, readings: Sequence[Reading]) -> list[Reading]:
    """What a decline could not choose between: namesakes, or two readings about as likely."""
    if result.reason == "ambiguous":
        return [reading for reading in readings if reading.doubt == readings[0].doubt]
    if result.reason != "low_confidence" or len(readings) < 2:
        return []
    is_close = readings[1].confidence >= max(result.confidence * _CLOSE, _LEAST_OFFERED)
    return list(readings[:2]) if is_close and all(r.has_answer for r in readings[:2]) else []


def _hints(readings: Sequence[Reading]) -> dict[Reading, str]:
    """For those whose subject has a namesake among the others."""
    index, by_label = served().index, dict[str, dict[Reading, int]]()
    for reading in readings:
        subject = reading.outline.subject
        if subject.is_entity and (node := index.find(subject.id)) is not None:
            by_label.setdefault(subject.label, {})[reading] = node
    hints: dict[Reading, str] = {}
    for own in by_label.values():
        nodes = list(dict.fromkeys(own.values()))
        if len(nodes) > 1:
            told = dict(zip(nodes, told_apart(index, nodes), strict=True))
            hints |= {reading: told[node]["hint"] for reading, node in own.items()}
    return hints


def _offer(question: str, reading: Reading, hint: str) -> Offer:
    outcome = reading.outcome
    labels = (
        [] if outcome.is_empty else [answer.label for answer in outcome.answers(_PREVIEWED + 1)]
    )
    comma = "; " if any("," in label for label in labels) else ", "
    preview = comma.join(labels[:_PREVIEWED]) + " and more" * (len(labels) > _PREVIEWED)
    address = reading_address(question, reading.query)
    return Offer(reading.words, hint, preview, reading.confidence, address)


def shown_query(question: str, query: Query) -> Shown:
    reading = checked_reading(query, served().pipeline)
    result = concluded(described(question or reading.words, reading), reading, served().index)
    return Shown(result, reading, is_chosen=True)


def shown_rows(question: str, query: Query) -> tuple[Shown, int]:
    """With every column, but for the number that it also gives."""
    whole, left_out = with_every_column(query, _catalog() or abort(400, DAMAGED))
    return shown_query(question, whole), left_out


def suggested_addresses(shown: Shown, parts: Sequence[Part]) -> dict[str, str]:
    """For each relation that a decline suggests and that can be asked for here: the address that
    does so, with the question's other conditions kept."""
    result, subject = shown.result, shown.result.subject
    offered = next((part.swaps for part in parts if part.role == "show"), {})
    swaps = {words.casefold(): query for words, query in offered.items()}
    is_lookup = not (result.constraints or shown.is_edited) and result.operation == "list"
    addresses = {}
    for held in result.suggestions:
        if result.reason == "no_such_relation" and ' for "' in result.message:
            addresses[held] = url_for("pages.home", q=with_name(result, held))
        elif subject and subject.is_entity and is_lookup:
            addresses[held] = url_for("pages.home", q=f"What is the {held} of {subject.label}?")
        elif query := swaps.get(held.casefold()):
            addresses[held] = reading_address(result.question, query)
    return addresses


def editable_parts(query: Query) -> list[Part]:
    catalog = _catalog()
    return parts_of(query, catalog) if catalog and not query.missing else []


def _catalog() -> Catalog | None:
    tables = tables_of(served().pipeline)
    return tables.catalog if tables else None


def is_taught(shown: Shown) -> bool:
    """Whether a stored correction of this very question gives the reading that came back."""
    result, path = shown.result, [step._asdict() for step in shown.result.path]
    return not shown.is_chosen and any(
        query_from_json(c.tree) == shown.reading.query if c.tree else c.path == path
        for c in served().qa.corrections()
        if shown.reading and c.question == result.question
    )


def display_of(shown: Shown, sort: int | None, descending: bool) -> dict[str, Any]:
    """The headline figure, the table and the chart, as far as each suits the result."""
    result, outcome = shown.result, shown.outcome
    if outcome is None or shown.reading is None:
        return {"has_list": True}
    query, columns = shown.reading.query, result.columns
    is_short = len(result.rows) == result.total <= _MOST_CHIPS
    has_list = sum(column.asked for column in columns) == 1 and (
        result.total_rows == 1 or (len(columns) == 1 and is_short)
    )
    display: dict[str, Any] = {"has_list": has_list}
    if has_list and result.total_rows == 1:
        place = next(place for place, column in enumerate(columns) if column.asked)
        if tree.has_aggregate(outcome.fetched.columns[place].value):
            (text,) = cell_texts([result.rows[0][place]], columns[place])
            link = _links(result.question, query, outcome.fetched)[0][place]
            display["figure"] = Figure(text, link and link.address)
    if not has_list or len(columns) > 1:
        display["table"] = table_of(shown, sort, descending)
    if chart := chart_of(result):
        display["charts"] = [Markup(chart_svg(chart, width)) for width in (WIDE, NARROW)]
    return display


def table_of(shown: Shown, sort: int | None, descending: bool) -> Markup | None:
    result, outcome = shown.result, shown.outcome
    if outcome is None or shown.reading is None:
        return None
    sort = sort if sort is not None and sort < len(result.columns) else None
    fetched = outcome.fetched if sort is None else outcome.sorted_by(sort, descending)
    kept: dict[str, Any] = {name: request.args.get(name) for name in ("q", "tree", "reading")}
    headings = []
    for place, column in enumerate(result.columns):
        is_down = not descending if place == sort else column.kind == "number"
        address = url_for(
            request.endpoint or "", **kept, sort=place, desc=1 if is_down else None, _anchor="table"
        )
        order = ("ascending", "descending")[descending] if place == sort else ""
        headings.append(Heading(address, order))
    links = _links(request.args.get("q", ""), shown.reading.query, fetched)
    has_order = result.total_rows > 1
    return Markup(html_table(result.columns, written_rows(fetched), headings * has_order, links))


def _links(question: str, query: Query, fetched: Fetched) -> list[list[Link | None]]:
    index, entities = served().index, dict[int, Link]()

    def link(record: tuple[Any, ...], value: tree.Value, row: int | None) -> Link | None:
        node = None if row is None else record[row]
        if isinstance(node, str):  # only what the sample of a remote KB holds has a page
            node = index.find(node)
        if node is not None and not index.is_value[node]:
            if node not in entities:
                entities[node] = Link(entity_address(index.key(node)))
            return entities[node]
        behind = rows_behind(query, fetched, record, value, index)
        return Link(reading_address(question, behind, "pages.rows"), _BEHIND) if behind else None

    columns = list(zip(fetched.columns, fetched.statement.outputs, strict=True))
    return [[link(record, c.value, out.row) for c, out in columns] for record in fetched.records]


def downloadable(question: str, number: int | None, query: Query | None) -> Result:
    """A link that holds its query needs no reading of the question."""
    if query is not None and _catalog():
        result = shown_query(question, query).result
    else:
        result = shown_answer(question, number, query).result
    if result.status != "answered":
        abort(404, f"There is nothing to download. {result.message}")
    return replace(result, question=question or result.question)
