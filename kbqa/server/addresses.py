"""Links that keep their meaning: to a row by its name or key, and to a reading by its query."""

import base64
import json
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flask import abort, url_for

from kbqa.answering.bookmarks import Bookmark, Bookmarks
from kbqa.answering.given import tables_of
from kbqa.errors import KBQAError
from kbqa.query.bounds import check_query
from kbqa.query.json_form import query_from_json, to_json
from kbqa.query.tree import Node, Query, Things
from kbqa.query.variants import rebuilt
from kbqa.server.live import served
from kbqa.server.settings import MAX_BODY_BYTES

DAMAGED = "This link is damaged or incomplete. Ask the question again."
_MOST_SEARCHES = 50  # for rows that have moved, each of which may take a look at a whole table


def bookmarks() -> Bookmarks | None:
    tables = tables_of(served().pipeline)
    return Bookmarks(served().index, tables.catalog) if tables else None


def _bookmark(key: str) -> Bookmark | None:
    node, known = served().index.find(key), bookmarks()
    return known.of(node) if known and node is not None else None


def entity_address(key: str, **more: Any) -> str:
    mark = _bookmark(key)
    named = {field: text for field, text in mark._asdict().items() if text} if mark else {"id": key}
    return url_for("pages.entity", **named, **more)


def reading_address(question: str, query: Query, endpoint: str = "pages.home") -> str:
    return url_for(endpoint, q=question or None, tree=packed(query))


def packed(query: Query) -> str:
    """The query's JSON, with a bookmark for each row that it names."""
    keys = (key for node in _things(query) for key in node.ids)
    rows = {key: mark for key in keys if (mark := _bookmark(key))}
    text = json.dumps([to_json(query), rows], separators=(",", ":"))
    return base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


def unpacked(text: str) -> Query:
    try:
        data = zlib.decompressobj().decompress(
            base64.urlsafe_b64decode(f"{text}=="), MAX_BODY_BYTES
        )
        form, rows = json.loads(data)
        json.dumps([form, rows], ensure_ascii=False).encode()  # no page can show a lone surrogate
        query = query_from_json(form)
        marks = {key: Bookmark(*map(str, mark)) for key, mark in rows.items()}
    except (ValueError, TypeError, AttributeError, RecursionError, zlib.error, KBQAError):
        abort(400, DAMAGED)
    if tables := tables_of(served().pipeline):
        try:
            check_query(query, tables.catalog)
        except KBQAError as error:
            abort(404, f"This link's reading does not fit the data as it is now. {error}")
    used = {key: marks[key] for node in _things(query) for key in node.ids if key in marks}
    now = _found_again(used)
    return with_things(query, lambda old: replace(old, ids=tuple(now.get(k, k) for k in old.ids)))


def _found_again(marks: dict[str, Bookmark]) -> dict[str, str]:
    known, index, now, searches = bookmarks(), served().index, {}, 0
    for key, mark in marks.items():
        if _bookmark(key) == mark:
            continue
        searches += 1
        nodes = known.find(mark) if known and searches <= _MOST_SEARCHES else []
        if len(nodes) != 1:
            abort(404, f"{gone(mark, len(nodes))} Ask the question again.")
        now[key] = index.key(nodes[0])
    return now


def gone(mark: Bookmark, found: int) -> str:
    if found:
        return f"More than one row is now called {mark.name}, and this link does not say which."
    return f"The row that this link names, {mark.name}, is gone or has changed."


def with_things(node: Any, change: Callable[[Things], Things]) -> Any:
    """With `change` applied to each of its `Things`."""
    if isinstance(node, Things):
        return change(node)
    return rebuilt(node, lambda child: with_things(child, change))


def _things(node: Node) -> list[Things]:
    if isinstance(node, Things):
        return [node]
    return [things for child in node.children for things in _things(child)]
