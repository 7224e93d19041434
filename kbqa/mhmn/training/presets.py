"""Presets of link prediction and of COMET: TOML files whose values are checked."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from kbqa.errors import KBQAError

SHARE = fields.Float(validate=validate.Range(0, 1, max_inclusive=False))
POSITIVE = fields.Float(validate=validate.Range(0, min_inclusive=False))


def whole(least: int, most: int = 2**31 - 1) -> fields.Integer:
    return fields.Integer(strict=True, validate=validate.Range(least, most))


def preset_values(
    folder: Path,
    kind: str,
    preset: str,
    overrides: Mapping[str, Any],
    checks: Mapping[str, fields.Field],
) -> dict[str, Any]:
    files = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if preset not in files:
        raise KBQAError(f"{preset!r} is not a {kind} preset. Use one of: {', '.join(files)}.")
    values = _with_base(files[preset]) | dict(overrides)
    try:
        return Schema.from_dict(dict(checks))().load(values)
    except ValidationError as error:
        name, (cause, *_) = next(iter(error.messages_dict.items()))
        if name not in checks:
            raise KBQAError(f"{name!r} is no setting. Use one of: {', '.join(checks)}.") from error
        raise KBQAError(f"{name} is {values[name]!r}. {cause}") from error


def _with_base(path: Path) -> dict[str, Any]:
    values = tomllib.loads(path.read_text(encoding="utf-8"))
    base = values.pop("preset", None)
    return _with_base(path.with_stem(base)) | values if base else values
