"""An answer as a file: every row as CSV or xlsx, and its chart as SVG."""

from dataclasses import replace

from flask import Blueprint, Response, abort

from kbqa.answering.given import tables_of, whole_table
from kbqa.display.chart import chart_of
from kbqa.display.spreadsheets import answers_csv, table_csv, table_xlsx
from kbqa.display.svg import chart_svg
from kbqa.engines.outcome import written_rows
from kbqa.result import Result
from kbqa.server import actions, requests
from kbqa.server.addresses import unpacked
from kbqa.server.live import served
from kbqa.server.showing import downloadable, shown_answer

routes = Blueprint("downloads", __name__)
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@routes.get("/answers.csv")
@actions.answering
def answers() -> Response:
    """Its confidence and its guesses come from reading the question."""
    asked = requests.page_arguments(requests.AnswerPage)
    query = unpacked(asked["tree"]) if "tree" in asked else None
    result = shown_answer(asked["question"], asked.get("reading"), query).result
    if result.status != "answered":
        abort(404, f"There are no answers to download. {result.message}")
    return _attachment(answers_csv(result), "answers.csv", "text/csv")


@routes.get("/table.csv")
def csv() -> Response:
    return _attachment(table_csv(_result(whole=True)), "table.csv", "text/csv")


@routes.get("/table.xlsx")
def xlsx() -> Response:
    return _attachment(table_xlsx(_result(whole=True)), "table.xlsx", _XLSX)


@routes.get("/chart.svg")
def chart() -> Response:
    found = chart_of(_result(whole=False)) or abort(404, "No chart suits this answer.")
    return _attachment(chart_svg(found).encode(), "chart.svg", "image/svg+xml")


@actions.answering
def _result(whole: bool) -> Result:
    asked = requests.page_arguments(requests.AnswerPage)
    query = unpacked(asked["tree"]) if "tree" in asked else None
    result = downloadable(asked["question"], asked.get("reading"), query)
    if result.source != "kb":
        abort(404, "The KB holds no answer to this. A model's guesses are not given as a table.")
    pipeline = served().pipeline
    if whole and (tables_of(pipeline) or result.total_rows > len(result.rows)):
        return replace(result, rows=written_rows(whole_table(result, pipeline)))
    return result


def _attachment(content: bytes, name: str, kind: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, mimetype=kind, headers=headers)
