"""The paper's claims across seeds, from the variants that differ in nothing else."""

from statistics import mean, stdev
from typing import Any

from kbqa.reproducing.folder import differing
from kbqa.reproducing.paper import CLAIMS, VARIANTS, verdict_of

Json = dict[str, Any]
# Student's t at 97.5%, for 2, 3, ... seeds. The last is a little wide for any more.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def claims_across_seeds(results: dict[str, Json], shared: Json) -> list[Json]:
    """Each claim whose two variants have both finished with two or more of the same seeds."""
    claims = []
    for text, *names in CLAIMS:
        better, worse = (_by_seed(results, shared | VARIANTS[name]) for name in names)
        seeds = sorted(better.keys() & worse.keys())
        if len(seeds) < 2:
            continue
        gains = [better[seed] - worse[seed] for seed in seeds]
        margin = _T[: len(seeds) - 1][-1] * stdev(gains) / len(seeds) ** 0.5
        interval = [round(mean(gains) + side * margin, 4) for side in (-1, 1)]
        claims.append(
            {
                "claim": text,
                "seeds": seeds,
                "differences": [round(gain, 4) for gain in gains],
                "difference": round(mean(gains), 4),
                "interval": interval,
                "verdict": verdict_of(interval),
            }
        )
    return claims


def _by_seed(results: dict[str, Json], settings: Json) -> dict[int, float]:
    return {
        result["settings"]["seed"]: sum(result["right"]) / len(result["right"])
        for result in results.values()
        if differing(result["settings"], settings).keys() <= {"seed"}
    }
