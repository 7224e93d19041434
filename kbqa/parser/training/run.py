"""Training a parser from the start, and tuning one on a user's questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from kbqa.folders import replacing
from kbqa.mhmn.matcher import Matcher
from kbqa.parser.decoding import PARSER_FORMAT, Parser
from kbqa.parser.network.export import export_parser, restore_parser
from kbqa.parser.training.corpus import INVENTED, Corpus, worked_examples
from kbqa.parser.training.examples import Example
from kbqa.parser.training.task import ParserTask
from kbqa.progress import Progress
from kbqa.training.checkpoints import Checkpoints
from kbqa.training.loop import run_epochs

_RATE, _FURTHER_RATE, _TUNING_RATE = 9e-4, 7e-4, 2.5e-4
_TUNING_EPOCHS = 3
_SHOWN_AT_LEAST = 200  # of a user's examples in an epoch
_REPLAYED_KBS = 16  # worked ones, so that tuning does not undo what the parser knew


def train_parser(
    corpus: Corpus,
    matcher: Matcher,
    out: Path,
    epochs: int,
    precision: str,
    resume: bool,
    progress: Progress,
    start: Path | None = None,
) -> dict[str, Any]:
    """Write a parser folder, and return its training record. `start` is one to train further."""
    PARSER_FORMAT.check_replaceable(out)
    sizes = {source: len(own) for (source, aside), own in corpus.items() if not aside}
    repeated = [e for source in sizes if source != INVENTED for e in corpus[source, False]]
    validation = {source: own for (source, aside), own in corpus.items() if aside}
    once = corpus.get((INVENTED, False), [])
    rate = _FURTHER_RATE if start else _RATE
    task = ParserTask(matcher, repeated, once, validation, epochs, rate, precision)
    if start:
        restore_parser(task.model, start)
    return _trained(task, epochs, out, {"examples": sizes}, resume, progress)


def tune_parser(
    parser: Parser, own: Sequence[Example], out: Path, progress: Progress
) -> dict[str, Any]:
    replayed = worked_examples(_REPLAYED_KBS)
    repeated = list(own) * min(12, -(-_SHOWN_AT_LEAST // len(own)))
    validation = {"own": Random(0).sample(list(own), min(len(own), _SHOWN_AT_LEAST))}
    task = ParserTask(parser.matcher, repeated, replayed, validation, _TUNING_EPOCHS, _TUNING_RATE)
    restore_parser(task.model, parser.folder)
    record = {"examples": {"own": len(own), "worked": len(replayed)}}
    return _trained(task, _TUNING_EPOCHS, out, record, False, progress)


def _trained(
    task: ParserTask,
    epochs: int,
    out: Path,
    about: Mapping[str, Any],
    resume: bool,
    progress: Progress,
) -> dict[str, Any]:
    checkpoints = Checkpoints(out, {**about, "epochs": epochs})
    state = run_epochs(task, epochs, epochs, checkpoints, resume, progress)
    record = {**about, "best_epoch": state.best_epoch, "history": state.history}
    with replacing(out) as draft:
        draft.mkdir()
        export_parser(task.in_float32(), draft, record)
    checkpoints.remove()
    return record
