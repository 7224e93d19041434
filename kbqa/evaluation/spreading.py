"""Running a job for each of many questions, here or on a Ray cluster, with results in order."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from kbqa.answering.opening import open_pipeline
from kbqa.answering.pipeline import Pipeline
from kbqa.api import KBQA, load_matcher, pipeline_of
from kbqa.corrections.storing import Correction, Corrections
from kbqa.errors import KBQAError
from kbqa.store.index import Index

Item = TypeVar("Item")
Output = TypeVar("Output")
_CHUNK = 100
_CHUNKS_AHEAD_PER_CPU = 4
_RETRIES = 5


def spread(
    job: Callable[[KBQA, Item], Output], qa: KBQA, items: Sequence[Item], ray_address: str | None
) -> Iterator[Output]:
    if ray_address is None:
        return (job(qa, item) for item in items)
    return _on_ray(job, qa, items, ray_address)


@dataclass(frozen=True)
class _Recipe:
    """How a worker opens the same KB and model. Their folders must be on a shared path."""

    index: Path
    built: str
    model: Path | None
    reranks: bool
    prominence: bool
    min_confidence: float
    time_limit: float


@lru_cache(maxsize=1)
def _opened(recipe: _Recipe) -> Pipeline:
    pipeline = open_pipeline(Index(recipe.index), load_matcher(recipe.model), Corrections())
    return pipeline.ablated(recipe.reranks, recipe.prominence)


def _run_chunk(
    job: Callable[[KBQA, Item], Output],
    recipe: _Recipe,
    taught: list[Correction],
    items: Sequence[Item],
) -> list[Output]:
    qa = KBQA(_opened(recipe).taught_only(*taught), "", recipe.min_confidence)
    qa.time_limit = recipe.time_limit
    return [job(qa, item) for item in items]


def _on_ray(
    job: Callable[[KBQA, Item], Output], qa: KBQA, items: Sequence[Item], address: str
) -> Iterator[Output]:
    try:
        import ray
    except ImportError as error:
        raise KBQAError(
            '--ray needs Ray. In the project\'s folder, run: pip install ".[cluster]"'
        ) from error
    pipeline = pipeline_of(qa)
    model = pipeline.matcher.model
    recipe = _Recipe(
        pipeline.index.folder.resolve(),
        pipeline.index.manifest["built"],
        None if model.is_bundled else model.path.resolve(),
        pipeline.reranks,
        pipeline.layout.style.weights["prominence"] != 0,
        qa.min_confidence,
        qa.time_limit,
    )
    is_own_connection = not ray.is_initialized()
    try:
        if is_own_connection:
            options: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise KBQAError(
            f"No Ray cluster answers at {address}. Check it with `ray status`."
        ) from error
    try:
        run: Any = ray.remote(max_retries=_RETRIES)(_run_chunk)
        ahead = _CHUNKS_AHEAD_PER_CPU * max(1, ray.cluster_resources().get("CPU", 1))
        pending: deque[Any] = deque()
        for start in range(0, len(items), _CHUNK):
            pending.append(run.remote(job, recipe, qa.corrections(), items[start : start + _CHUNK]))
            if len(pending) >= ahead:
                yield from ray.get(pending.popleft())
        while pending:
            yield from ray.get(pending.popleft())
    except ray.exceptions.RayError as error:
        cause = str(getattr(error, "cause", error)).strip().splitlines()[-1]
        raise KBQAError(
            f"A Ray worker failed: {cause} "
            "Each needs kbqa, and the index and model at the same paths."
        ) from error
    finally:
        if is_own_connection:
            ray.shutdown()
