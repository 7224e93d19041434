"""`kbqa train-chooser`."""

from pathlib import Path
from typing import Annotated

import typer

from kbqa.api import load_matcher
from kbqa.cli.common import JsonOption, ResumeOption, TerminalProgress, print_json, say, with_kb
from kbqa.errors import KBQAError
from kbqa.evaluation.question_files import file_format
from kbqa.store.source import KBSource
from kbqa.training.requirements import require_train_extra

_Split = Annotated[Path | None, typer.Option(help="Default: the fetched SimpleQuestions split.")]


@with_kb
def train_chooser(
    source: KBSource,
    model: Annotated[Path, typer.Option(help="The model folder to add the chooser to.")],
    train: _Split = None,
    valid: _Split = None,
    leave_out: Annotated[
        list[Path] | None,
        typer.Option(help="Test questions, whose subjects' relations must not be counted."),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1)] = 12,
    resume: ResumeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model's second stage for Freebase, on FB2M unless --kb is given."""
    require_train_extra("keras", "onnx")
    from kbqa.fetching import fetched_file

    matcher, left_out = load_matcher(model), leave_out or []
    train, valid = train or fetched_file("train"), valid or fetched_file("valid")
    for path in (train, valid, *left_out):
        if file_format(path) != "simplequestions":
            raise KBQAError(
                f"{path.name} is not a SimpleQuestions file. A chooser needs each question's "
                "subject and relation."
            )
    progress = TerminalProgress()
    index = (KBSource.of("fb2m") if source.bundled else source).open(progress)

    from kbqa.mhmn.chooser import run

    record = run.train_chooser(matcher, index, train, valid, left_out, epochs, resume, progress)
    if as_json:
        print_json(record, indent=2)
    else:
        accuracy = record["accuracy"]
        say(
            f"Added a chooser to {model}. Accuracy on the validation subjects with several "
            f"relations: {accuracy['named']:.4f}, from {accuracy['mhmn']:.4f}."
        )
