"""From a budget and the variants that a user names to each variant's settings."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from kbqa.errors import KBQAError
from kbqa.mhmn.network.settings import Settings, load_settings, parse_assignment
from kbqa.reproducing.paper import FULL, VARIANTS

_OWN_VARIANT = re.compile(r"([a-z0-9][a-z0-9_-]{0,39}):(.+)")


def budget_settings(budget: str, overrides: Mapping[str, Any]) -> Settings:
    """What all variants share."""
    settings = load_settings(budget, overrides)
    for name, value in VARIANTS[FULL].items():
        if (given := getattr(settings, name)) != value:
            raise KBQAError(
                f"The variants differ in {name}, so it cannot be set for all of them. "
                f"Add a variant of your own: --variant mine:{name}={given}"
            )
    return settings


def variant_settings(
    budget: str, overrides: Mapping[str, Any], wanted: Sequence[str]
) -> dict[str, Settings]:
    """`wanted` holds names of the paper's variants, or `NAME:SETTING=VALUE,...`."""
    variants: dict[str, Settings] = {}
    for name, own in map(_parsed, wanted or VARIANTS):
        settings = load_settings(budget, {**overrides, **own})
        if variants.setdefault(name, settings) != settings:
            raise KBQAError(f"Two variants are called {name}. Rename one.")
    return variants


def _parsed(text: str) -> tuple[str, dict[str, Any]]:
    if text in VARIANTS:
        return text, VARIANTS[text]
    match = _OWN_VARIANT.fullmatch(text)
    if match is None or match[1] in VARIANTS:
        raise KBQAError(
            f"{text!r} is not a variant. Use one of {', '.join(VARIANTS)}; or a new name in lower "
            "case and its settings, such as narrow:size=50,views=1."
        )
    return match[1], dict(map(parse_assignment, match[2].split(",")))
