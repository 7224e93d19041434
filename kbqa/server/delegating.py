"""Handing requests to the workers. What none of them can take is answered in this process."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from flask import Response, abort, request

from kbqa.server import actions, cookies, uploads
from kbqa.server.live import reload_error, served
from kbqa.server.queueing import the_queue, ticket, unavailable
from kbqa.server.workers import Job, WorkerLostError

Arguments = ParamSpec("Arguments")
Reply = TypeVar("Reply")


def on_a_worker(view: Callable[Arguments, Reply]) -> Callable[Arguments, Reply | Response]:
    """For a view that changes nothing. The worker gets the whole request, and runs the view."""

    @wraps(view)
    def delegated(*arguments: Arguments.args, **options: Arguments.kwargs) -> Reply | Response:
        with _workers_reply(request.get_data()) as reply:
            return reply or view(*arguments, **options)

    return delegated


def batch_results(questions: Sequence[str], min_confidence: float | None) -> list[dict[str, Any]]:
    """Each question queues by itself, so that others pass between them and all workers help."""
    options = {} if min_confidence is None else {"min_confidence": min_confidence}

    def result(question: str) -> dict[str, Any]:
        body = json.dumps({"questions": [question], **options}).encode()
        with ticket().turn(the_queue().batching), _workers_reply(body) as reply:
            if reply is None:
                return actions.ask_in_batch(question, min_confidence).to_dict()
        return reply.get_json()["results"][0] if reply.status_code == 200 else abort(reply)

    served()  # fixes the version of the data before the threads ask for it
    if not _may_delegate():
        return list(map(result, questions))
    contexts = [copy_context() for _ in questions]  # these carry the request into the threads
    with ThreadPoolExecutor(len(the_queue().workers.seats)) as pool:
        return list(pool.map(lambda own, question: own.run(result, question), contexts, questions))


def _may_delegate() -> bool:
    """Only this process knows the files that browsers have opened."""
    return bool(the_queue().workers.seats) and not cookies.read(uploads.COOKIE)


@contextmanager
def _workers_reply(body: bytes) -> Iterator[Response | None]:
    """The worker's seat is kept while the caller answers in its place, or else the whole queue
    would drain through that seat and leave the other workers idle."""
    if not _may_delegate():
        yield None
        return
    environ = {name: value for name, value in request.environ.items() if isinstance(value, str)}
    job = Job(environ, body, served().fingerprint, reload_error() is not None)
    with ticket().turn(the_queue().workers) as worker:
        try:
            reply = worker.reply(job, ticket().check_wanted)
        except WorkerLostError as error:  # not tried again here, since it may have been the cause
            raise unavailable("The process that was answering has ended. Try again.") from error
        yield reply
