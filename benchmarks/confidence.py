"""How true the confidence is, from the predictions of `kbqa evaluate --min-confidence 0`.

    python benchmarks/confidence.py docs/images/confidence.png Spider=spider.jsonl Other=other.jsonl

The expected calibration error is over ten bins of equal width, weighted by their answers.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from kbqa.answering.pipeline import DEFAULT_MIN_CONFIDENCE

BINS, SURE, LEAST_IN_A_BIN = 10, 0.9, 15


def answers_in(path: Path) -> tuple[np.ndarray, np.ndarray, int]:
    """Each answer's confidence and whether it is right, surest first; and the questions."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    answered = [(row["confidence"], row["right"]) for row in rows if row["status"] == "answered"]
    confidence, right = np.array(sorted(answered, key=lambda pair: -pair[0])).T
    return confidence, right, len(rows)


def binned(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each bin that has answers: their number, mean confidence and share right."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    marks = (bins == number for number in np.unique(bins))
    return np.array([(own.sum(), confidence[own].mean(), right[own].mean()) for own in marks])


def figures(confidence: np.ndarray, right: np.ndarray) -> str:
    def error(least: float) -> float:
        sizes, stated, true = binned(confidence[confidence >= least], right[confidence >= least]).T
        return sizes @ np.abs(stated - true) / sizes.sum()

    sure = right[confidence >= SURE]
    return (
        f"{len(sure)} answers at {SURE} or more, {sure.mean():.1%} right; calibration error "
        f"{error(0):.3f}, or {error(DEFAULT_MIN_CONFIDENCE):.3f} above the default threshold"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path)
    parser.add_argument("predictions", nargs="+", metavar="NAME=FILE")
    given = parser.parse_args()
    sets = {
        name: answers_in(Path(file)) for name, file in (p.split("=", 1) for p in given.predictions)
    }
    figure, (curve, truth) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    truth.plot([0, 1], [0, 1], color="0.8", linestyle="--")
    for name, (confidence, right, questions) in sets.items():
        print(f"{name}: {figures(confidence, right)}")
        counts = np.arange(1, len(right) + 1)
        shown, default = counts > questions / 20, (confidence >= DEFAULT_MIN_CONFIDENCE).sum() - 1
        shares, precision = 100 * counts / questions, 100 * right.cumsum() / counts
        (line,) = curve.plot(shares[shown], precision[shown], label=name)
        curve.plot(shares[default], precision[default], "o", color=line.get_color())
        bins = binned(confidence, right)
        truth.plot(*bins[bins[:, 0] >= LEAST_IN_A_BIN, 1:].T, "o-", color=line.get_color())
    print(f"All: {figures(*(np.concatenate([own[i] for own in sets.values()]) for i in (0, 1)))}")  # type: ignore[misc]
    curve.set(xlabel="Questions answered, surest first (%)", ylabel="Precision (%)")
    curve.set_title("A dot marks the default threshold", fontsize=10)
    curve.legend(frameon=False)
    truth.set(xlabel="Stated confidence", ylabel="Share that is right")
    figure.savefig(given.plot, dpi=110)


if __name__ == "__main__":
    main()
