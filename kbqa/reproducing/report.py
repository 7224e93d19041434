"""Writing the report, which needs only the folder's results: no data, model or TensorFlow."""

import json
from pathlib import Path
from typing import Any

from kbqa.folders import replacing
from kbqa.reproducing.figures import figures_of
from kbqa.reproducing.folder import RunFolder
from kbqa.reproducing.markdown import markdown_of
from kbqa.reproducing.summary import summarise


def write_report(folder: RunFolder) -> tuple[Path, dict[str, Any]]:
    """Gives the page's path, and what report.json holds."""
    summary, target = summarise(folder), folder.path / "report"
    with replacing(target) as draft:
        draft.mkdir()
        (draft / "report.json").write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")
        (draft / "report.md").write_text(markdown_of(summary), encoding="utf-8")
        for name, figure in figures_of(summary):
            figure.savefig(draft / name)
    return target / "report.md", summary
