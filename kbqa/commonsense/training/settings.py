"""A commonsense preset: the settings of fine-tuning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from marshmallow import fields, validate

from kbqa.errors import KBQAError
from kbqa.folders import resource
from kbqa.mhmn.training.presets import POSITIVE, SHARE, preset_values, whole


@dataclass(frozen=True)
class CommonsenseSettings:
    """resources/commonsense/presets/default.toml says what each setting means."""

    base: str
    start: str
    pretrained: bool
    tune: str
    rank: int
    relations: str
    first_tuples: int
    dropout: float
    sampled_words: int
    batch_rows: int
    learning_rate: float
    warm_up: int
    epochs: int
    patience: int
    length_penalty: float
    seed: int


_CHECKS: dict[str, fields.Field] = {
    "base": fields.String(validate=validate.Length(min=1)),
    "start": fields.String(),
    "pretrained": fields.Boolean(),
    "tune": fields.String(validate=validate.OneOf(["lora", "all"])),
    "rank": whole(1, 512),
    "relations": fields.String(validate=validate.OneOf(["words", "tokens"])),
    "dropout": SHARE,
    "batch_rows": whole(1, 512),
    "learning_rate": POSITIVE,
    "length_penalty": fields.Float(validate=validate.Range(0, 2)),
    **{name: whole(1) for name in ("epochs", "patience")},
    **{name: whole(0) for name in ("first_tuples", "sampled_words", "warm_up", "seed")},
}


def preset_settings(preset: str, overrides: Mapping[str, Any]) -> CommonsenseSettings:
    folder = resource("commonsense", "presets")
    values = preset_values(folder, "commonsense", preset, overrides, _CHECKS)
    if not values["pretrained"]:
        if overrides.get("tune") == "lora":
            raise KBQAError("An adapter needs pretrained weights. With pretrained=false, tune all.")
        values["tune"] = "all"
    return CommonsenseSettings(**values)
