"""The training loop: epochs, validation, early stopping and checkpoints."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from kbqa.progress import Progress
from kbqa.training.checkpoints import Checkpoints, RunState

CHECKPOINT_SECONDS = 90


class Task(Protocol):
    """What a kind of model tells the loop. `model` is a compiled Keras model."""

    model: Any

    def batches(self, state: RunState) -> Sequence[Callable[[], Any]]:
        """The next epoch's batches, made on demand, and the same for the same state."""

    def validate(self, state: RunState) -> dict[str, Any]:
        """Figures for the epoch just ended. The higher `accuracy` is, the better."""


def run_epochs(
    task: Task,
    epochs: int,
    patience: int,
    checkpoints: Checkpoints,
    resume: bool,
    progress: Progress,
) -> RunState:
    """Train, and leave the model with the weights that validated best."""
    model = task.model
    weights = model.trainable_weights
    model.optimizer.build(weights)
    everything = [*weights, *model.optimizer.variables]
    state = checkpoints.load("last", everything) if resume else None
    if state is not None:
        progress.note(f"Resuming in epoch {state.epoch + 1}, after batch {state.batch}.")
    elif resume:
        progress.note("There is no checkpoint, so training starts from the beginning.")
    state = state or RunState()

    while state.epoch < epochs and state.epochs_without_gain < max(patience, 1):
        saved = tick = time.monotonic()
        batches = task.batches(state)
        left = batches[state.batch :]
        for make in progress.track(left, f"Epoch {state.epoch + 1} of {epochs}", len(left)):
            model.reset_metrics()
            state.loss_sum += float(model.train_on_batch(make()))
            state.batch += 1
            now = time.monotonic()
            state.seconds, tick = state.seconds + now - tick, now
            if now - saved > CHECKPOINT_SECONDS:
                checkpoints.save("last", everything, state)
                saved = now
        figures = {
            "epoch": state.epoch + 1,
            "loss": round(state.loss_sum / len(batches), 4),
            "minutes": round(state.seconds / 60, 2),
            **task.validate(state),
        }
        progress.note(", ".join(f"{name} {value}" for name, value in figures.items()))
        state = RunState(
            state.epoch + 1, history=[*state.history, figures], mistakes=state.mistakes
        )
        if state.best_epoch == state.epoch:
            checkpoints.save("best", weights, state)
        checkpoints.save("last", everything, state)
    checkpoints.load("best", weights)
    return state
