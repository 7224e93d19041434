"""A result's answers as CSV, in which no cell can act as a formula."""

import csv
import io

from kbqa.cells import as_text
from kbqa.result import Result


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
