"""Latency and start-up beside an earlier release's, on Spider's databases and on the bundled KB.

    git archive 8c1c8af --prefix=release/ | tar -x -C /tmp
    python -m venv /tmp/release/.venv && /tmp/release/.venv/bin/pip install /tmp/release
    python benchmarks/against_release.py /tmp/release/.venv/bin/python SPIDER

Both answer from the same CSV dumps of the databases that the parser was not trained on. They take
turns, a KB at a time, and each question is asked once, so no cache has seen it.
"""

import argparse
import csv
import json
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
from measuring import compare, process_cost

from kbqa.evaluation.question_files import read_questions
from kbqa.parser.training.corpus import is_set_aside

WORLD = Path(__file__).parent / "everyday" / "validation" / "world" / "questions.jsonl"
TIMER = """
import json, sys, time
from kbqa import KBQA, KBQAError
files, questions = json.load(sys.stdin)
times = []
try:
    qa = KBQA.open(files)
    for question in questions:
        started = time.perf_counter()
        qa.ask(question)
        times.append(1000 * (time.perf_counter() - started))
except KBQAError:
    times = []
print(json.dumps(times[2:]))  # the first ones open the networks
"""


def dumped(database: Path, folder: Path) -> Iterator[str]:
    folder.mkdir()
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            cursor = connection.execute(f'SELECT * FROM "{name}"')
            if rows := cursor.fetchall():
                with (path := folder / f"{name}.csv").open(
                    "w", encoding="utf-8", newline=""
                ) as file:
                    csv.writer(file).writerows(
                        [[column[0] for column in cursor.description], *rows]
                    )
                yield str(path)


def timed(python: str, files: list[str], questions: list[str], folder: str) -> list[float]:
    given = json.dumps([files, questions])
    done = subprocess.run(
        [python, "-c", TIMER],
        input=given,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        cwd=folder,
    )
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the earlier release's")
    parser.add_argument("spider", type=Path)
    given = parser.parse_args()
    pythons, asked = (sys.executable, given.python), dict[str, list[str]]()
    for question in read_questions(given.spider / "train.json"):
        if is_set_aside("spider", question.kb):
            asked.setdefault(question.kb, []).append(question.text)
    with tempfile.TemporaryDirectory() as folder:
        databases = given.spider.resolve() / "database"
        spider = [
            (list(dumped(databases / n / f"{n}.sqlite", Path(folder, n))), q)
            for n, q in asked.items()
        ]
        world: list[tuple[list[str], list[str]]] = [
            ([], [q.text for q in read_questions(WORLD)])
        ] * 4
        for name, kbs in (("Spider", spider), ("Bundled KB", world)):
            pairs = [[timed(python, *kb, folder) for python in pythons] for kb in kbs]
            own, old = (np.concatenate(side) for side in zip(*filter(all, pairs), strict=True))
            compare(f"{name}, median", float(np.median(own)), float(np.median(old)), "ms")
            slowest = np.percentile([own, old], 99, axis=1)
            compare(f"{name}, 99th percentile", slowest[0], slowest[1], "ms")
    ask = ("-I", "-m", "kbqa", "ask", "what is the capital of Kenya?")
    costs = [[process_cost(*ask, python=python) for python in pythons] for _ in range(5)]
    now, before = zip(*costs, strict=True)
    compare("A cold ask", median(c.seconds for c in now), median(c.seconds for c in before), "s")
    compare("Its memory", now[-1].megabytes, before[-1].megabytes, "MB")


if __name__ == "__main__":
    main()
