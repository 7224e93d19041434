"""One request of the SPARQL protocol. Only its query operation is used, which cannot write."""

import base64
import logging
import os
import time
import weakref
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import httpx2

from kbqa.deadline import check_time, seconds_left
from kbqa.errors import KBQAError, SourceError
from kbqa.sources.address import Address
from kbqa.sources.endpoints.replies import rows_in
from kbqa.sources.endpoints.terms import Row, with_prefixes

SCHEMES = ("sparql+http", "sparql+https")
PASSWORD_VARIABLE = "KBQA_ENDPOINT_PASSWORD"
LONGEST_URL = 2000
LONGEST_REQUEST_SECONDS = 120.0
LONGEST_PAUSE_SECONDS = 30.0
MOST_BYTES = 200_000_000
_CONNECT_SECONDS = 10.0
_TRIES = 3
_MOST_REDIRECTS = 5
_ACCEPTED = "application/sparql-results+json, application/sparql-results+xml;q=0.5"

# The library logs each URL, whose query may hold a key.
_is_sending: ContextVar[bool] = ContextVar("is_sending", default=False)
logging.getLogger("httpx2").addFilter(lambda record: not _is_sending.get())


class TooMuchError(SourceError):
    """The endpoint is there, but this query is more than it will do."""


class _Reply(NamedTuple):
    status: int
    headers: httpx2.Headers
    body: bytes


