"""Measuring a commonsense model on tuples that it was not given."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

from kbqa.commonsense.baselines import commonest_tails, nearest_tails
from kbqa.commonsense.dataset import Dataset
from kbqa.commonsense.decoding import Decoding
from kbqa.commonsense.files import Fact, read_facts
from kbqa.commonsense.likelihood import log_likelihoods, perplexity
from kbqa.commonsense.metrics import Tails, bleu2, hits, is_scored, novelty
from kbqa.commonsense.model import CommonsenseModel, known_relation, part_for, tails_of
from kbqa.commonsense.prompts import Query, folded
from kbqa.errors import KBQAError
from kbqa.progress import Progress


def evaluate_model(
    model: CommonsenseModel,
    data: Dataset,
    split: str | None,
    sample: int | None,
    decoding: Decoding,
    progress: Progress,
) -> dict[str, Any]:
    """A query whose relation the model lacks counts as missed."""
    name, facts, trained = _chosen_split(model, data, split)
    spelled, training = _by_query(facts, model), _folded(_by_query(trained, model))
    references = _folded(spelled)
    queries = list(references) if sample is None else _sampled(references, sample, decoding.seed)
    known = [query for query in queries if query.relation in model.relations]
    if not known:
        raise KBQAError(
            f"The model has none of the relations that {data.name} asks for. Name another "
            f"with --model. It has: {', '.join(model.relations)}."
        )
    decoded = progress.track(tails_of(model, known, decoding), "Generating", len(known))
    generated: dict[Query, list[str]] = {query: [] for query in queries}
    for query, tails in zip(known, decoded, strict=True):
        generated[query] = [folded(tail) for tail, _ in tails]

    def figures(tails: Tails) -> dict[str, float | None]:
        return {"hits@10": hits(tails, references), "bleu2": bleu2(tails, references)}

    report: dict[str, Any] = {
        "data": data.name,
        "split": name,
        "queries": len(queries),
        "unknown_relation_queries": len(queries) - len(known),
        "tuples": sum(len(references[query]) for query in queries),
        "decoding": decoding.method,
        "top": decoding.width,
        "seed": decoding.seed,
        "perplexity": _perplexity(model, {query: spelled[query] for query in known}, progress),
        **figures(generated),
        "novelty": None,
        "baselines": None,
    }
    if training:
        firsts = {query: tails[:1] for query, tails in generated.items()}
        report["novelty"] = {
            "all": novelty(generated, training),
            "first": novelty(firsts, training),
        }
        report["baselines"] = {
            "nearest_neighbour": figures(nearest_tails(queries, training, decoding.width)),
            "commonest_tails": figures(commonest_tails(queries, training, decoding.width)),
        }
    return report


def _chosen_split(
    model: CommonsenseModel, data: Dataset, split: str | None
) -> tuple[str, list[Fact], list[Fact]]:
    """The split's name, its tuples, and the training tuples where they are known."""
    training, validation = data.splits if data.can_train else ([], [])
    if split not in (None, "test", "validation"):
        return Path(split).name, read_facts(Path(split).expanduser(), data.options), training
    if split != "validation" and data.test:
        return "test", data.test, training
    fingerprints = {part_for(model, name).training["fingerprint"] for name in model.relations}
    is_own = bool(training) and data.fingerprint() in fingerprints
    if split != "validation" and data.path.is_file() and not is_own:
        return data.name, data.whole_file, []
    if split == "test" or not validation:
        raise KBQAError(
            f"{data.name} has no {split or 'held-out'} tuples. Name a file of tuples that the "
            "model was not trained on, with --split."
        )
    return "validation", validation, training


def _by_query(facts: Iterable[Fact], model: CommonsenseModel) -> Tails:
    tails, names = defaultdict(list), dict[str, str]()
    for head, relation, tail, _ in facts:
        if relation not in names:
            names[relation] = known_relation(model, relation) or relation
        tails[Query(head, names[relation])].append(tail)
    return dict(tails)


def _folded(tails: Tails) -> Tails:
    return {query: list(map(folded, own)) for query, own in tails.items()}


def _sampled(references: Tails, count: int, seed: int) -> Sequence[Query]:
    """The relations take turns, since BLEU weighs them alike. Those it skips are left out."""
    scored = [query for query in sorted(references) if is_scored(references[query])]
    random.Random(seed).shuffle(scored)
    scored.sort(key=lambda query: query.relation)
    groups = [list(group) for _, group in groupby(scored, lambda query: query.relation)]
    return [query for turn in zip_longest(*groups) for query in turn if query][:count]


def _perplexity(model: CommonsenseModel, tails: Tails, progress: Progress) -> float:
    examples, totals = [], []
    for part in {part_for(model, query.relation) for query in tails}:
        own = sorted(
            part.prompts.example(query, tail)
            for query in tails
            if query.relation in part.phrases
            for tail in tails[query]
        )
        examples += own
        totals += log_likelihoods(part.gpt, own, progress)
    return round(perplexity(examples, totals), 2)
