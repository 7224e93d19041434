"""`kbqa cache`."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from kbqa.cli.common import JsonOption, print_json, say
from kbqa.store.cache import cached_indexes, clear, indexes_folder, size_limit, tidy


class Action(StrEnum):
    LIST = "list"
    CLEAR = "clear"


def cache(
    action: Annotated[Action, typer.Argument(help="What to do.")] = Action.LIST,
    as_json: JsonOption = False,
) -> None:
    """List or clear the cached indexes. Your files, downloads and corrections are left alone."""
    tidy()
    entries = clear() if action is Action.CLEAR else cached_indexes()
    size = sum(entry.size for entry in entries)
    described = [
        {
            "sources": entry.sources,
            "bytes": entry.size,
            "used": datetime.fromtimestamp(entry.used).isoformat(" ", "minutes"),
        }
        for entry in entries
    ]
    count = f"{len(entries):,} {'index' if len(entries) == 1 else 'indexes'}, {_size(size)}"
    if as_json:
        key = "removed" if action is Action.CLEAR else "indexes"
        print_json({"folder": str(indexes_folder()), "bytes": size, key: described}, indent=2)
    elif action is Action.CLEAR:
        say(f"Removed {count}.")
    else:
        say(f"{indexes_folder()}: {count} of at most {_size(size_limit())}")
        for entry, shown in zip(entries, described, strict=True):
            sources = ", ".join(entry.sources) or "unknown files"
            say(f"  {_size(entry.size):>10}  used {shown['used']}  {sources}")


def _size(count: int) -> str:
    return f"{count / 2**30:,.1f} GB" if count >= 2**30 else f"{count / 2**20:,.2f} MB"
