"""A result's answers as CSV, in which no cell can act as a formula."""

import csv
import io
import re

from kbqa.answering.result import Result

# Some spreadsheets also take the full-width forms of these signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def answers_csv(result: Result) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    header = ["answer", "id", "question", "reading", "confidence", "total answers"]
    is_guess = result.source != "kb"  # a saved guess must not pass for a fact
    writer.writerow([*header, "source", "score"] if is_guess else header)
    shared = (result.question, result.query, str(result.confidence), str(result.total))
    for answer in result.answers:
        marks = (result.source, str(answer.score)) if is_guess else ()
        writer.writerow(map(as_text, (answer.label, answer.id, *shared, *marks)))
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel guesses wrong


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
