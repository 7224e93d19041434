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
    writer.writerow(["answer", "id", "question", "reading", "confidence", "total answers"])
    shared = (result.question, result.query, str(result.confidence), str(result.total))
    writer.writerows(map(as_text, (a.label, a.id, *shared)) for a in result.answers)
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel guesses wrong


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
