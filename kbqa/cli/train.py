"""`kbqa train`."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from kbqa.cli.common import (
    ChangesOption,
    JsonOption,
    ResumeOption,
    TerminalProgress,
    changed_settings,
    print_json,
    say,
    with_kb,
)
from kbqa.evaluation.question_files import file_format
from kbqa.folders import resource
from kbqa.mhmn.model_folder import MODEL_FORMAT
from kbqa.mhmn.network.settings import load_settings
from kbqa.store.source import KBSource
from kbqa.training.requirements import require_train_extra

PublishedPoolsOption = Annotated[
    bool, typer.Option(help="With the fetched SimpleQuestions, use its pools too, if fetched.")
]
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
    parser: Annotated[bool, typer.Option(help="Tune the parser too, on .jsonl files.")] = True,
    published_pools: PublishedPoolsOption = True,
    epochs: int | None = None,
    seed: int | None = None,
    changes: ChangesOption = None,
    resume: ResumeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model. A killed run keeps its checkpoint, and leaves an earlier model whole."""
    require_train_extra("keras", "keras_hub", "gensim", "onnx")
    from kbqa.fetching import fetched_file
    from kbqa.fetching.store import is_fetched

    overrides = changed_settings(changes, encoder=encoder, epochs=epochs, seed=seed)
    settings = load_settings(preset, overrides)
    if not train:
        # The pools give the published negatives. Only the questions can teach the tagger.
        with_pools = published_pools and relations is None and is_fetched("pools")
        train = [fetched_file("train"), *([fetched_file("train-pools")] if with_pools else [])]
        valid = valid or [fetched_file("valid-pools" if with_pools else "valid")]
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

    from kbqa.mhmn.training import run
    from kbqa.mhmn.training.data import TrainingFiles
    from kbqa.tuning.run import train_with_parser

    progress = TerminalProgress()
    files = TrainingFiles(train, valid or (), relations, vectors, start)
    open_index = functools.cache(lambda: source.open(progress))
    train_mhmn = functools.partial(run.train, settings, files, open_index, out, resume, progress)
    if start is not None and parser:
        record = train_with_parser(train_mhmn, train, open_index, start, out, progress)
    else:
        record = train_mhmn()
    if as_json:
        print_json(record, indent=2)
    elif "history" not in record:
        say(f"Wrote {out}. Use it with --model.")
    else:
        accuracy = record["history"][record["best_epoch"] - 1]["accuracy"]
        say(f"Wrote {out}. Validation accuracy: {accuracy:.4f}. Use it with --model.")
