"""Relation detection on published candidate pools."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kbqa.api import KBQA
from kbqa.evaluation.intervals import accuracy_of
from kbqa.evaluation.question_files import Pool, read_pools
from kbqa.evaluation.report import Evaluation, provenance
from kbqa.evaluation.spreading import spread
from kbqa.progress import Progress


def evaluate_pools(
    qa: KBQA, path: Path, relations: Path, ray: str | None, progress: Progress
) -> Evaluation:
    rows = judge_pools(qa, read_pools(path, relations), ray, progress)
    return Evaluation(accuracy_of([row["right"] for row in rows]) | provenance(qa, path), rows)


def judge_pools(
    qa: KBQA, pools: Sequence[Pool], ray: str | None, progress: Progress
) -> list[dict[str, Any]]:
    return list(progress.track(spread(_judge, qa, pools, ray), "Scoring", len(pools)))


def _judge(qa: KBQA, pool: Pool) -> dict[str, Any]:
    scores = qa.score_relations(pool.pattern, pool.relations)
    best = max(scores)
    winners = [
        relation for relation, score in zip(pool.relations, scores, strict=True) if score == best
    ]
    right = set(pool.gold).issuperset(winners)  # a tie with a wrong relation is wrong
    return {"pattern": pool.pattern, "gold": pool.gold, "predicted": winners[-1], "right": right}
