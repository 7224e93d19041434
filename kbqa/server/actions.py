"""What both a page and its JSON twin do with the KB that is being served."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from flask import abort

from kbqa.answering import browsing
from kbqa.answering.fallbacks import Generator
from kbqa.api import ask_among_others
from kbqa.corrections.storing import Correction
from kbqa.deadline import limited_to
from kbqa.result import Result
from kbqa.server.access import settings
from kbqa.server.live import data_state, live_kb, reload_error, served
from kbqa.server.queueing import the_queue, ticket


@contextmanager
def answering() -> Iterator[None]:
    """One request at a time, none of them for long, and none after its client has left."""
    own = ticket()
    with own.turn(the_queue().answering), limited_to(settings().time_limit, own.check_wanted):
        yield


def ask(question: str, reading: int | None = None, min_confidence: float | None = None) -> Result:
    with answering():
        return served().qa.ask(question, min_confidence, reading=reading)


def ask_in_batch(question: str, min_confidence: float | None) -> Result:
    with answering():
        return ask_among_others(served().qa, question, min_confidence)


def run(tree: dict[str, Any], all_rows: bool = False) -> Result:
    qa = served().qa
    with answering():
        return qa.with_all_rows(qa.run(tree)) if all_rows else qa.run(tree)


def explain(question: str, reading: int | None = None) -> dict[str, Any]:
    with answering():
        return served().qa.explain(question, reading=reading)


def teach(
    question: str,
    reading: int | None = None,
    answer: str | None = None,
    query: str | None = None,
    tree: dict[str, Any] | None = None,
) -> Correction:
    """New data or another correction renumbers the readings; `query` guards against that."""
    qa = served().qa
    with answering():
        now = None if query is None or reading is None else qa.ask(question, reading=reading).query
        if now is not None and not _is_same(now, query or ""):
            abort(409, "The readings have changed since they were shown. Ask again, then choose.")
        return qa.teach(question, answer, reading=reading, tree=tree)


def _is_same(text: str, sent: str) -> bool:
    """A browser changes the line ends in a form's fields."""
    return text.split() == sent.split()


def corrections() -> list[dict[str, Any]]:
    return [
        asdict(correction) | {"missing": browsing.missing_for(correction, served().pipeline)}
        for correction in served().qa.corrections()
    ]


def forget(pattern: str, question: str | None) -> None:
    """One that is forgotten already, as by the first of two clicks, is no error."""
    qa = served().qa
    with answering():
        for number, correction in enumerate(qa.corrections(), 1):
            is_meant = question is None or _is_same(correction.question, question)
            if correction.pattern == pattern and is_meant:
                qa.forget(number)
                return


def commonsense(head: str) -> dict[str, Any]:
    generator = commonsense_generator()
    with ticket().turn(the_queue().generating):
        return generator.about(head)


def commonsense_generator() -> Generator:
    generator = live_kb().fallbacks.commonsense
    return generator or abort(404, "Commonsense is off. Start the server with --commonsense.")


def entity(key: str, page: int) -> dict[str, Any]:
    found = browsing.entity_page(served().index, key, page)
    return _existing_page(found, "The KB has no entity with that id.")


def entities(
    page: int, type_label: str | None = None, search: str = "", sort: str = "file"
) -> dict[str, Any]:
    found = browsing.entities_page(served().index, type_label, page, search, sort)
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
        "reload_error": reload_error(),
        **browsing.overview(snapshot.index),
        "examples": snapshot.examples,
    }
