"""The report as a page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from kbqa.mhmn.network.settings import load_settings
from kbqa.reproducing import paper
from kbqa.reproducing.folder import differing

Json = dict[str, Any]


def markdown_of(summary: Json) -> str:
    sections = (_setup, _claims, _seeds, _relations, _training, _end_to_end, _attention)
    blocks = [block for section in sections for block in section(summary)]
    return "\n\n".join(["# M-HMN's experiments", *blocks]) + "\n"


def _setup(summary: Json) -> Iterator[str]:
    data, kb = summary["data"], summary["data"]["kb"]
    published = asdict(load_settings("paper", {}))
    changes = differing(summary["settings"], published)

    def file(role: str, otherwise: str = "") -> str:
        return f"`{data[role]['file']}`" if data.get(role) else otherwise

    yield "## Set-up"
    yield _table(
        ("Part", "This run"),
        [
            ("KB", f"{', '.join(kb['files'])}: {kb['entities']:,} entities, {kb['facts']:,} facts"),
            ("Training, validation, test", ", ".join(map(file, ("train", "valid", "test")))),
            ("Word vectors", file("vectors", "The encoder's own")),
            ("Training pools", file("train_pools", "None: all negatives come from the KB")),
            ("Test pools", file("pools", "Each gold subject's relations, not the published pools")),
            ("Candidate subjects", file("candidates", "kbqa's linker")),
            *((f"`{k}`", f"{v}, where `paper` has {published[k]}") for k, v in changes.items()),
        ],
    )
    if summary["not_finished"]:
        yield f"Not run, or not finished: {', '.join(summary['not_finished'])}."
    yield (
        "Accuracies are in percent. Brackets hold 95% bootstrap intervals over test questions, and "
        "differences are paired. They do not cover the spread between seeds."
    )


def _claims(summary: Json) -> Iterator[str]:
    if summary["claims"]:
        yield "## The paper's claims"
        yield _table(
            ("Claim", "Difference, points", "Verdict"),
            [(claim["claim"], _difference(claim), claim["verdict"]) for claim in summary["claims"]],
        )


def _seeds(summary: Json) -> Iterator[str]:
    if summary["across_seeds"]:
        yield "## Across seeds"
        yield "Here the brackets hold the 95% t interval of the mean over seeds."
        yield _table(
            ("Claim", "Difference for each seed", "Mean, points", "Verdict"),
            [
                (
                    claim["claim"],
                    ", ".join(f"{100 * gain:+.2f}" for gain in claim["differences"]),
                    _difference(claim),
                    claim["verdict"],
                )
                for claim in summary["across_seeds"]
            ],
        )


def _relations(summary: Json) -> Iterator[str]:
    variants = summary["variants"]
    first = next(iter(variants.values()))
    yield "## Relation detection"
    yield (
        f"Of {first['questions']:,} pools, {first['unseen']['questions']:,} ask for a relation "
        "that no training question does. Published figures are on the published pools."
    )
    rows = [
        (
            name,
            _accuracy(variant),
            _difference(variant["against_full"]),
            _accuracy(variant["seen"]),
            _accuracy(variant["unseen"]),
            paper.PUBLISHED_RELATIONS.get(name, ""),
        )
        for name, variant in variants.items()
    ]
    rows += [(name, "", "", "", "", figure) for name, figure in paper.PUBLISHED_OTHERS.items()]
    yield _table(("Variant", "Accuracy", "Against full", "Seen", "Unseen", "Published"), rows)
    yield "![Each variant's relation accuracy](relations.png)"


def _training(summary: Json) -> Iterator[str]:
    yield "## Training"
    yield _table(
        (
            "Variant",
            "Changes",
            "Parameters",
            "Less word vectors",
            "Minutes per epoch",
            "Best epoch",
        ),
        [
            (
                name,
                ", ".join(f"`{key}={value}`" for key, value in variant["changes"].items()),
                f"{variant['parameters']:,}",
                f"{variant['parameters'] - variant['word_parameters']:,}",
                f"{variant['minutes_per_epoch']:.2f}",
                f"{variant['best_epoch']} of {len(variant['history'])}",
            )
            for name, variant in summary["variants"].items()
        ],
    )
    yield (
        "The epoch that is best on the validation split is the one tested. Minutes are the median "
        f"epoch's, without validation; the paper's full network took {paper.PUBLISHED_MINUTES} "
        "on a GTX 1080. Parameters, minutes and loss include kbqa's mention tagger."
    )
    yield "![Loss and validation accuracy by epoch](learning.png)"


def _end_to_end(summary: Json) -> Iterator[str]:
    reports = summary["end_to_end"]
    if "reranked" not in reports:
        return
    reranked = reports["reranked"]
    recall, ambiguous = reranked["entity_recall"], reranked["ambiguous"]
    yield "## End to end"
    is_fb2m = any("fb2m" in file.lower() for file in summary["data"]["kb"]["files"])
    yield f"The full network answers {reranked['questions']:,} questions." + (
        ""
        if is_fb2m
        else " The KB is not FB2M, so these scores do not compare with published ones."
    )
    yield _table(
        ("System", "Accuracy", "Published, on FB2M"),
        [
            (ablation.title, _accuracy(reports[stage]), ablation.published)
            for stage, ablation in paper.ABLATIONS.items()
            if stage in reports
        ],
    )
    yield "A question is ambiguous when a namesake of its subject has the gold relation too."
    yield _table(
        ("Ambiguous, %", "Accuracy on them", "Accuracy on the others"),
        [[_percent(ambiguous[key]) for key in ("share", "accuracy", "accuracy_on_others")]],
    )
    yield _table(
        ("Entity recall at", *recall["linker"]),
        [
            (f"{when} re-ranking", *map(_percent, recall[stage].values()))
            for when, stage in (("Before", "linker"), ("After", "reranked"))
        ],
    )
    yield "![Entity recall before and after re-ranking](recall.png)"


def _attention(summary: Json) -> Iterator[str]:
    if summary["attention"] and summary["attention"]["examples"]:
        yield "## Attention"
        yield (
            "The full network's best readings of early test questions, right or wrong. "
            "Relations with names of several words are shown first."
        )
        yield "![Affinity between a pattern's words and a relation's name](attention.png)"
        yield "![The weights that self-matching attention gives the views](views.png)"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.2f}"


def _accuracy(figures: Json) -> str:
    if figures["accuracy"] is None:
        return ""
    return f"{_percent(figures['accuracy'])} [{', '.join(map(_percent, figures['interval']))}]"


def _difference(figures: Json | None) -> str:
    if figures is None:
        return ""
    middle, low, high = (f"{100 * x:+.2f}" for x in (figures["difference"], *figures["interval"]))
    return f"{middle} [{low}, {high}]"
