"""The URL of a database or an endpoint. Its secrets are kept apart from what may be shown."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote

from kbqa.errors import KBQAError

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+_.-]+://")
# People paste passwords that hold @, / or #, so the last @ ends one. A port is no password.
_PARTS = re.compile(
    r"(?P<scheme>[^:]+)://(?:(?P<user>[^:/?]*)(?::(?!\d+/[^@]*\?)(?P<password>.*))?@)?"
    r"(?P<place>[^?]*)(?:\?(?P<query>.*))?",
    re.DOTALL,
)
_SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|auth", re.IGNORECASE)


def is_address(kb: object) -> bool:
    return isinstance(kb, str) and bool(_SCHEME.match(kb))


@dataclass(frozen=True)
class Address:
    """`str` gives it without the password and the query, either of which may be secret."""

    scheme: str
    user: str
    place: str  # the host, the port and the path
    password: str = field(repr=False)
    query: str = field(repr=False)

    @classmethod
    def of(cls, url: str) -> "Address":
        found = _PARTS.fullmatch(url.strip())
        if found is None:
            raise KBQAError("The address cannot be read. Write scheme://user@host:port/name.")
        scheme, user, password, place, query = found.groups("")
        return cls(scheme.lower(), unquote(user), place, unquote(password), query)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.user}{'@' * bool(self.user)}{self.place}"

    @property
    def settings(self) -> list[tuple[str, str]]:
        """Those of the query that are no secrets."""
        return [pair for pair in parse_qsl(self.query) if not _SECRET_NAME.search(pair[0])]

    def without_secrets(self, text: str, *others: str) -> str:
        """For what a driver or a server said. `others` are secrets from the environment."""
        given = (value for name, value in parse_qsl(self.query) if _SECRET_NAME.search(name))
        for secret in filter(None, (self.password, *given, *others)):
            text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return text
