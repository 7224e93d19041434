"""`kbqa train`."""

import functools
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from kbqa.cli.common import JsonOption, TerminalProgress, print_json, say, with_kb
from kbqa.errors import KBQAError
from kbqa.evaluation.question_files import file_format
from kbqa.folders import resource
from kbqa.kb.source import KBSource
from kbqa.matching.model_folder import MODEL_FORMAT
from kbqa.network.settings import load_settings, parse_assignment

_NEEDED = ("keras", "keras_hub", "gensim", "onnx", "safetensors")
_Files = list[Path] | None


@with_kb
def train(
    source: KBSource,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    preset: Annotated[str, typer.Option(help="paper, transfer, tune, or a TOML file.")] = "tune",
    train: Annotated[
        _Files, typer.Option(help="Questions or pools. Default: SimpleQuestions.")
    ] = None,
    valid: Annotated[
        _Files, typer.Option(help="Default: a tenth of the training questions.")
    ] = None,
    relations: Annotated[Path | None, typer.Option(help="The relation list of pools.")] = None,
    vectors: Annotated[Path | None, typer.Option(help="GloVe or word2vec text.")] = None,
    init: Annotated[
        str | None, typer.Option(help="A model to go on from, bundled, or none.")
    ] = None,
    encoder: Annotated[str | None, typer.Option(help="A BERT model's hub name or folder.")] = None,
    epochs: int | None = None,
    seed: int | None = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=VALUE of the preset.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the last checkpoint.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model. A killed run keeps its checkpoint, and leaves an earlier model whole."""
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        raise KBQAError(
            f"Training needs {missing[0]}, which is not installed. "
            'In the project\'s folder, run: pip install ".[train]"'
        )
    from kbqa.fetching import fetched_file

    given = {"encoder": encoder, "epochs": epochs, "seed": seed}
    overrides = dict(map(parse_assignment, assignments or ()))
    settings = load_settings(preset, overrides | {k: v for k, v in given.items() if v is not None})
    if not train:
        train, valid = [fetched_file("train")], valid or [fetched_file("valid")]
    formats = [file_format(path) for path in (*train, *(valid or ()))]
    if source.bundled and "simplequestions" in formats:
        source = KBSource.of("fb2m")
    # A user's few questions adjust the bundled model; they could not teach a new one English.
    only_answers = {"jsonl", "metaqa"}.issuperset(formats) and settings.pretrained and not encoder
    init = init or ("bundled" if preset == "tune" or only_answers else "none")
    start = {"none": None, "bundled": resource("model")}.get(init, Path(init))
    if not settings.pretrained and start is None:
        vectors = vectors or fetched_file("glove")
    MODEL_FORMAT.check_replaceable(out)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    from kbqa.training import run
    from kbqa.training.data import TrainingFiles

    progress = TerminalProgress()
    files = TrainingFiles(train, valid or (), relations, vectors, start)
    open_index = functools.cache(lambda: source.open(progress))
    record = run.train(settings, files, open_index, out, resume, progress)
    if as_json:
        print_json(record, indent=2)
    else:
        accuracy = record["history"][record["best_epoch"] - 1]["accuracy"]
        say(f"Wrote {out}. Validation accuracy: {accuracy:.4f}. Use it with --model.")
