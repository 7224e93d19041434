"""The exceptions that users are meant to see."""


class KBQAError(Exception):
    """A problem that the user can fix. The message gives the value, the cause and the remedy.

    A note holds what only the machine's owner may see, such as a path.
    """


class SourceError(KBQAError):
    """The database or endpoint failed. The message is safe to show, and asking again may work."""


class TimeLimitError(KBQAError):
    """A question took longer than its time limit, and was stopped."""
