"""Training, evaluating and building benchmarks, as the command line calls them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kbqa.links.building import build
from kbqa.links.dataset import Dataset
from kbqa.links.evaluation import evaluate_links
from kbqa.links.graphs import LINKS_FORMAT
from kbqa.links.model import LinkModel
from kbqa.progress import Progress
from kbqa.sources import ReadOptions
from kbqa.store.source import PathLike
from kbqa.training.requirements import require_train_extra

Data = PathLike | Iterable[PathLike]


def train(
    data: Data,
    out: PathLike,
    preset: str = "default",
    *,
    settings: dict[str, Any] | None = None,
    resume: bool = False,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> LinkModel:
    """`data` is a KB, or a folder in OLPBench's layout. `settings` override the preset's."""
    from kbqa.links.training.settings import preset_settings

    chosen = preset_settings(preset, settings or {})
    folder, dataset = Path(out).expanduser(), Dataset(data, options, progress)
    LINKS_FORMAT.check_replaceable(folder)
    dataset.fingerprint()  # a wrong path is told before the wait for TensorFlow
    require_train_extra("keras", "tf2onnx")
    from kbqa.links.training.run import train_links

    train_links(dataset, chosen, folder, resume, progress or Progress())
    return LinkModel(folder)


def evaluate(
    data: Data,
    model: LinkModel | PathLike,
    split: PathLike | None = None,
    *,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """`split` is test, validation, a validation grade, or a file of triples."""
    opened = model if isinstance(model, LinkModel) else LinkModel(model)
    name = None if split is None else os.fspath(split)
    return evaluate_links(Dataset(data, options, progress), opened, name, progress or Progress())


def build_benchmark(
    raw: PathLike,
    out: PathLike,
    *,
    clusters: PathLike | None = None,
    size: int | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> dict[str, Any]:
    """`raw` is a file of triples, or a folder whose test and validation files are kept."""
    source, target = Path(raw).expanduser(), Path(out).expanduser()
    listed = None if clusters is None else Path(clusters).expanduser()
    return build(source, target, listed, size, seed, options or ReadOptions())
