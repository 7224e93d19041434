"""Options and output that the commands share."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer.models import ArgumentInfo

from kbqa.answering.fallbacks import Fallbacks
from kbqa.api import KBQA, load_matcher, open_source
from kbqa.deadline import checked_limit
from kbqa.mhmn.network.settings import parse_assignment
from kbqa.progress import Item, Progress
from kbqa.sources import ReadOptions, load_options
from kbqa.store.source import KBSource

Command = Callable[..., None]
ModelOption = Annotated[
    Path | None, typer.Option(help="A model folder. Default: the bundled model.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
MinConfidenceOption = Annotated[
    float | None, typer.Option(help="Decline below this confidence, from 0 to 1. Default: 0.7.")
]
TimeLimitOption = Annotated[
    float, typer.Option(help="Stop a question after this many seconds. 0 is no limit.")
]
ChangesOption = Annotated[list[str] | None, typer.Option("--set", help="NAME=VALUE of the preset.")]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint.")]
EncodingOption = Annotated[str | None, typer.Option(help="Such as cp1252. Default: UTF-8.")]
_KB = Annotated[
    list[str] | None,  # a Path would fold a URL's slashes
    typer.Option(
        "--kb",
        help="Files, a folder of them, an index, fb2m, or the URL of a database or a SPARQL "
        "endpoint. Default: the world KB.",
    ),
]
_TEXTS = list[str] | None
# For each field of ReadOptions: its type, flag and help.
_READING: dict[str, tuple[Any, str, str]] = {
    "names": (_TEXTS, "--names", "A Freebase name file."),
    "encoding": (str | None, "--encoding", "Of text files, such as cp1251. Default: detected."),
    "format": (
        str | None,
        "--format",
        "Such as csv, triples or turtle, where it is guessed wrong.",
    ),
    "delimiter": (str | None, "--delimiter", "Between cells."),
    "header_row": (int | None, "--header-row", "Counted from 1; 0 for no header."),
    "name_columns": (_TEXTS, "--name-column", "Names a row. Several are joined."),
    "alias_columns": (_TEXTS, "--alias-column", "Holds other names or codes of a row."),
    "list_columns": (_TEXTS, "--list-column", "Holds several values in a cell."),
    "plain_columns": (_TEXTS, "--plain-column", "Is never split into a list."),
    "exclude_columns": (_TEXTS, "--exclude-column", "Is left out."),
    "sheets": (_TEXTS, "--sheet", "Read only this sheet."),
    "schemas": (_TEXTS, "--schema", "Read only this schema of a database server."),
    "only_tables": (_TEXTS, "--table", "Read only this table or view of a database server."),
    "joins": (_TEXTS, "--join", "COLUMN=TABLE or COLUMN=TABLE.COLUMN."),
    "guess_joins": (bool | None, "--guess-joins/--no-guess-joins", "Join where values name rows."),
    "row_type": (str | None, "--row-type", "What one row is, such as employee."),
    "date_order": (str | None, "--date-order", "dmy or mdy, for dates such as 03/04/2020."),
    "decimal_comma": (bool | None, "--decimal-comma/--decimal-point", "How to read 1,250."),
    "combine": (bool | None, "--combine/--no-combine", "Files with the same columns as one table."),
    "settings": (Path | None, "--settings", "A TOML file of these options."),
}


def _replacing_parameter(
    command: Command, name: str, added: dict[str, Any], make: Callable[..., Any]
) -> Command:
    """The command, with options in place of one parameter, whose value `make` builds from them."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        own = {key: arguments.pop(key) for key in added}
        command(**arguments, **{name: make(**own)})

    keyword = inspect.Parameter.KEYWORD_ONLY
    kept = [
        p.replace(kind=keyword)
        for p in inspect.signature(command).parameters.values()
        if p.name != name
    ]
    kept += [
        inspect.Parameter(key, keyword, default=None, annotation=hint)
        for key, hint in added.items()
    ]
    wrapper.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in kept}
    return wrapper


