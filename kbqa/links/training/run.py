"""One training run, from triples to a link model folder."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.links.dataset import Dataset
from kbqa.links.evaluation import held_out_rows
from kbqa.links.files import Row, read_rows
from kbqa.links.graphs import LINKS_FORMAT
from kbqa.links.knowledge import Knowledge
from kbqa.links.phrases import store
from kbqa.links.scoring import encode_mentions
from kbqa.links.training.exporting import export_parts
from kbqa.links.training.preparing import MAX_VALIDATION_TRIPLES, prepare
from kbqa.links.training.settings import LinkSettings
from kbqa.links.training.task import LinkTask
from kbqa.progress import Progress
from kbqa.store.source import digest
from kbqa.training.checkpoints import Checkpoints, RunState
from kbqa.training.loop import run_epochs


class _Checkpoints(Checkpoints):
    """These keep batch normalisation's statistics and dropout's seeds beside the weights."""

    statistics: Sequence[Any] = ()

    def save(self, name: str, variables: Sequence[Any], state: RunState) -> None:
        super().save(name, [*variables, *self.statistics], state)

    def load(self, name: str, variables: Sequence[Any]) -> RunState | None:
        return super().load(name, [*variables, *self.statistics])


def train_links(
    data: Dataset, settings: LinkSettings, out: Path, resume: bool, progress: Progress
) -> None:
    identity = {"settings": asdict(settings), "data": data.fingerprint()}
    checkpoints = _Checkpoints(out, identity)
    prepared = checkpoints.folder / f"prepared-{digest(identity)}"
    validation = _validation_rows(data)
    if resume:
        checkpoints.load("last", [])  # one of other data is refused before any work is done
    if not (resume and prepared.is_dir()):
        _clear(checkpoints)
        try:
            with replacing(prepared) as draft:
                draft.mkdir()
                prepare(data, settings, draft, progress)
        except KBQAError:
            _clear(checkpoints)
            raise

    keras.utils.set_random_seed(settings.seed)
    knowledge = Knowledge(prepared, settings.model, hide_held_out=True)
    task = LinkTask(knowledge, settings, validation or held_out_rows(knowledge))
    checkpoints.statistics = task.model.non_trainable_variables
    state = run_epochs(task, settings.epochs, settings.patience, checkpoints, resume, progress)

    progress.note(f"Exporting the weights of epoch {state.best_epoch}.")
    if len(knowledge.held_out):  # they are facts all the same, and serve as evidence from now on
        knowledge = Knowledge(prepared, settings.model)
    record = {
        "data": data.name,
        "validation": data.validation_file.name if data.validation_file else None,
        "triples": len(knowledge.edges) // 2,
        "held_out": len(knowledge.held_out),
        "mentions": len(knowledge.mentions),
        "relations": len(knowledge.relations),
        "settings": asdict(settings),
        "parameters": sum(int(np.prod(weight.shape)) for weight in task.model.trainable_weights),
        "best_epoch": state.best_epoch,
        "history": state.history,
    }
    with replacing(out) as draft:
        shutil.copytree(prepared, draft)
        store(draft, answers=encode_mentions(knowledge, task.network, progress))
        export_parts(task.model.parts, knowledge, task.network, draft)
        manifest = {"model": settings.model, "graphs": list(task.network), "training": record}
        LINKS_FORMAT.write_manifest(draft, manifest)
    _clear(checkpoints)


def _validation_rows(data: Dataset) -> list[Row]:
    if data.validation_file is None:
        return []
    rows = list(read_rows(data.validation_file, data.options))
    if not rows:
        raise KBQAError(f"{data.validation_file} has no triples. Fill it, or remove it.")
    return rows[:: -(-len(rows) // MAX_VALIDATION_TRIPLES)]


def _clear(checkpoints: Checkpoints) -> None:
    for folder in checkpoints.folder.glob("prepared-*"):
        shutil.rmtree(folder, ignore_errors=True)
    checkpoints.remove()
