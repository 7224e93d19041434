"""Measuring a trained variant through the code that answers users. Outcomes are kept by question,
so that any two variants can be paired later."""

from collections.abc import Container, Sequence
from itertools import islice
from typing import Any

import numpy as np

from kbqa.api import KBQA, pipeline_of
from kbqa.evaluation.answers import evaluate_questions, is_askable
from kbqa.evaluation.question_files import Pool, read_questions
from kbqa.evaluation.relations import judge_pools
from kbqa.progress import Progress
from kbqa.reproducing.inputs import Inputs
from kbqa.reproducing.paper import Ablation
from kbqa.sources.graphs.freebase_ids import freebase_id

_EXPLAINED = 500
_HEAT_MAPS = 3


def measure_relations(
    qa: KBQA, pools: Sequence[Pool], trained_on: Container[str], progress: Progress
) -> dict[str, Any]:
    model = pipeline_of(qa).matcher.model
    return {
        "settings": model.manifest["settings"],
        "training": model.manifest["training"],
        "right": [row["right"] for row in judge_pools(qa, pools, None, progress)],
        "seen": [any(freebase_id(key) in trained_on for key in pool.gold) for pool in pools],
    }


def measure_answers(
    qa: KBQA, inputs: Inputs, ablation: Ablation, progress: Progress
) -> dict[str, Any]:
    evaluation = evaluate_questions(
        qa, inputs.test, ablation.reranks, ablation.prominence, None, progress, inputs.candidates
    )
    rows = evaluation.predictions
    return {
        "report": evaluation.report,
        "right": [row["right"] for row in rows],
        "first": {stage: [row["ranks"][stage] == 1 for row in rows] for stage in rows[0]["ranks"]},
    }


def measure_attention(qa: KBQA, inputs: Inputs) -> dict[str, Any]:
    """The mean view weights over the first test questions, and a few of their heat maps."""
    texts = (question.text for question in read_questions(inputs.test))
    explained = [qa.explain(text) for text in islice(filter(is_askable, texts), _EXPLAINED)]
    explained = [e for e in explained if e["attention"]]
    if not explained:
        return {"questions": 0, "examples": []}
    # A heat map of one row shows little, so names of several words come first.
    by_name: dict[str, dict[str, Any]] = {}
    for one in sorted(explained, key=lambda e: len(e["attention"]["relation_tokens"]) < 2):
        shown = {"question": one["result"]["question"], "views": one["views"], **one["attention"]}
        by_name.setdefault(" ".join(shown["relation_tokens"]), shown)
    weights = np.mean([[view["weight"] for view in e["views"]] for e in explained], axis=0)
    names = [view["name"] for view in explained[0]["views"]]
    return {
        "questions": len(explained),
        "mean_view_weights": dict(zip(names, weights.round(4).tolist(), strict=True)),
        "examples": list(by_name.values())[:_HEAT_MAPS],
    }
