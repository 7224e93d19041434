"""What both a page and its JSON twin do with the KB that is being served."""

import threading
from typing import Any

from flask import abort

from kbqa.answering import browsing
from kbqa.answering.fallbacks import Generator
from kbqa.corrections.storing import Correction
from kbqa.result import Result
from kbqa.server.live import data_state, live_kb, served

# Threads that answer at once spend their time handing the interpreter lock to and fro.
_answering = threading.Lock()
_generating = threading.Lock()  # apart, since a whole page of tails takes seconds


def ask(question: str, reading: int | None = None, min_confidence: float | None = None) -> Result:
    with _answering:
        return served().qa.ask(question, min_confidence, reading=reading)


def explain(question: str, reading: int | None = None) -> dict[str, Any]:
    with _answering:
        return served().qa.explain(question, reading=reading)


def teach(
    question: str, reading: int | None = None, answer: str | None = None, query: str | None = None
) -> Correction:
    """New data or another correction renumbers the readings; `query` guards against that."""
    qa = served().qa
    with _answering:
        now = None if query is None or reading is None else qa.ask(question, reading=reading).query
        # A browser changes the line ends in a form's fields.
        if now is not None and now.split() != (query or "").split():
            abort(409, "The readings have changed since they were shown. Ask again, then choose.")
        return qa.teach(question, answer, reading=reading)


def forget(pattern: str) -> None:
    qa = served().qa
    with _answering:
        patterns = [correction.pattern for correction in qa.corrections()]
        if pattern not in patterns:
            abort(404, "There is no correction for that wording. It may be forgotten already.")
        qa.forget(patterns.index(pattern) + 1)


def commonsense(head: str) -> dict[str, Any]:
    generator = commonsense_generator()
    with _generating:
        return generator.about(head)


def commonsense_generator() -> Generator:
    generator = live_kb().fallbacks.commonsense
    return generator or abort(404, "Commonsense is off. Start the server with --commonsense.")


def entity(key: str, page: int) -> dict[str, Any]:
    found = browsing.entity_page(served().index, key, page)
    return _existing_page(found, "The KB has no entity with that id.")


def entities(page: int, type_label: str | None = None) -> dict[str, Any]:
    found = browsing.entities_page(served().index, type_label, page)
    return _existing_page(found, "The KB has no such type. The overview lists its types.")


def _existing_page(found: dict[str, Any] | None, missing: str) -> dict[str, Any]:
    if found is None:
        abort(404, missing)
    if found["page"] > found["pages"]:
        abort(404, f"There is no page {found['page']}. The last is {found['pages']}.")
    return found


def overview() -> dict[str, Any]:
    snapshot = served()
    return {
        "name": snapshot.qa.name,
        **data_state(),
        "reload_error": live_kb().problem,
        **browsing.overview(snapshot.index),
        "examples": snapshot.examples,
    }
