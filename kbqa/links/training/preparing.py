"""One pass over the triples, into the arrays that training maps from disk and a model keeps."""

from array import array
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kbqa.errors import KBQAError
from kbqa.links.dataset import Dataset
from kbqa.links.edges import Edges
from kbqa.links.knowledge import EVIDENCE_MODEL
from kbqa.links.phrase_encoder import PhraseEncoder, copy_encoder
from kbqa.links.phrases import Phrases, mention_key, relation_key, store
from kbqa.links.similar_names import MENTION_NAMES, RELATION_NAMES, write_name_index
from kbqa.links.spellings import write_spellings
from kbqa.links.token_inputs import write_tokens
from kbqa.links.training.batches import log_chances
from kbqa.links.training.settings import LinkSettings
from kbqa.links.vector_inputs import write_rows, write_vectors
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.progress import Progress
from kbqa.store.arrays import Ints

MIN_TRIPLES = 3
MAX_VALIDATION_TRIPLES = 2000
_HELD_OUT_SHARE = 0.05
_NOTED_TRIPLES = 5_000_000


def prepare(data: Dataset, settings: LinkSettings, folder: Path, progress: Progress) -> None:
    if settings.model == EVIDENCE_MODEL:
        path = None if settings.encoder == "bundled" else Path(settings.encoder).expanduser()
        copy_encoder(ModelFolder(path), folder)
    mentions, relations, triples = _numbered(data, folder, progress)
    edges = Edges.of(triples, len(mentions))
    del triples
    steps = edges.steps(slice(None))
    forwards = np.flatnonzero(steps & 1 == 0)
    if len(forwards) < MIN_TRIPLES:
        raise KBQAError(
            f"{data.name} has {len(forwards)} distinct triples. Give at least {MIN_TRIPLES}."
        )
    edges.write(folder)
    count = min(MAX_VALIDATION_TRIPLES, max(1, int(len(forwards) * _HELD_OUT_SHARE)))
    rng = np.random.default_rng(settings.seed)
    held_out = rng.choice(forwards, 0 if data.validation_file else count, replace=False)
    store(folder, held_out=edges.triples(held_out))

    if settings.model != EVIDENCE_MODEL:
        write_tokens(folder, mentions, relations, settings.vocabulary)
        trained = edges.without(edges.triples(held_out))
        degrees, answers = np.maximum(trained.degrees, 1), min(settings.batch_size, len(trained))
        priors = log_chances(trained, degrees, answers, settings.negatives)
        store(folder, mention_priors=priors.astype(np.float32))
        return
    encoder = PhraseEncoder(folder)
    for name, index, phrases, facts in (
        ("mention", MENTION_NAMES, mentions, edges.degrees),
        ("relation", RELATION_NAMES, relations, np.bincount(steps[forwards] // 2)),
    ):
        write_name_index(folder, index, phrases.keys(), facts)
        write_vectors(folder, name, phrases, encoder, progress)
        write_rows(folder, name, facts, settings.least_facts, settings.vocabulary)


def _numbered(data: Dataset, folder: Path, progress: Progress) -> tuple[Phrases, Phrases, Ints]:
    """Only the distinct spellings stay in memory as text; a triple takes 12 bytes."""
    mentions: dict[str, int] = {}
    relations: dict[str, int] = {}
    numbers = array("i")
    for count, row in enumerate(data.rows(), 1):
        numbers.append(mentions.setdefault(row.subject, len(mentions)))
        numbers.append(relations.setdefault(row.relation, len(relations)))
        numbers.append(mentions.setdefault(row.object, len(mentions)))
        if count % _NOTED_TRIPLES == 0:
            progress.note(f"Read {count:,} triples.")
    if not numbers:
        raise KBQAError(f"{data.name} has no triples. Give at least {MIN_TRIPLES}.")
    triples = np.frombuffer(numbers, np.int32).reshape(-1, 3)
    relation_phrases, numbering = _merged(folder, "relation", relations, relation_key)
    triples[:, 1] = numbering[triples[:, 1]]
    mention_phrases, numbering = _merged(folder, "mention", mentions, mention_key)
    write_spellings(folder, triples, list(mentions), numbering)
    triples[:, ::2] = numbering[triples[:, ::2]]
    return mention_phrases, relation_phrases, triples


def _merged(
    folder: Path, name: str, spellings: dict[str, int], key: Callable[[str], str]
) -> tuple[Phrases, Ints]:
    """The phrases, and each spelling's number among them. A phrase's label is its first."""
    keys = list(map(key, spellings))
    labels = dict(zip(reversed(keys), reversed(spellings), strict=True))
    phrases = Phrases.write(folder, name, dict(sorted(labels.items())))
    return phrases, phrases.find(keys).astype(np.int32)
