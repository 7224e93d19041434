"""Time and memory of link prediction on generated triples, at one size and at ten times that.

    python benchmarks/links.py [--triples 1000000] [--preset default]

The triples have OLPBench's 12 to a mention, and are random, so the scores mean nothing.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from measuring import Cost, compare, process_cost

from kbqa.folders import resource
from kbqa.links import LinkModel

TRIPLES_PER_MENTION, TRIPLES_PER_RELATION = 12, 30
TRAINED_QUERIES = 51_200
EVALUATED_TRIPLES = 250
LINES_AT_ONCE = 100_000


def write_data(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    known = json.loads(resource("model/tokenizer.json").read_text("utf-8"))["model"]["vocab"]
    words = sorted(word for word in known if word.isascii() and word.isalpha())

    def phrases(number: int, length: int) -> list[str]:
        rows = rng.integers(len(words), size=(number, length)).tolist()
        return [" ".join(words[i] for i in row) for row in rows]

    def drawn(pool: list[str], number: int) -> list[str]:
        """A few phrases are hubs, and most are rare."""
        return [pool[i] for i in (len(pool) * rng.random(number) ** 3).astype(int).tolist()]

    mentions = phrases(count // TRIPLES_PER_MENTION, 2)
    relations = phrases(count // TRIPLES_PER_RELATION, 3)
    sizes = {"train": count, "validation": EVALUATED_TRIPLES, "test": EVALUATED_TRIPLES}
    folder.mkdir()
    for name, size in sizes.items():
        with (folder / f"{name}_data.txt").open("w", encoding="utf-8") as file:
            for start in range(0, size, LINES_AT_ONCE):
                number = min(LINES_AT_ONCE, size - start)
                columns = [drawn(pool, number) for pool in (mentions, relations, mentions)]
                file.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))


def measure(count: int, preset: str) -> tuple[Cost, float, Cost]:
    """A short run with its preparation and export, the seconds of its steps, and an evaluation."""
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data"), Path(folder, "model")
        write_data(data, count)
        command = "-m", "kbqa", "links"
        short = "--preset", preset, "--epochs", 1, "--set", f"epoch_queries={TRAINED_QUERIES}"
        run = process_cost(*command, "train", data, "--out", model, *short)
        steps = 60 * LinkModel(model).training["history"][0]["minutes"]
        return run, steps, process_cost(*command, "evaluate", data, "--model", model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=1_000_000)
    parser.add_argument("--preset", default="default")
    given = parser.parse_args()
    run, steps, evaluation = measure(given.triples, given.preset)
    large_run, large_steps, large_evaluation = measure(10 * given.triples, given.preset)
    print(f"{10 * given.triples:,} / {given.triples:,} triples")
    compare("Preparing and exporting", large_run.seconds - large_steps, run.seconds - steps, "s")
    compare(f"Training on {TRAINED_QUERIES:,} queries", large_steps, steps, "s")
    compare("Training's memory", large_run.megabytes, run.megabytes, "MB")
    compare("Evaluating", large_evaluation.seconds, evaluation.seconds, "s")
    compare("Evaluation's memory", large_evaluation.megabytes, evaluation.megabytes, "MB")


if __name__ == "__main__":
    main()
