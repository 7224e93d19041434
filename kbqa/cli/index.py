"""`kbqa index`."""

from pathlib import Path
from typing import Annotated

import typer

from kbqa.cli.common import JsonOption, TerminalProgress, with_reading_options
from kbqa.cli.info import show_summary
from kbqa.sources import ReadOptions
from kbqa.store.source import KBSource


@with_reading_options
def index(
    files: Annotated[list[str], typer.Argument(help="The KB's files, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="The index folder to write.")],
    options: ReadOptions,
    as_json: JsonOption = False,
) -> None:
    """Build an index. An earlier one at --out is replaced only when the new one is whole."""
    source = KBSource.of(files, options)
    progress = TerminalProgress()
    progress.note(f"Indexing {source.name}.")
    show_summary({"name": str(out), **source.build(out, progress).summary()}, as_json)
