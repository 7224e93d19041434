"""A result in the terminal."""

import csv
import sys

from kbqa.cells import as_text, readable
from kbqa.cli.common import printable, say
from kbqa.result import Cell, Result

_FACTS_SHOWN = 10
_WIDEST = 60  # characters of a cell
_NOT_FACTS = {
    "predicted": "PREDICTED: a model's guesses, not facts in the KB.",
    "generated": "GENERATED: a language model wrote these. They are not facts in the KB.",
}


def show_words(result: Result) -> None:
    if result.status != "answered":
        _show_decline(result)
    elif result.source != "kb":
        say(f"{result.message}\n{_NOT_FACTS[result.source]}")
        say("\n".join(f"  {a.score:>4.0%}  {a.label}?" for a in result.answers))
        if result.source == "generated":
            say(f"\n  Read as: {result.query}")
        return
    else:
        _show_answer(result)
    for other in result.alternatives:
        if other.confidence >= result.confidence / 5 and result.status in ("answered", "unsure"):
            labels = ", ".join(answer.label for answer in other.answers) or "nothing recorded"
            say(f"  Or --reading {other.number}: {other.query}: {labels}")


def show_csv(result: Result) -> None:
    """A decline goes to standard error, so that the output holds rows or nothing."""
    if _is_answered(result):
        writer = csv.writer(sys.stdout, lineterminator="\n")
        heading: list[Cell] = [column.name for column in result.columns]
        for row in (heading, *result.rows):
            writer.writerow(as_text(printable(c)) if isinstance(c, str) else c for c in row)
        if result.total_rows > len(result.rows):
            say(
                f"These are the first {len(result.rows):,} of {result.total_rows:,} rows.",
                error=True,
            )


def show_sql(result: Result) -> None:
    if result.sparql and not result.sql:  # an endpoint's
        show_sparql(result)
    elif _is_answered(result):
        say(
            f"{result.sql};" if result.sql else "No SQL was run for this answer.",
            error=not result.sql,
        )


def show_sparql(result: Result) -> None:
    if _is_answered(result):
        say(result.sparql or "There is no SPARQL for this answer.", error=not result.sparql)


def _is_answered(result: Result) -> bool:
    if result.status != "answered":
        say(f"No answer. {result.message}", error=True)
    for assumption in result.assumptions * (result.status == "answered"):
        say(f"Note: {assumption}", error=True)
    return result.status == "answered"


def _show_decline(result: Result) -> None:
    say(f"No answer. {result.message}")
    if result.suggestions:
        lead = "Did you mean" if result.reason in ("unknown_name", "ambiguous") else "The KB holds"
        say(f"  {lead}: {'; '.join(result.suggestions)}")
    if result.query and result.status == "unsure" and result.reason != "not_comparable":
        say(f"  To accept the best reading, add --reading 0: {result.query}")


def _show_answer(result: Result) -> None:
    if len(result.columns) > 1:
        say(_table(result))
        shown, total = len(result.rows), result.total_rows
    else:
        say("\n".join(answer.label for answer in result.answers))
        shown, total = len(result.answers), result.total
    if shown < total:
        say(f"... the first {shown:,} of {total:,}")
    say(f"\n  Read as: {result.query} (confidence {result.confidence:.2f})")
    for assumption in result.assumptions:
        say(f"  Note: {assumption}")
    for fact in result.facts[:_FACTS_SHOWN]:
        say(f"  Fact: {' | '.join(result.labels.get(part, part) for part in fact)}")
    if len(result.facts) > _FACTS_SHOWN:
        say("  ... and more facts, which --json lists")


def _table(result: Result) -> str:
    columns = []
    for column, cells in zip(result.columns, zip(*result.rows, strict=True), strict=True):
        heading = (
            f"{column.name} ({column.unit})"
            if column.unit and column.unit not in column.name
            else column.name
        )
        texts = [" ".join(text.split()) for text in (heading, *readable(cells))]
        texts = [text if len(text) <= _WIDEST else f"{text[: _WIDEST - 3]}..." for text in texts]
        width = max(map(len, texts))
        align = str.rjust if column.kind == "number" else str.ljust
        columns.append([align(text, width) for text in (texts[0], "-" * width, *texts[1:])])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
