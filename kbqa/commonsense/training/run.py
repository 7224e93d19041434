"""One training run, from tuples to a commonsense model folder."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import keras
import numpy as np

from kbqa.commonsense.base import BaseModel
from kbqa.commonsense.dataset import Dataset
from kbqa.commonsense.folder import TrainedModel, write_model
from kbqa.commonsense.prompts import Prompts
from kbqa.commonsense.relations import relation_named
from kbqa.commonsense.training.settings import CommonsenseSettings
from kbqa.commonsense.training.task import CommonsenseTask
from kbqa.progress import Progress
from kbqa.training.checkpoints import Checkpoints
from kbqa.training.loop import run_epochs


def train_commonsense(
    data: Dataset,
    base: BaseModel,
    start: TrainedModel | None,
    settings: CommonsenseSettings,
    out: Path,
    resume: bool,
    progress: Progress,
) -> None:
    training, validation = data.splits
    training = training[: settings.first_tuples or None]
    counts = dict(Counter(fact.relation for fact in training).most_common())
    phrases = {name: relation_named(name).phrase for name in counts}
    if start is not None:  # its relations stay, in the order of their learned tokens
        counts = dict(Counter(start.counts) | Counter(counts))
        phrases = start.phrases | {n: text for n, text in phrases.items() if n not in start.phrases}
    validation = [fact for fact in validation if fact.relation in counts]
    progress.note(f"{data.name}: {len(training):,} tuples train, and {len(validation):,} validate.")
    if not validation:
        progress.note("None can be spared, so the perplexity is that of the training tuples.")
    are_learned = settings.relations == "tokens"

    keras.utils.set_random_seed(settings.seed)
    prompts = Prompts(base, phrases, are_learned)
    adapter = start.adapter if start else {}
    task = CommonsenseTask(base, adapter, prompts, (training, validation or training), settings)
    checkpoints = Checkpoints(out, {"settings": asdict(settings), "data": data.fingerprint()})
    state = run_epochs(task, settings.epochs, settings.patience, checkpoints, resume, progress)

    trained = task.model.arrays(trainable=True)
    record = {
        "data": data.name,
        "fingerprint": data.fingerprint(),
        "tuples": len(training),
        "validation_tuples": len(validation),
        "settings": asdict(settings),
        "parameters": sum(map(np.size, trained.values())),
        "best_epoch": state.best_epoch,
        "history": state.history,
        "start": start and start.training,
    }
    content = {
        "relations": phrases,
        "learned_relations": are_learned,
        "counts": counts,
        "length_penalty": settings.length_penalty,
        "training": record,
    }
    is_folder = Path(settings.base).expanduser().is_dir()
    base_name = str(base.folder.resolve()) if is_folder else settings.base
    write_model(out, base, base_name if settings.tune == "lora" else None, trained, content)
    checkpoints.remove()
