"""The one exception that users are meant to see."""


class KBQAError(Exception):
    """A problem that the user can fix. The message gives the value, the cause and the remedy.

    A note holds what only the machine's owner may see, such as a path.
    """
