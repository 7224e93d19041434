"""One training run, from question files to a model folder."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

import keras

from kbqa.errors import KBQAError
from kbqa.kb.index import Index
from kbqa.kb.readers.files import open_binary
from kbqa.network.settings import Settings
from kbqa.progress import Progress
from kbqa.training.checkpoints import Checkpoints
from kbqa.training.data import invented_source, open_sources
from kbqa.training.loop import run_epochs
from kbqa.training.relation_task import RelationTask, epoch_examples
from kbqa.training.starting import remembered_relations, start_bilstm, start_pretrained


@dataclass(frozen=True)
class TrainingFiles:
    train: Sequence[Path]
    valid: Sequence[Path]
    relations: Path | None = None
    vectors: Path | None = None


def train(settings, files, open_index, out, resume, progress):
    keras.utils.set_random_seed(settings.seed)
    sources = open_sources(files.train, open_index, files.relations, settings, progress)
    checks = open_sources(files.valid, open_index, files.relations, settings, progress)
    remembered = remembered_relations(key for s in sources for key in s.gold_freebase_keys())
    sources += invented_source(sources, settings)
    examples = epoch_examples(sources, Random(settings.seed), {})
    network, vocabulary = start_pretrained(settings, remembered)
    validation = {source.name: source.validation_examples() for source in checks}
    task = RelationTask(network, vocabulary, sources, validation, len(examples))
    del examples
    data = {
        "train": [_describe(p) for p in files.train],
        "valid": [_describe(p) for p in files.valid],
    }
    checkpoints = Checkpoints(out, {"settings": asdict(settings), **data})
    run_epochs(task, settings.epochs, settings.patience, checkpoints, resume, progress)


def _describe(path: Path) -> dict[str, Any]:
    with open_binary(path) as file:
        return {"file": path.name, "sha256": hashlib.sha256(file.read()).hexdigest()}
