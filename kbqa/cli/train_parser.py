"""`kbqa train-parser`."""

from pathlib import Path
from typing import Annotated

import typer

from kbqa.answering.opening import bundled_matcher
from kbqa.cli.common import JsonOption, ResumeOption, TerminalProgress, print_json, say
from kbqa.parser.decoding import PARSER_FORMAT
from kbqa.training.requirements import require_train_extra


def train_parser(
    spider: Annotated[Path, typer.Option(help="A folder with train.json and database/.")],
    wikitables: Annotated[Path, typer.Option(help="A folder with train.jsonl and tables/.")],
    out: Annotated[Path, typer.Option(help="The parser folder to write.")],
    start: Annotated[Path | None, typer.Option(help="A parser folder to train further.")] = None,
    epochs: Annotated[int, typer.Option(min=1)] = 10,
    invented_kbs: Annotated[int, typer.Option(min=0, help="Each gives about 60 questions.")] = 1500,
    bfloat16: Annotated[bool, typer.Option(help="Faster on a CPU that has it.")] = False,
    resume: ResumeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train the bundled parser again. To adjust it to your own questions, use `kbqa train`."""
    require_train_extra("keras", "onnx")
    PARSER_FORMAT.check_replaceable(out)
    if start:
        PARSER_FORMAT.read_manifest(start)
    from kbqa.parser.training.corpus import read_corpus

    progress, precision = TerminalProgress(), "mixed_bfloat16" if bfloat16 else "float32"
    corpus = read_corpus(spider, wikitables, invented_kbs, progress)

    from kbqa.parser.training import run

    matcher = bundled_matcher()
    record = run.train_parser(corpus, matcher, out, epochs, precision, resume, progress, start)
    if as_json:
        print_json(record, indent=2)
    else:
        accuracy = record["history"][record["best_epoch"] - 1]["accuracy"]
        say(f"Wrote {out}. Share of validation programs written exactly: {accuracy:.4f}.")
