"""The server under load: waiting times beside batches, a second worker's gain, and sameness.

    python benchmarks/serving.py [--seconds 30] [--kb FILE --questions FILE]

It needs two idle cores. It fails if a reply fails or differs, or if a ratio misses its bound.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from measuring import milliseconds

from kbqa import KBQA
from kbqa.linking.question import MAX_CHARACTERS, MAX_WORDS

BATCHES, BATCH_SIZE = 4, 100
MOST_HEALTH_RATIO, MOST_QUESTION_RATIO, MOST_LONGEST_RATIO = 20, 10, 20
LEAST_GAIN = 1.6
LEAST_SHARE = 0.7
MOST_GROWTH = 1.05
ROUNDS = 3  # the loop and the servers take turns, since the machine's speed drifts
WORLD_QUESTIONS = [
    wording.format(country)
    for country in ("Kenya", "Peru", "Japan", "Norway", "Canada", "India", "Chile", "Atlantis")
    for wording in (
        "What is the capital of {}?",
        "Which currency does {} use?",
        "Which countries border {}?",
        "How many people live in {}?",
        "What is the population of the capital of {}?",
    )
]


class Server(NamedTuple):
    process: psutil.Process
    address: str
    expected: dict[str, bytes]  # what a single client got for each question's path

    def megabytes(self) -> float:
        return sum(own.memory_info().rss for own in (self.process, *self.process.children())) / 1e6


@contextmanager
def server(kb: str | None, questions: list[str], workers: int) -> Iterator[Server]:
    command = [sys.executable, "-m", "kbqa", "serve", "--port", "0", "--workers", str(workers)]
    command += ["--kb", kb] if kb else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if found := re.match(r"Serving .* at http://([^/]+)", line):
                    expected = first_replies(found[1], questions, workers)
                    yield Server(psutil.Process(process.pid), found[1], expected)
                    return
                print(line, end="", file=sys.stderr)
            raise SystemExit("The server did not start.")
        finally:
            process.terminate()


def first_replies(address: str, questions: list[str], workers: int) -> dict[str, bytes]:
    """The workers take turns, so asking once for each warms the caches of all."""
    paths = [f"/api/ask?{urlencode({'q': question})}" for question in questions]
    with closing(HTTPConnection(address)) as connection:
        return {path: fetch(connection, path) for path in paths for _ in range(workers)}


def fetch(connection: HTTPConnection, path: str, body: str | None = None) -> bytes:
    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    content = reply.read()
    if reply.status != 200:
        raise HTTPException(f"{path}: {reply.status} {content[:200]!r}")
    return content


def probes(served: Server) -> Iterator[tuple[float, float]]:
    """The milliseconds of a health check and of a question, again and again."""

    def timed(path: str) -> float:
        time.sleep(0.05)  # or each would arrive just as a batch's question begins
        started = time.perf_counter()
        fetch(connection, path)
        return 1000 * (time.perf_counter() - started)

    with closing(HTTPConnection(served.address, timeout=120)) as connection:
        for path in cycle(served.expected):
            yield timed("/healthz"), timed(path)


def beside_batches(served: Server, questions: list[str]) -> bool:
    body = json.dumps({"questions": list(islice(cycle(questions), BATCH_SIZE))})

    def send_batch() -> None:
        with closing(HTTPConnection(served.address, timeout=600)) as connection:
            fetch(connection, "/api/batch", body)

    idle, busy = list(islice(probes(served), 40)), []
    with ThreadPoolExecutor(BATCHES) as pool:
        batches = [pool.submit(send_batch) for _ in range(BATCHES)]
        for probe in probes(served):
            busy.append(probe)
            if any(batch.done() for batch in batches):
                break
    for batch in batches:
        batch.result()
    holds = []
    bounds = {"/healthz": MOST_HEALTH_RATIO, "A single question": MOST_QUESTION_RATIO}
    for place, (name, bound) in enumerate(bounds.items()):
        usual = statistics.median(probe[place] for probe in idle)
        times = sorted(probe[place] for probe in busy)
        median, slow = statistics.median(times), times[int(0.95 * len(times))]
        figures = f"median {median:.1f} / {usual:.1f} ms idle = {median / usual:.1f}"
        figures += f", 95th percentile {slow / usual:.1f}, worst {times[-1] / usual:.1f}"
        holds.append(report(f"{name} beside {BATCHES} batches", figures, slow <= bound * usual))
    return all(holds)


def longest_question(qa: KBQA, questions: list[str]) -> bool:
    """As many names and relations as fit into one, taken from all the questions."""
    words = dict.fromkeys(word.strip("?") for question in questions for word in question.split())
    text = " ".join(islice(cycle(words), MAX_WORDS))
    longest = milliseconds(qa.ask, [textwrap.shorten(text, MAX_CHARACTERS, placeholder="")])[0]
    usual = statistics.median(milliseconds(qa.ask, questions))
    holds = longest <= MOST_LONGEST_RATIO * usual
    return report("The longest question against the median", ratio(longest, usual, "ms"), holds)


def loop_rate(qa: KBQA, questions: list[str], seconds: float) -> float:
    start, asked, turns = time.perf_counter(), 0, cycle(questions)
    while time.perf_counter() - start < seconds:
        qa.ask(next(turns))
        asked += 1
    return asked / (time.perf_counter() - start)


def http_rate(served: Server, clients: int, seconds: float, counts: Counter[str]) -> float:
    """Of right replies. `counts` gains those, the different ones and the errors."""

    def client(first: int) -> Counter[str]:
        own: Counter[str] = Counter()
        turns = islice(cycle(served.expected.items()), first, None)
        with closing(HTTPConnection(served.address, timeout=60)) as connection:
            while time.perf_counter() < start + seconds:
                path, expected = next(turns)
                try:
                    own["same" if fetch(connection, path) == expected else "different"] += 1
                except (OSError, HTTPException):
                    own["failed"] += 1
                    connection.close()
        return own

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        new = sum(pool.map(client, range(clients)), Counter[str]())
    counts.update(new)
    return new["same"] / (time.perf_counter() - start)


def throughput(
    qa: KBQA, kb: str | None, questions: list[str], clients: int, seconds: float
) -> bool:
    counts, rounds, sizes = Counter[str](), [], []
    with server(kb, questions, 1) as one, server(kb, questions, 2) as two:
        for _ in range(ROUNDS):
            over_http = [http_rate(own, clients, seconds / ROUNDS, counts) for own in (one, two)]
            rounds.append((loop_rate(qa, questions, seconds / ROUNDS), *over_http))
            sizes.append((one.megabytes(), two.megabytes()))
    in_loop, alone, both = map(statistics.mean, zip(*rounds, strict=True))
    holds = [
        report(
            "Two workers against one", ratio(both, alone, "a second"), both >= LEAST_GAIN * alone
        ),
        report(
            "One against a loop", ratio(alone, in_loop, "a second"), alone >= LEAST_SHARE * in_loop
        ),
        report("Replies", str(dict(counts)), counts["same"] == counts.total()),
    ]
    for name, first, last in zip(("one worker", "two"), sizes[0], sizes[-1], strict=True):
        title = f"Memory of {name}, last round against first"
        holds.append(report(title, ratio(last, first, "MB"), last <= MOST_GROWTH * first))
    return all(holds)


def ratio(own: float, baseline: float, unit: str) -> str:
    return f"{own:.1f} / {baseline:.1f} {unit} = {own / baseline:.2f}"


def report(name: str, figures: str, holds: bool) -> bool:
    print(f"{name}: {figures}{'' if holds else ' (MISSES ITS BOUND)'}", flush=True)
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="for each throughput")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--kb", help="default: the world KB")
    parser.add_argument("--questions", type=Path, help="a file with one question a line")
    given = parser.parse_args()
    lines = given.questions.read_text("utf-8").splitlines() if given.questions else WORLD_QUESTIONS
    questions = [line for line in lines if line.strip()]
    with server(given.kb, questions, 1) as served:
        holds = [beside_batches(served, questions)]
    os.environ["OMP_NUM_THREADS"] = "1"  # from here on, in this process and in the servers
    qa = KBQA.open(given.kb)
    qa.ask_many(questions)  # warms its caches, as the first client warms a server's
    holds.append(longest_question(qa, questions))
    holds.append(throughput(qa, given.kb, questions, given.clients, given.seconds))
    sys.exit(not all(holds))


if __name__ == "__main__":
    main()
