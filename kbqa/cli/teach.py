"""`kbqa teach`."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kbqa.answering.browsing import missing_for
from kbqa.api import corrections_of, pipeline_of
from kbqa.cli.common import (
    JsonOption,
    ModelOption,
    TimeLimitOption,
    open_qa,
    print_json,
    say,
    with_kb,
)
from kbqa.corrections.storing import Correction
from kbqa.deadline import DEFAULT_SECONDS
from kbqa.errors import KBQAError
from kbqa.store.source import KBSource


@with_kb
def teach(
    source: KBSource,
    question: Annotated[str | None, typer.Argument()] = None,
    answer: Annotated[list[str] | None, typer.Option(help="A right answer's label.")] = None,
    reading: Annotated[int | None, typer.Option(help="Or the right reading's number.")] = None,
    show_all: Annotated[bool, typer.Option("--list", help="List the KB's corrections.")] = False,
    remove: Annotated[int | None, typer.Option(help="Remove the one with this number.")] = None,
    model: ModelOption = None,
    time_limit: TimeLimitOption = DEFAULT_SECONDS,
    as_json: JsonOption = False,
) -> None:
    """Record a correction: from then on that wording is read that way, whatever it names."""
    if (question is not None) + show_all + (remove is not None) != 1:
        raise KBQAError("Give a question with --answer, or --list, or --remove.")
    stored = corrections_of(source)
    if question is not None:
        qa = open_qa(source, model, time_limit=time_limit)
        shown = {"Learnt": qa.teach(question, answer or None, reading=reading)}
    elif remove is not None:
        shown = {"Removed": stored.remove(remove)}
    else:
        shown = {str(n): entry for n, entry in enumerate(stored.listed(), 1)}
        say(f"Corrections in {stored.path}: {len(shown)}", error=True)
        if shown:
            _name_the_lapsed(shown, source, model)
    if as_json:
        entries = [asdict(correction) for correction in shown.values()]
        print_json(entries if show_all else entries[0])
        return
    for lead, correction in shown.items():
        say(f'{lead}: "{correction.pattern}" follows {_path_words(correction)}')


def _name_the_lapsed(shown: dict[str, Correction], source: KBSource, model: Path | None) -> None:
    with suppress(KBQAError):  # corrections can be listed while their KB cannot be read
        pipeline = pipeline_of(open_qa(source, model))
        for number, correction in shown.items():
            if missing := missing_for(correction, pipeline):
                say(f'{number} no longer applies: the data has no "{missing}" now.', error=True)


def _path_words(correction: Correction) -> str:
    steps = [
        f"{step['relation']}{' backwards' * bool(step['inverse'])}" for step in correction.path
    ]
    words = ", then ".join([f"every {correction.whole_type}"] * bool(correction.whole_type) + steps)
    return words if correction.operation == "list" else f"{words} ({correction.operation})"
