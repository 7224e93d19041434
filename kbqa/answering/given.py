"""Queries that a caller gives, in place of those that a question is read as."""

from dataclasses import replace

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis, Reading
from kbqa.engines.engine import Engine, Fetched
from kbqa.errors import KBQAError
from kbqa.query.bounds import check_query
from kbqa.query.json_form import query_from_json
from kbqa.query.tree import Query
from kbqa.result import Result

MAX_WHOLE_ROWS = 1_000_000  # a sheet of xlsx holds little more
MAX_WHOLE_CELLS = 20_000_000


def tables_of(pipeline: Pipeline) -> Engine | None:
    """None for a KB that is only looked up."""
    return getattr(pipeline, "tables", None)


def checked_reading(query: Query, pipeline: Pipeline) -> Reading:
    if tables := tables_of(pipeline):
        check_query(query, tables.catalog)
    return pipeline.reading_for(query)


def including(analysis: Analysis, query: Query, pipeline: Pipeline) -> tuple[Analysis, int]:
    """The analysis with this query among its readings, and its number there."""
    readings = analysis.readings
    for number, reading in enumerate(readings):
        if reading.query == query:
            return analysis, number
    return replace(analysis, readings=(*readings, checked_reading(query, pipeline))), len(readings)


def whole_table(result: Result, pipeline: Pipeline) -> Fetched:
    limit = min(MAX_WHOLE_ROWS, MAX_WHOLE_CELLS // len(result.columns))
    if result.total_rows > limit:
        raise KBQAError(
            f"The table has {result.total_rows:,} rows, and the limit for its width is {limit:,}. "
            "Add a condition to narrow it."
        )
    if (tables := tables_of(pipeline)) is None:
        raise KBQAError("A Freebase index gives only the first rows of an answer.")
    return tables.run(query_from_json(result.tree), limit)
