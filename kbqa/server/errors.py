"""Every failure, as JSON for the API and as a page for a browser."""

from collections.abc import Iterator
from typing import Any

from flask import Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import BadRequest, HTTPException

from kbqa.errors import KBQAError
from kbqa.server.settings import MAX_BODY_BYTES

_JSON_PATHS = ("/api/", "/healthz", "/openapi.json")
_MESSAGES = {
    413: f"The body is over the limit of {MAX_BODY_BYTES:,} bytes. Send less at a time.",
    500: "The server failed on this request. Its log has the details.",
}


def refuse(error: KBQAError) -> Response:
    return show_error(BadRequest(str(error)))


def show_error(error: HTTPException) -> Response:
    code = error.code or 500
    invalid = getattr(error, "data", {}).get("messages", {})  # from webargs, by location
    message = " ".join(text for fields in invalid.values() for text in _complaints(fields, ""))
    message = message or _MESSAGES.get(code) or error.description or error.name
    if request.path.startswith(_JSON_PATHS):
        response = jsonify(code=code, status=error.name, message=message)
    elif code == 401:
        back = request.full_path if request.method == "GET" else "/"
        response = make_response(render_template("sign_in.html", back=back))
    else:
        response = make_response(render_template("error.html", error=error, message=message))
    response.status_code = code
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    if code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _complaints(found: Any, place: str) -> Iterator[str]:
    if not isinstance(found, dict):
        yield from (f"{place or 'body'}: {text}" for text in found)
        return
    for key, inner in found.items():
        name = "" if key == "_schema" else key
        yield from _complaints(inner, f"{place}[{name}]" if place else name)
