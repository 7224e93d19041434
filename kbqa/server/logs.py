"""The log of `kbqa serve`, on standard error."""

import logging
import re

_PASSWORD = re.compile(r"(://[^\s/:]*:)\S+(?=@)|(\bpassword=)[^\s&]+", re.IGNORECASE)


class _WithoutPasswords(logging.Formatter):
    """A driver's own error, which a traceback quotes, may hold the address of its database."""

    def format(self, record: logging.LogRecord) -> str:
        return _PASSWORD.sub(r"\1\2***", super().format(record))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutPasswords("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("kbqa.server").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue is normal under load
