"""What an evaluation gives, with what is needed to cite it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kbqa.api import KBQA, pipeline_of


@dataclass
class Evaluation:
    report: dict[str, Any]
    predictions: list[dict[str, Any]]


def share(flags: Iterable[bool]) -> float | None:
    counted = list(flags)
    return round(sum(counted) / len(counted), 4) if counted else None


def provenance(qa: KBQA, questions: Path) -> dict[str, Any]:
    pipeline = pipeline_of(qa)
    model, summary = pipeline.matcher.model, pipeline.index.summary()
    record, trained_on = model.manifest.get("training"), []
    while record:
        trained_on += record["questions"]
        record = record["started_from"]
    return {
        "file": questions.name,
        "kb": {
            "name": qa.name,
            "files": list(dict.fromkeys(source["file"] for source in summary["sources"])),
            "entities": summary["entities"],
            "facts": summary["facts"],
            "corrections": len(qa.corrections()),
        },
        "model": {
            "name": model.name,
            "encoder": model.manifest["settings"]["encoder"],
            "trained_on": list(dict.fromkeys(trained_on)),
        },
    }
