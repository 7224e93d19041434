"""One training run, from SimpleQuestions files to the chooser's folder in a model."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
from safetensors.numpy import save

from kbqa.errors import KBQAError
from kbqa.evaluation.locating import Located, located_questions
from kbqa.evaluation.question_files import read_questions
from kbqa.folders import replacing
from kbqa.linking.patterns import pattern_of
from kbqa.mhmn.chooser.choosing import CHOOSER_FORMAT, OWN_CHOOSER, RELATIONS_FILE, Chooser
from kbqa.mhmn.chooser.evidence import Evidence
from kbqa.mhmn.chooser.habits import Asked, count_habits, rows_of
from kbqa.mhmn.chooser.network import ReaderTrainer
from kbqa.mhmn.chooser.phrasebook import count_phrases
from kbqa.mhmn.chooser.reader_task import ReaderTask
from kbqa.mhmn.chooser.weighing import Pools
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.training.data import describe_file
from kbqa.mhmn.views import freebase_step
from kbqa.progress import Progress
from kbqa.store.index import Index
from kbqa.training.checkpoints import Checkpoints
from kbqa.training.exporting import export_layer, floats
from kbqa.training.loop import run_epochs


def train_chooser(
    matcher: Matcher,
    index: Index,
    train: Path,
    valid: Path,
    left_out: Sequence[Path],
    epochs: int,
    resume: bool,
    progress: Progress,
) -> dict[str, Any]:
    """Write the chooser into the matcher's folder, and return its training record."""
    out = matcher.model.path / OWN_CHOOSER
    CHOOSER_FORMAT.check_replaceable(out)
    questions = located_questions(train, index)
    checks = [q for q in located_questions(valid, index) if len(_pool_of(q, index)) > 1]
    if not checks:
        raise KBQAError(
            f"No subject of {valid.name} has a second relation in this KB, so there is nothing "
            "to choose between. Give a KB with all the facts of its subjects."
        )
    asked = sorted({question.relation for question in questions})
    rows = rows_of(asked)
    counted = [Asked(q.subject, _name_of(q), q.relation) for q in questions]
    habits = count_habits(rows, counted, _counted_pools(index, [valid, *left_out]))
    phrasebook = count_phrases((question.words, question.span) for question in questions)

    keras.utils.set_random_seed(1)
    keys = sorted({*asked, *(relation.key for relation in index.relations)})
    task = ReaderTask(matcher, questions, checks, keys, rows, epochs, progress)
    record: dict[str, Any] = {
        "train": describe_file(train),
        "valid": describe_file(valid),
        "left_out": [*map(describe_file, left_out)],
        "epochs": epochs,
    }
    checkpoints = Checkpoints(out, record | {"relations": len(keys)})
    state = run_epochs(task, epochs, epochs, checkpoints, resume, progress)
    record |= {"best_epoch": state.best_epoch, "history": state.history}

    with replacing(out) as draft:
        draft.mkdir()
        _export(task.model, habits._asdict() | phrasebook._asdict(), draft)
        # The weights are fitted through the exported files, as they will be used.
        unfitted = dict.fromkeys(("named", "unnamed"), dict.fromkeys(Evidence._fields, 0.0))
        CHOOSER_FORMAT.write_manifest(draft, {"weights": unfitted, "relations": asked})
        weights, record["accuracy"] = _weigh(Chooser(matcher, draft), checks, index, progress)
        manifest = {"training": record, "weights": weights, "relations": asked}
        CHOOSER_FORMAT.write_manifest(draft, manifest)
    checkpoints.remove()
    return record


def _counted_pools(index: Index, left_out: Sequence[Path]) -> Iterator[list[str]]:
    """The relations of each subject that has several, less the subjects of these questions."""
    skipped = {index.find(q.subject) for path in left_out for q in read_questions(path)}
    for node in np.flatnonzero(np.diff(index.sides[False].groups) > 1).tolist():
        if node not in skipped:
            yield _relations_of(node, index)


def _relations_of(node: int, index: Index) -> list[str]:
    return [index.relations[relation].key for relation in index.relations_of(np.array([node]))]


def _name_of(question: Located) -> Sequence[str]:
    return question.words[slice(*question.span)]


def _pool_of(question: Located, index: Index) -> list[str]:
    return list(dict.fromkeys([question.relation, *_relations_of(question.subject, index)]))


def _export(trainer: ReaderTrainer, counted: dict[str, np.ndarray], folder: Path) -> None:
    readers, ops = trainer.readers, keras.ops
    encoding_size, word_size = (
        layer.kernel.shape[0] for layer in (readers.of_encoding, readers.narrowing)
    )
    export_layer(
        readers,
        lambda encodings, words: ops.stack(
            readers(encodings, words, ops.ones_like(words[:, :, 0])), 1
        ),
        [floats(1, encoding_size), floats(1, None, word_size)],
        folder / "readers.onnx",
    )
    learnt = {"projection": trainer.projection, "memory": trainer.memory}
    halved = {name: weight.numpy().astype(np.float16) for name, weight in learnt.items()}
    (folder / RELATIONS_FILE).write_bytes(save(counted | halved))


def _weigh(
    chooser: Chooser, checks: Sequence[Located], index: Index, progress: Progress
) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    """The weights with the subject's name and without, and their accuracy on these questions."""
    encode, evidence = cache(chooser.matcher.encode), []
    for question in progress.track(checks, "Weighing the evidence", len(checks)):
        choice = chooser.read(encode(pattern_of(question.words, question.span)), _name_of(question))
        evidence.append(choice.evidence([(freebase_step(k),) for k in _pool_of(question, index)]))
    pools, names = Pools(evidence), Evidence._fields
    fitted = {
        "named": pools.fit([True for _ in names]),
        "unnamed": pools.fit([name != "asked_of_name" for name in names]),
    }
    weights = {
        kind: dict(zip(names, own.round(4).tolist(), strict=True)) for kind, own in fitted.items()
    }
    compared = {"mhmn": pools.mhmn_alone, **fitted}
    return weights, {kind: pools.accuracy(own) for kind, own in compared.items()}
