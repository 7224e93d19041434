"""One training run, from question files to a model folder."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

import keras
import numpy as np

from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import MODEL_FORMAT, ModelFolder
from kbqa.mhmn.network.export import export_network
from kbqa.mhmn.network.mhmn import MHMN
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.calibration import fit_logits
from kbqa.mhmn.training.data import TrainingFiles, describe_file, invented_source, open_sources
from kbqa.mhmn.training.examples import Example, Source
from kbqa.mhmn.training.relation_task import RelationTask, epoch_examples
from kbqa.mhmn.training.starting import (
    remembered_relations,
    start_bilstm,
    start_from_model,
    start_pretrained,
)
from kbqa.mhmn.training.vectors import read_vectors
from kbqa.mhmn.vocabulary import Vocabulary
from kbqa.progress import Progress
from kbqa.store.index import Index
from kbqa.training.checkpoints import Checkpoints
from kbqa.training.loop import run_epochs

_COMPARED_EXAMPLES = 300


def train(
    settings: Settings,
    files: TrainingFiles,
    open_index: Callable[[], Index],
    out: Path,
    resume: bool = False,
    progress: Progress | None = None,
    open_vectors: Callable[[Path], Any] = read_vectors,
) -> dict[str, Any]:
    """Write a model folder, and return its training record."""
    progress = progress or Progress()
    MODEL_FORMAT.check_replaceable(out)
    data = {
        name: [*map(describe_file, paths)]
        for name, paths in (("train", files.train), ("valid", files.valid))
    }
    keras.utils.set_random_seed(settings.seed)
    sources = open_sources(files.train, open_index, files.relations, settings, progress)
    checks = open_sources(files.valid, open_index, files.relations, settings, progress)
    checks = checks or [source.hold_out() for source in sources]
    validation = {source.name: source.validation_examples() for source in checks}
    sources += invented_source(sources, settings)
    network, vocabulary, epoch_size = _start(settings, files, sources, open_vectors)
    task = RelationTask(network, vocabulary, sources, validation, epoch_size)
    checkpoints = Checkpoints(out, {"settings": asdict(settings), **data})
    state = run_epochs(task, settings.epochs, settings.patience, checkpoints, resume, progress)

    progress.note(f"Exporting the weights of epoch {state.best_epoch}.")
    record: dict[str, Any] = {
        **data,
        "questions": {source.name: source.size for source in sources},
        "vectors": files.vectors and files.vectors.name,
        "started_from": files.init and ModelFolder(files.init).manifest.get("training"),
        "parameters": _trained_size(network),
        "word_parameters": _trained_size(network.words),
        "best_epoch": state.best_epoch,
        "history": state.history,
    }
    examples = [example for examples in validation.values() for example in examples]
    with replacing(out) as draft:
        draft.mkdir()
        manifest = export_network(network, vocabulary, draft, files.init is not None)
        MODEL_FORMAT.write_manifest(draft, manifest)
        record["export"] = _compare_export(task, examples, draft)
        if settings.loss == "hinge":
            manifest["logits"] = fit_logits(examples, task.batcher.scores(examples))
        MODEL_FORMAT.write_manifest(draft, {"training": record, **manifest})
    checkpoints.remove()
    return record


def _start(
    settings: Settings,
    files: TrainingFiles,
    sources: Sequence[Source],
    open_vectors: Callable[[Path], Any],
) -> tuple[MHMN, Vocabulary, int]:
    remembered = remembered_relations(key for s in sources for key in s.gold_freebase_keys())
    examples = epoch_examples(sources, Random(settings.seed), {})
    if files.init is not None:
        started = start_from_model(settings, remembered, ModelFolder(files.init))
    elif settings.pretrained:
        started = start_pretrained(settings, remembered)
    elif files.vectors is not None:
        started = start_bilstm(settings, remembered, examples, open_vectors(files.vectors))
    else:
        raise KBQAError("A BiLSTM needs word vectors. Name a GloVe file with --vectors.")
    return *started, len(examples)


def _compare_export(task: RelationTask, examples: list[Example], folder: Path) -> dict[str, float]:
    """How far the exported model's scores are from the network's, on validation questions."""
    examples = examples[:: 1 + len(examples) // _COMPARED_EXAMPLES]
    matcher = Matcher(ModelFolder(folder))
    gaps, agreements = [], []
    for example, expected in zip(examples, task.batcher.scores(examples), strict=True):
        paths, encoded = [*example.gold, *example.wrong], matcher.encode(example.pattern)
        encoded.score(paths)
        scores = np.array([encoded.scores[path].relation for path in paths])
        gaps += np.abs(scores - expected).tolist()
        agreements.append(scores.argmax() == expected.argmax())
    figures = {
        "mean_gap": np.mean(gaps),
        "largest_gap": max(gaps),
        "same_best": np.mean(agreements),
    }
    return {name: round(float(figure), 6) for name, figure in figures.items()}


def _trained_size(layer: keras.Layer) -> int:
    return sum(int(np.prod(weight.shape)) for weight in layer.trainable_weights)
