"""The trained adapter that a run goes on from."""

from pathlib import Path
from typing import Any

from kbqa.commonsense.base import BaseModel, OpenBase, fingerprint
from kbqa.commonsense.folder import TrainedModel
from kbqa.commonsense.relations import ATOMIC, CONCEPTNET
from kbqa.commonsense.training.settings import CommonsenseSettings
from kbqa.errors import KBQAError
from kbqa.folders import resource


def open_start(name: str, open_base: OpenBase) -> TrainedModel:
    """`name` is a folder, or the name of a bundled adapter."""
    is_bundled = name in (CONCEPTNET, ATOMIC)  # a data set's folder may have the same name
    folder = resource("commonsense", name) if is_bundled else Path(name).expanduser()
    start = TrainedModel(folder, open_base)
    if start.base_name is None:
        raise KBQAError(f"{name} holds a whole model, and no adapter. Give it with --base.")
    return start


def inherited_settings(start: TrainedModel) -> dict[str, Any]:
    """These take the place of the preset's."""
    return {
        "base": start.base_name,
        "relations": "tokens" if start.learned_relations else "words",
        "rank": start.training["settings"]["rank"],
    }


def check_start(start: TrainedModel, base: BaseModel, settings: CommonsenseSettings) -> None:
    own = inherited_settings(start)
    if not settings.pretrained or fingerprint(base.weights) != start.base_fingerprint:
        cause = f"it needs the pretrained weights of {own['base']}"
    elif settings.relations != own["relations"]:
        cause = f"it has relations={own['relations']}"
    elif settings.tune == "lora" and settings.rank < own["rank"]:
        cause = f"its rank is {own['rank']}, and can only grow"
    else:
        return
    raise KBQAError(f"Training cannot start from {start.path.name} with these settings: {cause}.")
