"""`kbqa commonsense`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kbqa.cli.common import (
    ChangesOption,
    EncodingOption,
    JsonOption,
    ResumeOption,
    TerminalProgress,
    changed_settings,
    print_json,
    say,
)
from kbqa.errors import KBQAError
from kbqa.sources import ReadOptions

commonsense = typer.Typer(help="Generate commonsense knowledge.", no_args_is_help=True)
CommonsenseOption = Annotated[
    bool, typer.Option("--commonsense", help="Generate answers to everyday questions the KB lacks.")
]
CommonsenseModelOption = Annotated[
    Path | None, typer.Option(help="The same, with a folder from `kbqa commonsense train`.")
]
_Data = Annotated[
    Path, typer.Argument(help="A file of tuples, a data set's folder, conceptnet or atomic.")
]
_Model = Annotated[Path | None, typer.Option(help="A trained folder. Default: the bundled ones.")]
_Top = Annotated[int, typer.Option(help="How many tails, or samples.")]
_Decoding = Annotated[str, typer.Option(help="beam, greedy or top-k.")]
_K = Annotated[int, typer.Option(help="How many tokens top-k draws from.")]
_NOVELTY = {"new_tuples": "N/T sro", "new_tails": "N/T o", "new_distinct_tails": "N/U o"}


@commonsense.command()
def train(
    data: _Data,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    preset: Annotated[str | None, typer.Option(help="default, atomic or paper.")] = None,
    base: Annotated[str | None, typer.Option(help="A GPT-2 model's hub name or folder.")] = None,
    start: Annotated[
        str | None, typer.Option(help="An adapter to go on from: a folder, conceptnet or atomic.")
    ] = None,
    changes: ChangesOption = None,
    resume: ResumeOption = False,
    epochs: int | None = None,
    seed: int | None = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fine-tune a GPT to write a tuple's tail from its head and relation."""
    from kbqa.commonsense import api

    record = api.train(
        data,
        out,
        preset,
        settings=changed_settings(changes, base=base, start=start, epochs=epochs, seed=seed),
        resume=resume,
        options=ReadOptions(encoding=encoding),
        progress=TerminalProgress(),
    ).training
    if as_json:
        print_json(record, indent=2)
    else:
        figure = record["history"][record["best_epoch"] - 1]["perplexity"]
        say(f"Wrote {out}. Perplexity: {figure:.2f}. Use it with `commonsense generate --model`.")


@commonsense.command()
def evaluate(
    data: _Data,
    model: _Model = None,
    split: Annotated[str | None, typer.Option(help="test, validation, or a file.")] = None,
    sample: Annotated[int | None, typer.Option(help="Take this many queries, by the seed.")] = None,
    top: _Top = 10,
    decoding: _Decoding = "beam",
    k: _K = 10,
    seed: int = 0,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure generated tails against held-out ones, beside two baselines."""
    from kbqa.commonsense import api

    report = api.evaluate(
        data,
        model,
        split,
        sample=sample,
        top=top,
        decoding=decoding,
        k=k,
        seed=seed,
        options=ReadOptions(encoding=encoding),
        progress=TerminalProgress(),
    )
    if as_json:
        print_json(report, indent=2)
    else:
        _show_report(report)


@commonsense.command()
def generate(
    head: Annotated[str | None, typer.Argument(help="A phrase or an event.")] = None,
    relation: Annotated[
        list[str] | None, typer.Option(help="Such as UsedFor. Default: all that suit the head.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A head, a tab and a relation a line.")] = None,
    model: _Model = None,
    top: _Top = 10,
    decoding: _Decoding = "beam",
    k: _K = 10,
    seed: int = 0,
    out: Annotated[
        Path | None, typer.Option(help="Also write the tuples as a file that `kbqa index` reads.")
    ] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the likeliest tails of a head and a relation."""
    from kbqa.commonsense.exporting import check_target, write_tuples
    from kbqa.commonsense.model import CommonsenseModel, queries_about, queries_in, query_of
    from kbqa.commonsense.sentences import sentence, shown_tail

    if (head is None) == (file is None) or (file and relation):
        raise KBQAError('Give either --file, or a head such as: "hammer" --relation UsedFor')
    if out is not None:
        check_target(out)
    progress = TerminalProgress()
    comet = CommonsenseModel(model, progress=progress)
    if file is not None:
        queries = queries_in(comet, file, ReadOptions(encoding=encoding))
    elif relation:
        queries = [query_of(comet, (head or "", name)) for name in relation]
    else:
        queries = queries_about(comet, head or "")
    found = comet.generate_many(queries, top=top, decoding=decoding, k=k, seed=seed)
    generated = []
    for query, tails in zip(queries, found, strict=True):
        generated.append((query, tails))
        if as_json:
            print_json([tail.to_dict() for tail in tails])
        else:
            say(f"> {sentence(query)} ({query.relation})")
            for tail, score in tails:
                say(f"  {score:.3f}  {shown_tail(tail, query.relation)}")
    if out is not None:
        progress.note(f"Wrote {write_tuples(out, generated):,} generated tuples to {out}.")


def _show_report(report: dict[str, Any]) -> None:
    say(
        f"{report['data']}, {report['split']}: {report['queries']:,} queries, "
        f"{report['tuples']:,} tuples\nPerplexity: {report['perplexity']}"
    )
    if missed := report["unknown_relation_queries"]:
        say(f"{missed:,} queries with a relation that the model lacks count as missed.")
    say(f"\n{'':<20}{'Hits@10':>9}{'BLEU-2':>9}")
    for name, figures in {"model": report, **(report["baselines"] or {})}.items():
        _show_row(name.replace("_", " ").capitalize(), figures["hits@10"], figures["bleu2"])
    if report["novelty"]:
        say(f"\n{'':<20}" + "".join(f"{title:>9}" for title in _NOVELTY.values()))
        for name, figures in report["novelty"].items():
            _show_row(f"{name.capitalize()} tails", *map(figures.get, _NOVELTY))


def _show_row(title: str, *figures: float | None) -> None:
    say(f"{title:<20}" + "".join(f"{'-':>9}" if f is None else f"{f:>9.2f}" for f in figures))