class Connection:
    """Threads may share one. Its failures are SourceErrors, which hold no secret."""

    def __init__(self, address: Address) -> None:
        self.address, self._password = address, address.password
        if address.user and not address.password:
            self._password = os.environ.get(PASSWORD_VARIABLE, "")
        self._url = _url_of(address)
        self._uses_digest = False
        self._clients: dict[int, httpx2.Client] = {}

    @property
    def _http(self) -> httpx2.Client:
        """One for each process, since a WSGI server's forks must not share a socket."""
        if (process := os.getpid()) not in self._clients:
            headers = {"User-Agent": f"kbqa/{version('kbqa')}", "Accept": _ACCEPTED}
            try:
                self._clients[process] = client = httpx2.Client(headers=headers)
            except (ValueError, ImportError, OSError, httpx2.InvalidURL):
                raise self._error(
                    "cannot be reached with the proxy or the certificates that the environment "
                    "names. Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
                ) from None
            weakref.finalize(self, client.close)
        return self._clients[process]

    def select(self, query: str, seconds: float) -> list[Row]:
        """The rows of one reply, which the server may have cut short."""
        for tries_left in reversed(range(_TRIES)):
            try:
                reply = self._followed(with_prefixes(query), seconds)
            except httpx2.TimeoutException as error:
                check_time()
                if isinstance(error, httpx2.ConnectTimeout):
                    raise self._error("cannot be reached. Check the address.") from None
                raise self._error(f"gave no answer in {seconds:g} seconds.", TooMuchError) from None
            except (httpx2.ConnectError, httpx2.ProxyError, httpx2.UnsupportedProtocol) as error:
                cause = self._safe(str(error))
                raise self._error(f"cannot be reached: {cause}. Check the address.") from None
            except httpx2.RequestError:
                if tries_left:  # a server may close a connection that was kept open
                    continue
                raise self._error("dropped the connection. Ask again.") from None
            if reply.status not in (429, 503):
                break
            self._pause(reply, bool(tries_left))
        return self._rows(reply)

    def _followed(self, query: str, seconds: float) -> _Reply:
        """The library would turn a redirected POST into a GET without the query."""
        url = self._url
        for _ in range(_MOST_REDIRECTS + 1):
            reply = self._sent(url, query, seconds)
            challenge = reply.headers.get("WWW-Authenticate", "").lower()
            if reply.status == 401 and challenge.startswith("digest") and not self._uses_digest:
                self._uses_digest = True
                reply = self._sent(url, query, seconds)
            if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                return reply
            url = self._redirected(url, reply.headers["Location"])
        raise self._error("redirects without end. Check the address.")

    def _redirected(self, url: httpx2.URL, location: str) -> httpx2.URL:
        try:
            target = url.join(location).copy_with(userinfo=b"")
        except httpx2.InvalidURL:
            raise self._error("redirects to an address that cannot be read.") from None
        given = [pair for pair in target.params.multi_items() if pair[0] not in ("query", "update")]
        # A redirect that drops `default-graph-uri` must not change which graph answers.
        own = dict.fromkeys([*given, *parse_qsl(self.address.query)])
        secret = {*parse_qsl(self.address.query)} - {*self.address.settings}
        kept = [pair for pair in own if self._is_trusted(target) or pair not in secret]
        return target.copy_with(query=urlencode(kept).encode() or None)

    def _is_trusted(self, url: httpx2.URL) -> bool:
        """With the credentials: the same server, or its https twin."""
        own = self._url
        return (url.host, url.port) == (own.host, own.port) and url.scheme in (own.scheme, "https")

    def _sent(self, url: httpx2.URL, query: str, seconds: float) -> _Reply:
        seconds = min(seconds, seconds_left() or seconds)
        end = time.monotonic() + seconds
        form = urlencode({"query": query})
        is_short = len(str(url)) + len(form) < LONGEST_URL
        scheme = httpx2.DigestAuth if self._uses_digest else httpx2.BasicAuth
        has_login = bool(self.address.user or self._password) and self._is_trusted(url)
        token = _is_sending.set(True)
        try:
            with self._http.stream(
                "GET" if is_short else "POST",
                url.copy_add_param("query", query) if is_short else url,
                data=None if is_short else {"query": query},
                # A proxy's copy would hide a fact that was added a moment ago.
                headers={"Cache-Control": "no-cache"},
                auth=scheme(self.address.user, self._password) if has_login else None,
                timeout=httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
            ) as response:
                return _Reply(response.status_code, response.headers, self._body(response, end))
        finally:
            _is_sending.reset(token)

    def _body(self, response: httpx2.Response, end: float) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            check_time()
            if time.monotonic() > end:
                raise httpx2.ReadTimeout("The reply came too slowly.")
            if len(body) > MOST_BYTES:
                raise self._error(f"sent more than {MOST_BYTES // 10**6} MB.", TooMuchError)
        return bytes(body)

    def _pause(self, reply: _Reply, may_try_again: bool) -> None:
        asked = _retry_after(reply.headers.get("Retry-After", ""))
        seconds = 1.0 if asked is None else asked
        longest = min(LONGEST_PAUSE_SECONDS, seconds_left() or LONGEST_PAUSE_SECONDS)
        if not may_try_again or seconds >= longest:
            when = f"in {asked:.0f} seconds" if asked and asked > 1 else "later"
            raise self._error(f"is busy (HTTP {reply.status}). Ask again {when}.")
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
            check_time()

    def _rows(self, reply: _Reply) -> list[Row]:
        if reply.status in (401, 403):
            raise self._error(
                f"refused the login (HTTP {reply.status}). Check the user in the address, and the "
                f"password there or in {PASSWORD_VARIABLE}."
            )
        if reply.status in (404, 405, 406, 410):
            raise self._error(f"answers no queries (HTTP {reply.status}). Check the path.")
        # Virtuoso gives what it has found so far when its time is up, and says so only here.
        if reply.status == 206 or reply.headers.get("X-SQL-State", "00000") != "00000":
            raise self._error("gave up and sent part of a result. Narrow it down.", TooMuchError)
        if reply.status != 200:
            text = (
                "" if reply.body.lstrip().startswith(b"<") else reply.body.decode(errors="replace")
            )
            said = self._safe(text).strip().partition("\n")[0][:200].rstrip(". ")
            raise self._error(
                f"failed on a query (HTTP {reply.status}){': ' * bool(said)}{said}.", TooMuchError
            )
        try:
            return rows_in(reply.body)
        except ValueError:
            if "sparql-results" in reply.headers.get("Content-Type", ""):
                raise self._error("broke off in the middle of a result.", TooMuchError) from None
            raise self._error("gave no SPARQL result. Check the path.") from None

    def _safe(self, text: str) -> str:
        login = base64.b64encode(f"{self.address.user}:{self._password}".encode()).decode()
        return self.address.without_secrets(text, *[self._password, login] * bool(self._password))

    def _error(self, what: str, kind: type[SourceError] = SourceError) -> SourceError:
        return kind(f"The endpoint {self.address} {what}")


def _url_of(address: Address) -> httpx2.URL:
    remedy = "Write sparql+https://host/path, with the path that answers queries."
    if {"query", "update"} & {name.lower() for name, _ in parse_qsl(address.query, True)}:
        raise KBQAError(f"The address of {address} holds a query or an update. {remedy}")
    try:
        url = httpx2.URL(f"{address.scheme.removeprefix('sparql+')}://{address.place}")
        url = url.copy_with(query=urlencode(parse_qsl(address.query, True)).encode() or None)
    except (httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL()
    if address.scheme not in SCHEMES or not url.host or (url.port or 0) > 65535:
        raise KBQAError(f"The endpoint's address cannot be read. {remedy}")
    return url


def _retry_after(header: str) -> float | None:
    """In seconds. The header may give those, or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except ValueError:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return max((moment - datetime.now(UTC)).total_seconds(), 0.0)