def _reading_hints() -> dict[str, Any]:
    return {
        name: Annotated[kind, typer.Option(flag, help=text, rich_help_panel="Reading files")]
        for name, (kind, flag, text) in _READING.items()
    }


def _read_options(settings: Path | None, **given: Any) -> ReadOptions:
    flags = ReadOptions(**{name: value for name, value in given.items() if value is not None})
    return load_options(settings).overridden_by(flags) if settings else flags


def with_reading_options(command: Command) -> Command:
    """Fills the command's `options: ReadOptions`."""
    return _replacing_parameter(command, "options", _reading_hints(), _read_options)


def with_kb(command: Command) -> Command:
    """Fills the command's `source: KBSource`, from --kb and the reading options."""
    return _with_more_files(
        _replacing_parameter(
            command,
            "source",
            {"kb": _KB, **_reading_hints()},
            lambda kb, **given: KBSource.of(kb, _read_options(**given)),
        )
    )


def _with_more_files(command: Command) -> Command:
    """A shell turns `--kb *.csv` into `--kb a.csv b.csv`, so files may come as arguments.

    A command whose own argument is a file could not tell them from it, and is left as it is.
    """
    parameters = inspect.signature(command).parameters
    positional = {
        name
        for name, parameter in parameters.items()
        if any(isinstance(hint, ArgumentInfo) for hint in get_args(parameter.annotation))
    }
    if positional - {"question"}:
        return command

    @functools.wraps(command)
    def wrapper(more: list[str] | None, **arguments: Any) -> None:
        given = [text for text in (arguments.get("question"), *(more or ())) if text is not None]
        # Unlike Path.is_file, this takes a question that is too long for a file's name.
        files = [text for text in given if os.path.isfile(text)] if arguments["kb"] else []  # noqa: PTH113
        texts = [text for text in given if text not in files]
        if len(texts) > len(positional):
            advice = "Put the question in quotes." if positional else "Name files after --kb."
            raise typer.BadParameter(f"{texts[-1]!r} is an extra argument. {advice}")
        if files:
            arguments["kb"] = [*arguments["kb"], *files]
        command(**arguments | dict.fromkeys(positional, texts[0] if texts else None))

    hint = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="FILES")]
    more = inspect.Parameter("more", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
    wrapper.__signature__ = inspect.Signature([*parameters.values(), more])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {**command.__annotations__, "more": hint}
    return wrapper


def open_qa(
    source: KBSource,
    model: Path | None,
    min_confidence: float | None = None,
    fallbacks: Fallbacks | None = None,
    time_limit: float | None = None,
) -> KBQA:
    progress, seconds = TerminalProgress(), checked_limit(time_limit)
    qa = open_source(source, load_matcher(model), min_confidence, None, progress, fallbacks)
    qa.time_limit = seconds
    return qa


def changed_settings(changes: list[str] | None, **flags: Any) -> dict[str, Any]:
    """From `--set`, and from the flags that were given."""
    given = {name: value for name, value in flags.items() if value is not None}
    return dict(map(parse_assignment, changes or ())) | given


def printable(text: str) -> str:
    """A KB's text must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def say(text: str, *, error: bool = False) -> None:
    typer.echo(printable(text), err=error)


def print_json(value: Any, indent: int | None = None) -> None:
    typer.echo(json.dumps(value, indent=indent))


class TerminalProgress(Progress):
    def track(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
        if not sys.stderr.isatty():  # a log gets a line for each fifth, not a bar
            for done, item in enumerate(items):
                if total >= 200 and done % -(-total // 5) == 0:
                    self.note(f"{description}: {done:,} of {total:,}")
                yield item
            return
        from rich.console import Console
        from rich.progress import track

        yield from track(items, description, total, console=Console(stderr=True), transient=True)

    def note(self, message: str) -> None:
        say(message, error=True)
