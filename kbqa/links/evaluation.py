"""Measuring a link model on a split, beside each relation's commonest answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from kbqa.errors import KBQAError
from kbqa.links.cases import Case, cases_of, seen, true_answers
from kbqa.links.dataset import GRADES, TEST, Dataset
from kbqa.links.files import Row, read_rows
from kbqa.links.knowledge import Knowledge
from kbqa.links.model import LinkModel, scorer_of
from kbqa.links.phrases import UNSEEN, Phrases, mention_key, relation_key
from kbqa.links.queries import Queries
from kbqa.links.ranking import cluster_rank, mention_rank, summary
from kbqa.links.scoring import Scorer
from kbqa.progress import Progress
from kbqa.store.arrays import Floats, Ints

_ROWS_AT_ONCE = 100_000


def evaluate_links(
    data: Dataset, model: LinkModel, split: str | None, progress: Progress
) -> dict[str, Any]:
    name, rows, scorer = _chosen(data, model, split, progress)
    if not rows:
        raise KBQAError(f"{name} has no triples. Name another file with --split.")
    knowledge, mentions = scorer.knowledge, scorer.knowledge.mentions
    cases = list(cases_of(rows))
    clusters = _Clusters(data.clusters(), mentions)
    in_training = true_answers(cases, data.rows())
    files = (read_rows(path, data.options) for path in data.evaluation_files())
    elsewhere = true_answers(cases, chain(rows, *files))

    ranks: dict[str, list[float]] = defaultdict(list)
    unrankable = 0
    scored = zip(
        progress.track(cases, "Ranking", len(cases)),
        scorer.scores([case.query for case in cases]),
        _commonest(knowledge, cases),
        strict=True,
    )
    for case, scores, counts in scored:
        trained = in_training.get(case.query, [])
        others = [key for other in (*trained, *elsewhere[case.query]) for key in other.mentions]
        # A training line may list no mentions, and then its answer's cluster gives them.
        others += [key for other in trained for key in clusters.mentions_of(other.answer)]
        answer, filtered = seen(mentions, case.mentions), seen(mentions, others)
        unrankable += not len(answer)
        ranks["mention_ranking"].append(mention_rank(scores, answer, filtered))
        ranks["commonest_answers"].append(mention_rank(counts, answer, filtered))
        if clusters.groups:
            own, *known = (clusters.number(other.answer) for other in (case, *trained))
            ranks["care"].append(cluster_rank(scores, clusters.numbers, own, np.array(known, int)))
    return {
        "data": data.name,
        "split": name,
        "triples": len(rows),
        "mentions": len(mentions),
        "unrankable_answers": unrankable,
        **{
            protocol: {
                "objects": summary(found[::2]),
                "subjects": summary(found[1::2]),
                "both": summary(found),
            }
            for protocol, found in ranks.items()
        },
    }


def held_out_rows(knowledge: Knowledge) -> list[Row]:
    mention, relation = knowledge.mentions.label, knowledge.relations.label
    return [Row(mention(s), relation(r), mention(o)) for s, r, o in knowledge.held_out.tolist()]


def _chosen(
    data: Dataset, model: LinkModel, split: str | None, progress: Progress
) -> tuple[str, list[Row], Scorer]:
    """The split's name and triples, and a scorer that has not been shown them."""
    scorer = scorer_of(model)
    named = {
        "test": data.file(TEST),
        "validation": data.validation_file,
        **{grade: data.file(f"validation_data_{grade}") for grade in GRADES},
    }
    if split is not None and split not in named and not Path(split).is_file():
        raise KBQAError(f"{split!r} is not a split. Give {', '.join(named)} or a file.")
    path = named["test"] or named["validation"] if split is None else named.get(split, Path(split))
    if path:
        return path.name, list(read_rows(path, data.options)), scorer
    if data.is_kb and split in (None, "test") and (new := _new_facts(data, scorer.knowledge)):
        return "facts that the model was not given", new, scorer
    if split in (None, "validation") and (rows := held_out_rows(scorer.knowledge)):
        return "facts held out for validation", rows, scorer_of(model, progress, hide_held_out=True)
    raise KBQAError(
        f"{data.name} has no {split or 'test'} triples that the model was not given. "
        "Name a file of triples with --split."
    )


def _new_facts(data: Dataset, knowledge: Knowledge) -> list[Row]:
    rows, new = data.rows(), []
    while part := list(islice(rows, _ROWS_AT_ONCE)):
        positions = knowledge.edges.find(
            knowledge.mentions.find(mention_key(row.subject) for row in part),
            2 * knowledge.relations.find(relation_key(row.relation) for row in part),
            knowledge.mentions.find(mention_key(row.object) for row in part),
        )
        new += [part[i] for i in np.flatnonzero(positions < 0)]
    return new


def _commonest(knowledge: Knowledge, cases: Sequence[Case]) -> Iterator[Floats]:
    """For each case, how often each mention answers its relation on that side."""
    asked = Queries.of([case.query for case in cases], knowledge.mentions, knowledge.relations)
    steps = knowledge.edges.steps(slice(None))
    wanted = np.flatnonzero(np.isin(steps, asked.steps))
    wanted = wanted[np.argsort(steps[wanted])]
    steps, ends = steps[wanted], knowledge.edges.ends[wanted]
    starts, stops = steps.searchsorted(asked.steps), steps.searchsorted(asked.steps, "right")
    for start, stop in zip(starts, stops, strict=True):
        yield np.bincount(ends[start:stop], minlength=len(knowledge.mentions)).astype(np.float32)


class _Clusters:
    """A mention that no gold cluster lists is a cluster of its own."""

    def __init__(self, groups: list[list[str]], mentions: Phrases) -> None:
        self.groups, self._mentions = groups, mentions
        self._listed = {key: number for number, keys in enumerate(groups) for key in keys}
        self.numbers: Ints = len(groups) + np.arange(len(mentions))
        found = mentions.find(self._listed)
        listed = np.fromiter(self._listed.values(), np.int64)
        self.numbers[found[found != UNSEEN]] = listed[found != UNSEEN]

    def number(self, key: str) -> int:
        found = self.numbers[seen(self._mentions, [key])]
        return self._listed.get(key, int(found[0]) if len(found) else UNSEEN)

    def mentions_of(self, key: str) -> list[str]:
        return self.groups[self._listed[key]] if key in self._listed else []
