"""`kbqa ask`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from kbqa.api import KBQA, ask_among_others, load_fallbacks
from kbqa.cli.common import (
    JsonOption,
    MinConfidenceOption,
    ModelOption,
    TerminalProgress,
    TimeLimitOption,
    open_qa,
    print_json,
    say,
    with_kb,
)
from kbqa.cli.commonsense import CommonsenseModelOption, CommonsenseOption
from kbqa.cli.evaluate import RayOption
from kbqa.cli.links import LinksOption
from kbqa.cli.showing import show_csv, show_sparql, show_sql, show_words
from kbqa.deadline import DEFAULT_SECONDS
from kbqa.errors import KBQAError
from kbqa.linking.question import check_question
from kbqa.result import Result
from kbqa.sources import ReadOptions
from kbqa.sources.files import open_text
from kbqa.store.source import KBSource


@with_kb
def ask(
    source: KBSource,
    question: Annotated[str | None, typer.Argument(help="Without one, a prompt opens.")] = None,
    file: Annotated[Path | None, typer.Option(help="A file with one question a line.")] = None,
    model: ModelOption = None,
    links: LinksOption = None,
    commonsense: CommonsenseOption = False,
    commonsense_model: CommonsenseModelOption = None,
    min_confidence: MinConfidenceOption = None,
    time_limit: TimeLimitOption = DEFAULT_SECONDS,
    reading: Annotated[int | None, typer.Option(help="Answer with this other reading.")] = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
    as_sql: Annotated[bool, typer.Option("--sql", help="Print the query that ran.")] = False,
    as_sparql: Annotated[
        bool, typer.Option("--sparql", help="Print the query in SPARQL, for RDF.")
    ] = False,
) -> None:
    """Answer a question. Declining is a normal result."""
    if file is not None and question is not None:
        raise KBQAError("There is both a question and --file. Give one of them.")
    forms = {_show_json: as_json, show_csv: as_csv, show_sql: as_sql, show_sparql: as_sparql}
    if sum(forms.values()) > 1:
        raise KBQAError("Give only one of --json, --csv, --sql and --sparql. The JSON holds all.")
    show = next((form for form, is_wanted in forms.items() if is_wanted), show_words)
    if question is not None:
        check_question(question)
    if ray is not None and (links or commonsense or commonsense_model):
        raise KBQAError(
            "Ray's workers do not guess. Leave out --ray, or --links and --commonsense."
        )
    progress = TerminalProgress()
    fallbacks = load_fallbacks(links, commonsense_model or commonsense, progress)
    qa = open_qa(source, model, min_confidence, fallbacks, time_limit)
    if question is not None:
        show(qa.ask(question, reading=reading))
    elif file is None:
        _prompt(qa, show)
    else:
        from kbqa.evaluation.spreading import spread

        with open_text(file, ReadOptions()) as text:
            lines = [line.rstrip("\n") for line in text]
        results = spread(_ask_line, qa, lines, ray)
        for result in (
            progress.track(results, "Answering", len(lines)) if not sys.stdout.isatty() else results
        ):
            if show is show_words:
                say(f"> {result.question}")
            show(result)


def _show_json(result: Result) -> None:
    print_json(result.to_dict())


def _ask_line(qa: KBQA, line: str) -> Result:
    """An empty or over-long line gets a result too, so that results stay beside their lines."""
    try:
        check_question(line)
    except KBQAError as error:
        return Result(line, "no_entity", reason="no_name", message=str(error))
    return ask_among_others(qa, line)


def _prompt(qa: KBQA, show: Callable[[Result], None]) -> None:
    interactive = sys.stdin.isatty()
    if interactive:
        say(f"Ask about {qa.name}. To leave, type quit.", error=True)
    while True:
        if interactive:
            typer.echo("? ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() in ("quit", "exit"):
            return
        if line.strip():
            show(_ask_line(qa, line.strip()))
