"""Text that an engine or a file format can take."""


def encodable(text: str) -> str:
    """Without half of a surrogate pair, which is no UTF-8."""
    return text.encode(errors="replace").decode()


def quoted(name: str) -> str:
    """As a name in standard SQL."""
    return '"' + name.replace('"', '""') + '"'
