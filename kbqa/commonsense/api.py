"""Training and evaluating, as the command line calls them."""

import os
from pathlib import Path
from typing import Any

from kbqa.commonsense.base import base_opener
from kbqa.commonsense.dataset import Dataset, source_of
from kbqa.commonsense.decoding import Decoding
from kbqa.commonsense.folder import COMMONSENSE_FORMAT
from kbqa.commonsense.model import CommonsenseModel
from kbqa.commonsense.prompts import MAX_TOKENS
from kbqa.commonsense.relations import ATOMIC
from kbqa.errors import KBQAError
from kbqa.progress import Progress
from kbqa.sources import ReadOptions
from kbqa.store.source import PathLike
from kbqa.training.requirements import require_train_extra


def train(
    data: PathLike,
    out: PathLike,
    preset: str | None = None,
    *,
    settings: dict[str, Any] | None = None,
    resume: bool = False,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> CommonsenseModel:
    """`data` is a file of tuples, or a data set's folder. `settings` override the preset's."""
    from kbqa.commonsense.training.settings import preset_settings
    from kbqa.commonsense.training.start import check_start, inherited_settings, open_start

    folder, dataset, progress = (
        Path(out).expanduser(),
        Dataset(data, options),
        progress or Progress(),
    )
    COMMONSENSE_FORMAT.check_replaceable(folder)
    usual = ATOMIC if source_of(dataset.splits[0]) == ATOMIC else "default"
    chosen = preset_settings(preset or usual, settings or {})
    open_base = base_opener(progress)
    start = open_start(chosen.start, open_base) if chosen.start else None
    if start is not None:
        chosen = preset_settings(preset or usual, inherited_settings(start) | (settings or {}))
    require_train_extra("keras", "keras_hub")
    base = open_base(chosen.base)
    if not base.weights or base.positions < MAX_TOKENS:  # a damaged file is told before the wait
        raise KBQAError(f"{chosen.base} reads {base.positions} tokens. {MAX_TOKENS} are needed.")
    if chosen.tune == "lora" and base.folder.resolve() == folder.resolve():
        raise KBQAError(f"{folder} is the adapter's base, and must stay. Name another folder.")
    if start is not None:
        check_start(start, base, chosen)
    from kbqa.commonsense.training.run import train_commonsense

    train_commonsense(dataset, base, start, chosen, folder, resume, progress)
    return CommonsenseModel(folder)


def evaluate(
    data: PathLike,
    model: CommonsenseModel | PathLike | None = None,
    split: PathLike | None = None,
    *,
    sample: int | None = None,
    top: int = 10,
    decoding: str = "beam",
    k: int = 10,
    seed: int = 0,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """`split` is test, validation, or a file of tuples. `sample` is a number of queries."""
    from kbqa.commonsense.evaluation import evaluate_model

    if sample is not None and (not isinstance(sample, int) or sample < 1):
        raise KBQAError(f"sample is {sample!r}. Give a whole number of at least 1.")
    progress = progress or Progress()
    if not isinstance(model, CommonsenseModel):
        model = CommonsenseModel(model, progress=progress)
    name = None if split is None else os.fspath(split)
    chosen = Decoding(decoding, top, k, seed)
    return evaluate_model(model, Dataset(data, options), name, sample, chosen, progress)
