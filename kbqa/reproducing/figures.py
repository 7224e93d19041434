"""The report's figures. None needs a display."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Json = dict[str, Any]


def figures_of(summary: Json) -> Iterator[tuple[str, Figure]]:
    """Each figure that the finished stages allow, with its file's name."""
    yield "relations.png", _relations(summary["variants"])
    yield "learning.png", _learning(summary["variants"])
    if reranked := summary["end_to_end"].get("reranked"):
        yield "recall.png", _recall(reranked["entity_recall"])
    if (attention := summary["attention"]) and attention["examples"]:
        yield "attention.png", _heat_maps(attention["examples"])
        yield "views.png", _view_weights(attention)


def _figure(height: float) -> Figure:
    return Figure(figsize=(8, height), dpi=90, layout="constrained")


def _literal(text: str) -> str:
    """Matplotlib reads what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def _relations(variants: Json) -> Figure:
    figure = _figure(1 + 0.35 * len(variants))
    axes = figure.subplots()
    for row, variant in enumerate(variants.values()):
        axes.plot(100 * np.array(variant["interval"]), [row, row], color="C0")
        axes.plot(100 * variant["accuracy"], row, "o", color="C0")
    axes.set_yticks(range(len(variants)), list(variants))
    axes.set(xlabel="Relation accuracy, %, with its 95% interval", ylim=(len(variants) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    return figure


def _learning(variants: Json) -> Figure:
    figure = _figure(3.2)
    panels = (("loss", 1, "Training loss"), ("accuracy", 100, "Validation accuracy, %"))
    for axes, (key, scale, label) in zip(figure.subplots(1, 2), panels, strict=True):
        for name, variant in variants.items():
            epochs, values = zip(
                *((e["epoch"], scale * e[key]) for e in variant["history"]), strict=True
            )
            axes.plot(epochs, values, marker=".", label=name)
        axes.set(xlabel="Epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def _recall(recall: Json) -> Figure:
    figure = _figure(3)
    axes = figure.subplots()
    for stage, label in (("linker", "Before re-ranking"), ("reranked", "After re-ranking")):
        axes.plot([100 * share for share in recall[stage].values()], marker="o", label=label)
    axes.set_xticks(range(len(recall["linker"])), list(recall["linker"]))
    axes.set(xlabel="K", ylabel="Entity recall at K, %")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    return figure


def _heat_maps(examples: list[Json]) -> Figure:
    figure = _figure(1.7 * len(examples))
    panels = figure.subplots(len(examples), squeeze=False)[:, 0]
    for axes, example in zip(panels, examples, strict=True):
        image = axes.imshow(example["affinity"], aspect="auto", cmap="Blues")
        for axis, key in ((axes.xaxis, "question_tokens"), (axes.yaxis, "relation_tokens")):
            axis.set_ticks(range(len(example[key])), example[key])
        axes.set_title(_literal(example["question"]), fontsize="medium")
        figure.colorbar(image, label="Affinity", aspect=8)
    return figure


def _view_weights(attention: Json) -> Figure:
    bars = {
        _literal(example["question"]): [view["weight"] for view in example["views"]]
        for example in attention["examples"]
    }
    means = attention["mean_view_weights"]
    bars[f"Mean of {attention['questions']} questions"] = list(means.values())
    figure = _figure(1.2 + 0.4 * len(bars))
    axes, left = figure.subplots(), np.zeros(len(bars))
    for view, weights in zip(means, np.array(list(bars.values())).T, strict=True):
        axes.barh(list(bars), weights, left=left, label=view)
        left = left + weights
    axes.set(xlabel="Weight of each view", xlim=(0, 1))
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=len(means), frameon=False)
    return figure
