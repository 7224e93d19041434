"""From the finished variants' outcomes to the report's figures and verdicts."""

from collections.abc import Sequence
from itertools import compress
from statistics import median
from typing import Any

from kbqa.errors import KBQAError
from kbqa.evaluation.intervals import accuracy_of, paired_difference
from kbqa.reproducing.folder import RunFolder, differing
from kbqa.reproducing.paper import ABLATIONS, CLAIMS, FULL, VARIANTS, verdict_of
from kbqa.reproducing.seeds import claims_across_seeds

Json = dict[str, Any]


def summarise(folder: RunFolder) -> Json:
    finished = folder.finished()
    if not finished:
        raise KBQAError(
            f"No variant in {folder.path} has finished. Repeat the command that started the run."
        )
    names = [n for n in VARIANTS if n in finished] + [n for n in finished if n not in VARIANTS]
    results = {name: folder.read(name, "relations") for name in names}
    answers = {stage: found for stage in ABLATIONS if (found := folder.read(FULL, stage))}
    return {
        **folder.setup,
        "variants": {
            name: _variant(result, results.get(FULL), folder.setup["settings"])
            for name, result in results.items()
        },
        "not_finished": [name for name in VARIANTS if name not in finished],
        "end_to_end": {stage: found["report"] for stage, found in answers.items()},
        "claims": _claims(results, answers),
        "across_seeds": claims_across_seeds(results, folder.setup["settings"]),
        "attention": folder.read(FULL, "attention"),
    }


def _variant(result: Json, full: Json | None, shared: Json) -> Json:
    right, seen, training = result["right"], result["seen"], result["training"]
    is_other = full is not None and full is not result
    return {
        "changes": differing(result["settings"], shared),
        **accuracy_of(right),
        "against_full": paired_difference(right, full["right"]) if full and is_other else None,
        "seen": accuracy_of(list(compress(right, seen))),
        "unseen": accuracy_of(list(compress(right, (not flag for flag in seen)))),
        "parameters": training["parameters"],
        "word_parameters": training["word_parameters"],
        "minutes_per_epoch": round(median(epoch["minutes"] for epoch in training["history"]), 2),
        "best_epoch": training["best_epoch"],
        "history": training["history"],
    }


def _claims(results: dict[str, Json], answers: dict[str, Json]) -> list[Json]:
    claims = [
        _judged(text, results[better]["right"], results[worse]["right"])
        for text, better, worse in CLAIMS
        if better in results and worse in results
    ]
    if reranked := answers.get("reranked"):
        first = reranked["first"]
        text = "Re-ranking raises entity recall at 1"
        claims.append(_judged(text, first["reranked"], first["linker"]))
        if plain := answers.get("not_reranked"):
            text = "Re-ranking raises end-to-end accuracy"
            claims.append(_judged(text, reranked["right"], plain["right"]))
    return claims


def _judged(claim: str, better: Sequence[bool], worse: Sequence[bool]) -> Json:
    difference = paired_difference(better, worse)
    return {"claim": claim, **difference, "verdict": verdict_of(difference["interval"])}
