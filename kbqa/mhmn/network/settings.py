"""A preset: the settings of the network and of its training."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError
from kbqa.folders import resource

BILSTM = "bilstm"
_CHOICES = {
    "matching": ("bidirectional", "attentive", "pooled"),
    "merge": ("attention", "concatenation"),
    "views": (1, 3),
    "loss": ("hinge", "softmax"),
    "pools": ("hard", "natural"),
    "trains": ("all", "memory"),
    "schedule": ("exponential", "linear"),
    "precision": ("float32", "mixed_bfloat16"),
}
_AT_LEAST_ONE = ("epochs", "batch_size", "negatives", "size", "attention_size", "hidden_size")


@dataclass(frozen=True)
class Settings:
    """The presets in resources/presets say what each setting means."""

    encoder: str
    size: int
    attention_size: int
    hidden_size: int
    matching: str
    merge: str
    views: int
    dropout: float
    frozen_layers: int
    quantize: bool
    loss: str
    margin: float
    negatives: int
    pools: str
    trains: str
    batch_size: int
    learning_rate: float
    encoder_learning_rate: float
    schedule: str
    precision: str
    epochs: int
    patience: int
    respelled_share: float
    invented_share: float
    seed: int

    @property
    def pretrained(self) -> bool:
        return self.encoder != BILSTM


def load_settings(preset: str, overrides: Mapping[str, Any]) -> Settings:
    """`preset` is a bundled preset's name, or a TOML file whose `preset` names its base."""
    values = _preset_values(preset) | dict(overrides)
    types = {field.name: field.type for field in fields(Settings)}
    for name, value in values.items():
        if name not in types:
            raise KBQAError(f"{name!r} is not a setting. Use one of: {', '.join(types)}.")
        wanted: Any = types[name]
        if type(value) is not wanted and (wanted, type(value)) != (float, int):
            raise KBQAError(f"{name} is {value!r}. Give a value of type {wanted.__name__}.")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise KBQAError(f"{name} is {value!r}. Give one of {_CHOICES[name]}.")
        if wanted is not str and value < (least := int(name in _AT_LEAST_ONE)):
            raise KBQAError(f"{name} is {value!r}. Give at least {least}.")
    settings = Settings(**values)
    if settings.dropout >= 1:
        raise KBQAError(f"dropout is {settings.dropout}. Give a share below 1.")
    if not settings.learning_rate > 0:
        raise KBQAError(f"learning_rate is {settings.learning_rate}. Give a number above 0.")
    if settings.size % 2 and not settings.pretrained:
        raise KBQAError(f"size is {settings.size}, for two LSTM directions. Give an even number.")
    return settings


def parse_assignment(text: str) -> tuple[str, Any]:
    """`views=1` or `merge=concatenation`, as `--set` takes them."""
    name, _, value = text.partition("=")
    try:
        return name.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name.strip(), value.strip()


def _preset_values(preset: str) -> dict[str, Any]:
    bundled = {path.stem: path for path in sorted(resource("presets").glob("*.toml"))}
    path = bundled.get(preset, Path(preset))
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise KBQAError(
            f"{preset!r} is not a preset. Use {', '.join(bundled)}, or a TOML file."
        ) from error
    except ValueError as error:
        raise KBQAError(f"{path.name} is not valid TOML: {error}.") from error
    if preset in bundled and "preset" not in values:
        return values
    base = values.pop("preset", None)
    if base not in bundled:
        raise KBQAError(f'{path.name} names no base. Add a line such as: preset = "paper"')
    return _preset_values(base) | values
