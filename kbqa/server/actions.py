"""What both a page and its JSON twin do with the KB that is being served."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any, ParamSpec, TypeVar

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

Arguments = ParamSpec("Arguments")
Done = TypeVar("Done")


def answering(work: Callable[Arguments, Done]) -> Callable[Arguments, Done]:
    """One request at a time, none of them for long, and none after its client has left."""

    @wraps(work)
    def in_turn(*arguments: Arguments.args, **options: Arguments.kwargs) -> Done:
        def limited() -> Done:
            with limited_to(settings().time_limit, ticket().check_wanted):
                return work(*arguments, **options)

        return ticket().run(the_queue().answering, limited)

    return in_turn


@answering
def ask(question: str, reading: int | None = None, min_confidence: float | None = None) -> Result:
    return served().qa.ask(question, min_confidence, reading=reading)


@answering
def ask_in_batch(question: str, min_confidence: float | None) -> Result:
    return ask_among_others(served().qa, question, min_confidence)


@answering
def run(tree: dict[str, Any], all_rows: bool = False) -> Result:
    qa = served().qa
    return qa.with_all_rows(qa.run(tree)) if all_rows else qa.run(tree)


@answering
def explain(question: str, reading: int | None = None) -> dict[str, Any]:
    return served().qa.explain(question, reading=reading)


@answering
def teach(
    question: str,
    reading: int | None = None,
    answer: str | None = None,
    query: str | None = None,
    tree: dict[str, Any] | None = None,
) -> Correction:
    """New data or another correction renumbers the readings; `query` guards against that."""
    qa = served().qa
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


@answering
def forget(pattern: str, question: str | None) -> None:
    """One that is forgotten already, as by the first of two clicks, is no error."""
    qa = served().qa
    for number, correction in enumerate(qa.corrections(), 1):
        is_meant = question is None or _is_same(correction.question, question)
        if correction.pattern == pattern and is_meant:
            qa.forget(number)
            return


def commonsense(head: str) -> dict[str, Any]:
    generator = commonsense_generator()
    return ticket().run(the_queue().generating, lambda: generator.about(head))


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
