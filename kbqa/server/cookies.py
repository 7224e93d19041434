"""A signed-in browser's cookie: good for this server alone, and void once it has signed out."""

import hmac
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from flask import Response, request

from kbqa.folders import data_folder
from kbqa.store.source import digest

ACCESS = "access"
LIFETIME_SECONDS = 30 * 24 * 3600
_SIGNED = re.compile(r"(([0-9]{1,12})-[0-9a-f]{32})\.([0-9a-f]{64})")
_ended: set[str] = set()  # for a server that cannot write the data folder


def _name(purpose: str) -> str:
    """Browsers send a host's cookies to all of its ports."""
    return f"kbqa_{purpose}_{digest(request.host, request.script_root)[:8]}"


def read(purpose: str) -> str:
    return request.cookies.get(_name(purpose), "")


def write(response: Response, purpose: str, value: str) -> None:
    # Behind a proxy that ends TLS, only the browser knows that the page was secure.
    secure = request.is_secure or (request.origin or "").startswith("https://")
    path = request.script_root or "/"
    response.set_cookie(
        _name(purpose), value, path=path, secure=secure, httponly=True, samesite="Lax"
    )


def remove(response: Response, purpose: str) -> None:
    response.delete_cookie(_name(purpose), path=request.script_root or "/")


def begin_visit(response: Response, token: str) -> None:
    visit = f"{int(time.time())}-{secrets.token_hex(16)}"
    write(response, ACCESS, f"{visit}.{_signature(visit, token)}")


def current_visit(token: str) -> str | None:
    signed = _SIGNED.fullmatch(read(ACCESS))
    if not signed or not hmac.compare_digest(signed[3], _signature(signed[1], token)):
        return None
    is_over = int(signed[2]) < time.time() - LIFETIME_SECONDS or signed[1] in _ended
    with suppress(OSError):
        is_over = is_over or (_ended_folder() / signed[1]).exists()
    return None if is_over else signed[1]


def end_visit(response: Response, token: str) -> None:
    """It is noted in a file, so that it stays void in every worker and after a restart."""
    if visit := current_visit(token):
        _ended.add(visit)
        with suppress(OSError):
            _ended_folder().mkdir(parents=True, exist_ok=True)
            (_ended_folder() / visit).touch()
            for note in _ended_folder().iterdir():
                if note.stat().st_mtime < time.time() - LIFETIME_SECONDS:
                    note.unlink()
    remove(response, ACCESS)


def _ended_folder() -> Path:
    return data_folder() / "signed-out"


def _signature(visit: str, token: str) -> str:
    """Derived from the token, so that every worker accepts it and a new token ends it."""
    return hmac.digest(token.encode(), f"{_name(ACCESS)} {visit}".encode(), "sha256").hex()
