"""The weights that rank a question's mentions and M-HMN's readings of it."""

import json
from functools import cache

from kbqa.folders import resource


@cache
def ranking_weights(kind: str) -> dict[str, float]:
    """`kind` is "freebase" or "other". The parser was trained on mentions scored with these."""
    return json.loads(resource("calibration.json").read_text(encoding="utf-8"))[kind]["ranking"]
