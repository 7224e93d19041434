"""A link preset: the settings of a network and of its training."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from kbqa.errors import KBQAError
from kbqa.folders import resource
from kbqa.links.knowledge import EVIDENCE_MODEL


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
    least_facts: int = 1


def _whole(least: int, most: int = 2**31 - 1) -> fields.Integer:
    return fields.Integer(strict=True, validate=validate.Range(least, most))


_CHECKS: dict[str, fields.Field] = {
    "model": fields.String(
        validate=validate.OneOf([EVIDENCE_MODEL, "complex", "relation", "entity"])
    ),
    "size": _whole(2, 4096),
    "dropout": fields.Float(validate=validate.Range(0, 1, max_inclusive=False)),
    "learning_rate": fields.Float(validate=validate.Range(0, min_inclusive=False)),
    "encoder": fields.String(),
    "batch_size": _whole(2, 16_384),
    **{name: _whole(1) for name in ("vocabulary", "epochs", "patience", "least_facts")},
    **{name: _whole(0) for name in ("negatives", "epoch_queries", "seed")},
}


def preset_settings(preset: str, overrides: Mapping[str, Any]) -> LinkSettings:
    values = _values(preset) | dict(overrides)
    try:
        settings = LinkSettings(**Schema.from_dict(dict(_CHECKS))().load(values))
    except ValidationError as error:
        name, (cause, *_) = next(iter(error.messages_dict.items()))
        if name not in _CHECKS:
            raise KBQAError(f"{name!r} is no setting. Use one of: {', '.join(_CHECKS)}.") from error
        raise KBQAError(f"{name} is {values[name]!r}. {cause}") from error
    if settings.model == "complex" and settings.size % 2:
        raise KBQAError(f"size is {settings.size}. ComplEx halves it, so give an even number.")
    return settings


def _values(preset: str) -> dict[str, Any]:
    files = {path.stem: path for path in sorted(resource("links").glob("*.toml"))}
    if preset not in files:
        raise KBQAError(f"{preset!r} is not a link preset. Use one of: {', '.join(files)}.")
    values = tomllib.loads(files[preset].read_text(encoding="utf-8"))
    base = values.pop("preset", None)
    return _values(base) | values if base else values
