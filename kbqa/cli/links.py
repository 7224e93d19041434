"""`kbqa links`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kbqa import links as api
from kbqa.cli.common import (
    ChangesOption,
    EncodingOption,
    JsonOption,
    ResumeOption,
    TerminalProgress,
    changed_settings,
    print_json,
    say,
    with_reading_options,
)
from kbqa.errors import KBQAError
from kbqa.fetching.store import fetched_folder
from kbqa.links.files import open_sides, read_queries
from kbqa.links.model import OpenTriple, query_of
from kbqa.sources import ReadOptions

links = typer.Typer(help="Predict missing facts.", no_args_is_help=True)
LinksOption = Annotated[
    Path | None, typer.Option(help="A link model, which guesses where a fact is missing.")
]
_Data = Annotated[
    list[Path], typer.Argument(help="A KB, a folder in OLPBench's layout, or the fetched olpbench.")
]
_Model = Annotated[Path, typer.Option(help="A folder from `kbqa links train`.")]
_PROTOCOLS = {
    "mention_ranking": "Filtered mention ranking",
    "care": "CaRe's protocol",
    "commonest_answers": "Baseline: commonest answers",
}


@links.command()
@with_reading_options
def train(
    options: ReadOptions,
    data: _Data,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    preset: Annotated[
        str, typer.Option(help="default, paper, with-relation or with-entity.")
    ] = "default",
    changes: ChangesOption = None,
    resume: ResumeOption = False,
    epochs: int | None = None,
    seed: int | None = None,
    as_json: JsonOption = False,
) -> None:
    """Train a link model. It needs no test file and no clusters."""
    settings = changed_settings(changes, epochs=epochs, seed=seed)
    data, progress = list(map(_located, data)), TerminalProgress()
    record = api.train(
        data, out, preset, settings=settings, resume=resume, options=options, progress=progress
    ).training
    if as_json:
        print_json(record, indent=2)
    else:
        mrr = record["history"][record["best_epoch"] - 1]["accuracy"]
        say(f"Wrote {out}. Validation MRR: {mrr:.3f}. Use it with --links, or `links predict`.")


@links.command()
@with_reading_options
def evaluate(
    options: ReadOptions,
    data: _Data,
    model: _Model,
    split: Annotated[
        str | None,
        typer.Option(help="test, validation, all, mention, linked, or a file of triples."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the answers of triples that the model was not given."""
    data = list(map(_located, data))
    report = api.evaluate(data, model, split, options=options, progress=TerminalProgress())
    if as_json:
        print_json(report, indent=2)
    else:
        _show_report(report)


@links.command()
def predict(
    model: _Model,
    triple: Annotated[
        list[str] | None, typer.Argument(help="SUBJECT RELATION, or '?' RELATION OBJECT.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A query a line, with tabs between.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many guesses to give.")] = 10,
    new_only: Annotated[bool, typer.Option("--new-only", help="Leave out known facts.")] = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Guess the open side of a triple. Its phrases need not be known."""
    if bool(triple) == (file is not None):
        raise KBQAError('Give either --file or one query, such as: "dante" "was born in"')
    if file is None:
        triples = [_checked(open_sides(triple or ()), "This", "with quotes around each phrase")]
    else:
        triples = [
            _checked(cells, f"{file.name}, line {number}", "with tabs between")
            for number, cells in read_queries(file, ReadOptions(encoding=encoding))
        ]
    predictions = api.LinkModel(model).predict_many(triples, top=top, new_only=new_only)
    for cells, guesses in zip(triples, predictions, strict=True):
        if as_json:
            print_json([guess.to_dict() for guess in guesses])
            continue
        say("> " + " | ".join(cell or "?" for cell in (*cells, None)[:3]))
        for guess in guesses:
            say(f"  {'known' if guess.known else f'{guess.score:.3f}'}  {guess.mention}")


@links.command()
def build(
    raw: Annotated[
        Path, typer.Argument(help="Triples with tabs between, or a folder that keeps its splits.")
    ],
    out: Annotated[Path, typer.Option(help="The benchmark folder to write.")],
    clusters: Annotated[
        Path | None, typer.Option(help="An entity's mentions on each line, joined by |||.")
    ] = None,
    size: Annotated[int | None, typer.Option(help="Triples in each evaluation set.")] = None,
    seed: int = 0,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build a benchmark, with three validation grades and three levels of leakage removal."""
    raw, options = _located(raw), ReadOptions(encoding=encoding)
    record = api.build_benchmark(raw, out, clusters=clusters, size=size, seed=seed, options=options)
    if as_json:
        print_json(record, indent=2)
    else:
        say("\n".join(f"{name}.txt: {n:,} triples" for name, n in record["triples"].items()))


def _located(data: Path) -> Path:
    """A file or folder of that name comes before the fetched set."""
    return fetched_folder("olpbench") if data == Path("olpbench") and not data.exists() else data


def _checked(cells: OpenTriple, place: str, spelling: str) -> OpenTriple:
    try:
        query_of(cells)
    except KBQAError as error:
        raise KBQAError(
            f"{place} is not a query. Give SUBJECT RELATION, or ? RELATION OBJECT, {spelling}."
        ) from error
    return cells


def _show_report(report: dict[str, Any]) -> None:
    say(f"{report['data']}, {report['split']}: {report['triples']:,} triples")
    if report["unrankable_answers"]:
        say(f"{report['unrankable_answers']:,} unknown answers count as missed.")
    for protocol, title in _PROTOCOLS.items():
        if sides := report.get(protocol):
            say(f"\n{title:<28}" + "".join(f"{name:>9}" for name in sides["both"]))
            for side, figures in sides.items():
                say(f"  {side:<26}" + "".join(f"{figure:>9.3f}" for figure in figures.values()))
