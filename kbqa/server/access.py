"""Who may ask and who may write: the Host check, the token, and cross-site requests."""

import hmac
from urllib.parse import urlsplit

from flask import Response, abort, current_app, request

from kbqa.server.cookies import current_visit
from kbqa.server.settings import ANY_HOST, LOOPBACK_HOSTS, Settings

_OPEN_ENDPOINTS = ("static", "api.health", "signing.sign_in")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def settings() -> Settings:
    return current_app.config["KBQA"]


def check_host() -> None:
    """Otherwise any web site could point its own name at loopback, and read the KB."""
    allowed = (*LOOPBACK_HOSTS, *settings().allowed_hosts)
    name = _host_name(request.host)
    if ANY_HOST not in allowed and not (name and name in (*allowed, *map(_host_name, allowed))):
        abort(400, "This server does not answer to that host name. Add it with --allow-host.")


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def check_token() -> bool:
    """Whether the visitor may see the KB. One who may not gets no further than the open routes."""
    admitted = _is_admitted()
    if not admitted and request.endpoint not in _OPEN_ENDPOINTS:
        abort(401, "This server needs its token. Send the header `Authorization: Bearer TOKEN`.")
    return admitted


def _is_admitted() -> bool:
    token = settings().token
    if token is None:
        return True
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return is_token(given)
    return current_visit(token) is not None


def is_token(given: str) -> bool:
    token = settings().token
    return token is not None and _same(given.strip(), token)


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def check_same_origin() -> None:
    """Browsers say where a request comes from. A request that says nothing is a program's."""
    if site := request.headers.get("Sec-Fetch-Site"):
        is_own = site in ("same-origin", "none")
    else:
        is_own = request.origin in (None, f"http://{request.host}", f"https://{request.host}")
    if not is_own:
        abort(403, "The request came from another site. Use this server's own page.")


def check_may_write() -> None:
    if not settings().allow_teaching:
        abort(403, "This server is read-only. Start it with --allow-teaching to take corrections.")
    check_same_origin()


def add_security_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    # A stored page would come back with the Back button, after signing out.
    caching = "private, no-cache" if settings().token is None else "no-store"
    response.headers.setdefault("Cache-Control", caching)
    return response
