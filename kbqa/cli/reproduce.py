"""`kbqa reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from kbqa.cli.common import JsonOption, TerminalProgress, changed_settings, print_json, say, with_kb
from kbqa.cli.evaluate import CandidatesOption
from kbqa.cli.train import PublishedPoolsOption
from kbqa.reproducing.folder import RunFolder, started_without_pools
from kbqa.reproducing.variants import budget_settings, variant_settings
from kbqa.store.source import KBSource
from kbqa.training.requirements import require_train_extra

_Split = Annotated[Path | None, typer.Option(help="Default: the fetched SimpleQuestions split.")]


@with_kb
def reproduce(
    source: KBSource,
    out: Annotated[
        Path, typer.Option(help="The folder for models, results and the report.")
    ] = Path("reproduction"),
    budget: Annotated[str, typer.Option(help="paper, reduced, or a TOML file.")] = "paper",
    variant: Annotated[
        list[str] | None,
        typer.Option(
            help="One of the paper's, or NAME:SETTING=VALUE,... Default: the paper's six."
        ),
    ] = None,
    train: _Split = None,
    valid: _Split = None,
    test: _Split = None,
    pools: Annotated[
        Path | None,
        typer.Option(help="Test pools. Default: the fetched ones, or the subjects' relations."),
    ] = None,
    relations: Annotated[Path | None, typer.Option(help="The relation list of pools.")] = None,
    published_pools: PublishedPoolsOption = True,
    vectors: Annotated[Path | None, typer.Option(help="Default: the fetched GloVe.")] = None,
    candidates: CandidatesOption = None,
    epochs: Annotated[int | None, typer.Option(help="At most, for each variant.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=VALUE, for every variant.")
    ] = None,
    report_only: Annotated[
        bool, typer.Option("--report-only", help="Write the report from the finished variants.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Run M-HMN's experiments, on FB2M unless --kb is given. Repeat the command to resume."""
    require_train_extra("matplotlib", *(() if report_only else ("keras", "gensim", "onnx")))
    from kbqa.fetching import fetched_file
    from kbqa.fetching.store import is_fetched
    from kbqa.reproducing.inputs import Inputs
    from kbqa.reproducing.report import write_report
    from kbqa.reproducing.running import run_variants

    if report_only:
        folder = RunFolder(out)
    else:
        overrides = changed_settings(assignments, epochs=epochs)
        shared = budget_settings(budget, overrides)
        variants = variant_settings(budget, overrides, variant or ())
        train_pools, is_own_data = None, any((train, valid, test, pools, relations))
        may_use_pools = published_pools and not is_own_data and not started_without_pools(out)
        if may_use_pools and is_fetched("pools"):
            roles = ("train-pools", "valid-pools", "test-pools", "relations")
            train_pools, valid, pools, relations = map(fetched_file, roles)
        train = train or fetched_file("train")
        valid = valid or fetched_file("valid")
        test = test or fetched_file("test")
        vectors = vectors or (None if shared.pretrained else fetched_file("glove"))
        progress = TerminalProgress()
        index = (KBSource.of("fb2m") if source.bundled else source).open(progress)
        inputs = Inputs(
            index, train, valid, test, vectors, pools, relations, candidates, train_pools
        )
        folder = run_variants(out, shared, variants, inputs, progress)

    page, summary = write_report(folder)
    if as_json:
        print_json(summary, indent=2)
        return
    for name, figures in summary["variants"].items():
        say(f"{name}: relation accuracy {figures['accuracy']:.4f}")
    for claim in summary["claims"]:
        say(f"{claim['claim']}: {claim['verdict']}")
    for claim in summary["across_seeds"]:
        say(f"{claim['claim']}, across {len(claim['seeds'])} seeds: {claim['verdict']}")
    say(f"Wrote {page}.")
