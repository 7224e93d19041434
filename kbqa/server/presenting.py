"""What the templates need beyond a view's values. It is all plain text, for Jinja to escape."""

from typing import Any

from flask import Flask, g

from kbqa.answering.browsing import describe
from kbqa.linking.question import MAX_CHARACTERS
from kbqa.result import MAX_FACTS, Result
from kbqa.server.access import settings
from kbqa.server.addresses import entity_address
from kbqa.server.live import is_upload, live_kb, reload_error, served
from kbqa.server.settings import MAX_UPLOAD_BYTES

_HEAT_LEVELS = 8  # as many as the style sheet has; the content security policy bars inline styles


def add_template_helpers(app: Flask) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.context_processor(_page_context)
    for helper in (marked_question, with_name, heat_rows, is_entity, hint_of, entity_address):
        app.add_template_global(helper)
    app.add_template_filter(in_words)
    app.add_template_filter(percent)
    app.add_template_filter("{:,}".format, "thousands")


def _page_context() -> dict[str, Any]:
    """A visitor who was not let in learns nothing of the KB, not even its name."""
    if not g.get("admitted"):
        return {"kb": None}
    return {
        "kb": served(),
        "reload_error": reload_error(),
        "news": [] if is_upload() else live_kb().news(),
        "is_bundled": live_kb().source.bundled and not is_upload(),
        "upload": g.get("upload"),
        "is_upload_gone": g.get("is_upload_gone"),
        "may_upload": settings().allow_uploads,
        "max_upload_bytes": MAX_UPLOAD_BYTES,
        "max_facts": MAX_FACTS,
        "has_commonsense": live_kb().fallbacks.commonsense is not None,
        "may_guess": bool(live_kb().fallbacks.guessers) and not is_upload(),
        "may_teach": settings().allow_teaching,
        "has_token": settings().token is not None,
        "max_characters": MAX_CHARACTERS,
    }


def marked_question(result: Result) -> list[tuple[str, str]]:
    """The question in pieces, each with its role: "subject", "constraint" or none."""
    spans = [(constraint.subject.span, "constraint") for constraint in result.constraints]
    if result.subject and result.status != "no_entity":
        spans.append((result.subject.span, "subject"))
    pieces, done = [], 0
    for (start, end), role in sorted(spans):
        if done <= start < end:
            pieces += [(result.question[done:start], ""), (result.question[start:end], role)]
            done = end
    return [*pieces, (result.question[done:], "")]


def with_name(result: Result, name: str) -> str:
    """The question, with `name` in place of the unknown words that the decline's message quotes."""
    unknown = result.message.partition('"')[2].rpartition('"')[0]
    return result.question.replace(unknown, name, 1) if unknown else name


def heat_rows(affinity: list[list[float]]) -> list[list[tuple[float, int]]]:
    """Each value with its shade, from the least of the map to the greatest."""
    least = min(map(min, affinity))
    spread = max(map(max, affinity)) - least or 1.0
    return [
        [(value, round((value - least) / spread * (_HEAT_LEVELS - 1))) for value in row]
        for row in affinity
    ]


def is_entity(key: str) -> bool:
    index = served().index
    node = index.find(key)
    return node is not None and not index.is_value[node]


def hint_of(key: str) -> str:
    index = served().index
    node = index.find(key)
    return "" if node is None else describe(index, node)["hint"]


def percent(share: float) -> str:
    """Rounding must not claim certainty."""
    return "<1%" if share < 0.005 else f"{min(share, 0.99):.0%}"


def in_words(detail: Any) -> str:
    if isinstance(detail, dict):
        return ", ".join(f"{key}: {in_words(value)}" for key, value in detail.items())
    if isinstance(detail, list):
        nested = any(isinstance(item, dict | list) for item in detail)
        return ("; " if nested else ", ").join(map(in_words, detail))
    return repr(detail) if isinstance(detail, str) and not detail.strip() else str(detail)
