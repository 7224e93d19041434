"""`kbqa info`."""

from typing import Any

from kbqa.cli.common import JsonOption, TerminalProgress, open_qa, print_json, say, with_kb
from kbqa.store.source import KBSource


@with_kb
def info(source: KBSource, as_json: JsonOption = False) -> None:
    """Describe a KB, and how each of its files was read."""
    if source.address:
        show_summary(open_qa(source, None).info(), as_json)
    else:
        show_summary({"name": source.name, **source.open(TerminalProgress()).summary()}, as_json)


def show_summary(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary, indent=2)
        return
    counts = ", ".join(f"{summary[name]:,} {name}" for name in ("entities", "relations", "facts"))
    say(f"{summary['name']}: {counts}")
    for report in summary["sources"]:
        say(f"\n{report['file']}, read as {report['format']}")
        for name, detail in report["details"].items():
            if detail or detail == 0:  # False too
                say(f"  {name.replace('_', ' ')}: {_in_words(detail)}")
        for notice in report["notices"]:
            say(f"  Note: {notice}")
    for problem in summary["problems"]:
        say(f"\nNote: {problem}")


def _in_words(detail: Any) -> str:
    if isinstance(detail, dict):
        return ", ".join(f"{key} = {_in_words(value)}" for key, value in detail.items())
    if isinstance(detail, list):
        return "; ".join(map(_in_words, detail))
    return repr(detail) if isinstance(detail, str) and not detail.strip() else str(detail)
