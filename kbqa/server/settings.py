"""What a server can be told, and the limits that hold for all of them."""

from dataclasses import dataclass

from kbqa.deadline import DEFAULT_SECONDS, checked_limit
from kbqa.errors import KBQAError

MAX_BODY_BYTES = 1_000_000
MAX_BATCH = 100
MAX_COMPLETIONS = 20
MAX_WAIT_SECONDS = 30  # for a turn
DEFAULT_QUEUE, MAX_QUEUE = 64, 400  # requests; each needs a thread and one of the connections
MAX_UPLOAD_BYTES = 50_000_000
MAX_UPLOAD_FILES = 20
MAX_UPLOADS = 8  # browsers with a file open; a further one closes the oldest
MAX_PAGE = 10_000_000
RETRY_SECONDS = 5  # what a 503 tells its client to wait
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
ANY_HOST = "*"


@dataclass(frozen=True)
class Settings:
    token: str | None = None
    allow_teaching: bool = False
    allowed_hosts: tuple[str, ...] = ()  # besides the loopback names
    allow_uploads: bool = False
    time_limit: float = DEFAULT_SECONDS
    queue: int = DEFAULT_QUEUE

    def __post_init__(self) -> None:
        checked_limit(self.time_limit)
        if not 1 <= self.queue <= MAX_QUEUE:
            raise KBQAError(f"The queue is {self.queue}. Give from 1 to {MAX_QUEUE} requests.")
        # An empty token is most likely an unset shell variable, and must not open the server.
        if self.token is not None and not (self.token and all("!" <= c <= "~" for c in self.token)):
            raise KBQAError(
                "The token is empty, or has a character that a header cannot carry. "
                "Use letters, digits and ASCII punctuation."
            )
