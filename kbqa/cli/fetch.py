"""`kbqa fetch`."""

from pathlib import Path
from typing import Annotated

import typer

from kbqa import fetching
from kbqa.fetching.catalogue import NAMES


def fetch(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(NAMES)}.")],
    archive: Annotated[
        Path | None,
        typer.Option(help="A published file that you already have, or a folder of them."),
    ] = None,
) -> None:
    """Download and verify a public data set, and print its folder."""
    # Imported here to keep the other commands' start quick.
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), DownloadColumn())
    console = Console(stderr=True)
    bars = Progress(*columns, console=console)
    tasks: dict[str, TaskID] = {}

    def show(step: str, done: int, total: int | None) -> None:
        if step not in tasks:
            bars.start()
            tasks[step] = bars.add_task(step, total=total)
        bars.update(tasks[step], completed=done, total=total)

    try:
        folder = fetching.fetch(name, archive, show)
    finally:
        if tasks:
            bars.stop()
    typer.echo(folder)
