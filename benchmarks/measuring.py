"""Timing that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident size, with mapped files
    cpu_seconds: float = 0.0


def process_cost(*arguments: object, python: str = sys.executable) -> Cost:
    """Of a new Python process."""
    started = time.perf_counter()
    process = subprocess.Popen([python, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {arguments}")
    unit = 1 if sys.platform == "darwin" else 1024
    megabytes, cpu_seconds = usage.ru_maxrss * unit / 2**20, usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, megabytes, cpu_seconds)


def milliseconds(job: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    times = []
    for item in items:
        started = time.perf_counter()
        job(item)
        times.append(1000 * (time.perf_counter() - started))
    return times


def compare(name: str, own: float, baseline: float, unit: str) -> None:
    print(f"{name}: {own:.4g} / {baseline:.4g} {unit} = {own / baseline:.2f}", flush=True)
