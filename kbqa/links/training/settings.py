"""A link preset: the settings of a network and of its training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from marshmallow import fields, validate

from kbqa.errors import KBQAError
from kbqa.folders import resource
from kbqa.links.knowledge import EVIDENCE_MODEL
from kbqa.mhmn.training.presets import POSITIVE, SHARE, preset_values, whole


@dataclass(frozen=True)
class LinkSettings:
    """The presets in resources/links say what each setting means."""

    model: str
    size: int
    dropout: float
    vocabulary: int
    batch_size: int
    negatives: int
    learning_rate: float
    epochs: int
    patience: int
    epoch_queries: int
    seed: int
    encoder: str = "bundled"
    members: int = 1
    least_facts: int = 1
    hidden_evidence: float = 0.0


_CHECKS: dict[str, fields.Field] = {
    "model": fields.String(
        validate=validate.OneOf([EVIDENCE_MODEL, "complex", "relation", "entity"])
    ),
    "size": whole(2, 4096),
    "members": whole(1, 16),
    "dropout": SHARE,
    "hidden_evidence": SHARE,
    "learning_rate": POSITIVE,
    "encoder": fields.String(),
    "batch_size": whole(2, 16_384),
    **{name: whole(1) for name in ("vocabulary", "epochs", "patience", "least_facts")},
    **{name: whole(0) for name in ("negatives", "epoch_queries", "seed")},
}


def preset_settings(preset: str, overrides: Mapping[str, Any]) -> LinkSettings:
    settings = LinkSettings(**preset_values(resource("links"), "link", preset, overrides, _CHECKS))
    if settings.model == "complex" and settings.size % 2:
        raise KBQAError(f"size is {settings.size}. ComplEx halves it, so give an even number.")
    return settings
