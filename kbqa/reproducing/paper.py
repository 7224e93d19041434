"""What M-HMN's paper (Zhu Yafeng and Shao Qing) compared, reported and claimed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

FULL = "full"
VARIANTS: dict[str, dict[str, Any]] = {
    FULL: {"matching": "bidirectional", "merge": "attention", "views": 3},
    "concatenation": {"matching": "bidirectional", "merge": "concatenation", "views": 3},
    "attentive-3": {"matching": "attentive", "merge": "attention", "views": 3},
    "attentive-1": {"matching": "attentive", "merge": "attention", "views": 1},
    "pooled-3": {"matching": "pooled", "merge": "attention", "views": 3},
    "pooled-1": {"matching": "pooled", "merge": "attention", "views": 1},
}

# Published figures, in percent. The full network's was not legible in our source.
PUBLISHED_RELATIONS = {
    FULL: "over 93.95",
    "concatenation": "0.75 below full",
    "attentive-3": "93.95",
}
PUBLISHED_OTHERS = {
    "AMPCNN (Yin et al. 2016)": "91.3",
    "HR-BiLSTM (Yu et al. 2017)": "93.3",
    "Multi-view BiMPM (Yu et al. 2018)": "93.7",
}
PUBLISHED_MINUTES = 48.7  # an epoch of the full network, on a GTX 1080


class Ablation(NamedTuple):
    title: str
    reranks: bool
    prominence: bool
    published: str = ""  # on FB2M


ABLATIONS = {
    "reranked": Ablation("With re-ranking", True, True, "78.9"),
    "not_reranked": Ablation("Without re-ranking", False, True, "78.0"),
    "no_prominence": Ablation(
        "With re-ranking, not preferring entities with more facts", True, False
    ),
}


class Claim(NamedTuple):
    text: str
    better: str
    worse: str


CLAIMS = (
    Claim("Self-matching attention beats concatenation", FULL, "concatenation"),
    Claim("The matching layer beats attentive encode-and-compare", FULL, "attentive-3"),
    Claim("The matching layer beats pooled encode-and-compare", FULL, "pooled-3"),
    Claim("Three views beat one, with attention", "attentive-3", "attentive-1"),
    Claim("Three views beat one, with pooling", "pooled-3", "pooled-1"),
)


def verdict_of(interval: Sequence[float]) -> str:
    """On a claim, from the interval of the gain that it predicts."""
    low, high = interval
    return "held" if low > 0 else "did not hold" if high < 0 else "within the noise"
