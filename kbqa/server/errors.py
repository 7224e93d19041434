"""Every failure, as JSON for the API and as a page for a browser."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from flask import Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import BadRequest, HTTPException

from kbqa.errors import KBQAError, SourceError
from kbqa.server.addresses import DAMAGED
from kbqa.server.queueing import unavailable
from kbqa.server.settings import MAX_BODY_BYTES, MAX_UPLOAD_BYTES

log = logging.getLogger(__name__)

_JSON_PATHS = ("/api/", "/healthz", "/openapi.json")
# A reply stays small, however much of the request its message quotes.
_MOST_COMPLAINTS = 5
_LONGEST_TEXT = 1000
_LONGEST_ADDRESS = 4000
_MESSAGES = {
    413: f"The body is over the limit of {MAX_BODY_BYTES:,} bytes. Send less at a time.",
    500: "The server failed on this request. Its log has the details.",
}
_TITLES = {
    403: "That is not allowed here",
    404: "That is not here",
    500: "Something went wrong",
    503: "Try again in a moment",
}
_PAGE_MESSAGES = {
    405: "This address only works from a button on one of the pages.",
    413: f"That is too much to send. Files may have {MAX_UPLOAD_BYTES // 10**6} MB in all.",
}


def refuse(error: KBQAError) -> Response:
    for note in getattr(error, "__notes__", ()):
        log.warning("%s %s", error, note)
    if isinstance(error, SourceError):
        return show_error(unavailable(str(error)))
    return show_error(BadRequest(str(error)))


def show_error(error: HTTPException) -> Response:
    code = error.code or 500
    invalid = getattr(error, "data", {}).get("messages", {})  # from webargs, by location
    message = echoed(_summary(invalid) or _MESSAGES.get(code) or error.description or error.name)
    if request.path.startswith(_JSON_PATHS):
        response = jsonify(code=code, status=error.name, message=message)
    elif code == 401:
        is_page = request.method == "GET" and request.url_rule
        back = request.full_path if is_page and len(request.full_path) <= _LONGEST_ADDRESS else "/"
        response = make_response(render_template("sign_in.html", back=back))
    else:
        response = make_response(_error_page(error, DAMAGED if invalid else message))
    response.status_code = code
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    if code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def echoed(text: str) -> str:
    """A long text loses its middle, since a message ends in its remedy."""
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]} ... {text[-half:]}"


def _error_page(error: HTTPException, message: str) -> str:
    """In a person's words, and with the question still in its box."""
    code = error.code or 500
    if code == 404 and request.url_rule is None:
        message = "There is no page at this address."
    elif "`alternatives`" in message or "`tree`" in message:  # those are the API's words
        message = "That reading is no longer on offer. Ask the question again."
    sent = (
        request.form.get("question", "")
        if request.endpoint == "pages.teach" and code != 413
        else ""
    )
    return render_template(
        "error.html",
        title=_TITLES.get(code, "That did not work"),
        message=_PAGE_MESSAGES.get(code, message),
        question=echoed(request.args.get("q") or sent),
    )


def _summary(invalid: dict[str, Any]) -> str:
    found = (text for fields in invalid.values() for text in _complaints(fields, ""))
    first = " ".join(islice(found, _MOST_COMPLAINTS))
    return f"{first} There are more mistakes." if next(found, None) else first


def _complaints(found: Any, place: str) -> Iterator[str]:
    if not isinstance(found, dict):
        yield from (f"{place or 'body'}: {text}" for text in found)
        return
    for key, inner in found.items():
        name = "" if key == "_schema" else key
        yield from _complaints(inner, f"{place}[{name}]" if place else name)
