"""32 HTTP clients beside a loop over `qa.ask`: throughput, errors, sameness and memory.

    python benchmarks/serving.py [--seconds 60] [--kb FILE --questions FILE]

The exit status is 1 if a reply fails or differs, or if memory or throughput misses its bound.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

import psutil

from kbqa import KBQA

LEAST_SHARE = 0.7
MOST_GROWTH = 1.05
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


def loop_rate(qa: KBQA, questions: list[str], seconds: float) -> float:
    start, asked, turns = time.perf_counter(), 0, cycle(questions)
    while time.perf_counter() - start < seconds:
        qa.ask(next(turns))
        asked += 1
    return asked / (time.perf_counter() - start)


@contextmanager
def server(kb: str | None) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "kbqa", "serve", "--port", "0", *(["--kb", kb] if kb else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if found := re.match(r"Serving .* at http://([^/]+)", line):
                    yield psutil.Process(process.pid), found[1]
                    return
                print(line, end="", file=sys.stderr)
            raise SystemExit("The server did not start.")
        finally:
            process.terminate()


def fetch(connection: HTTPConnection, path: str) -> bytes | None:
    """The body of a good reply."""
    try:
        connection.request("GET", path)
        reply = connection.getresponse()
        body = reply.read()
    except (OSError, HTTPException):
        connection.close()
        return None
    return body if reply.status == 200 else None


def client(address: str, expected: dict[str, bytes | None], first: int, end: float) -> Counter[str]:
    counts: Counter[str] = Counter()
    turns = islice(cycle(expected), first, None)
    with closing(HTTPConnection(address, timeout=60)) as connection:
        while time.perf_counter() < end:
            body = fetch(connection, path := next(turns))
            counts["errors" if body is None else "same" if body == expected[path] else "other"] += 1
    return counts


def measure(kb: str | None, questions: list[str], clients: int, seconds: float) -> dict[str, float]:
    qa = KBQA.open(kb)
    qa.ask_many(questions)  # warms its caches, as the single client warms the server's
    in_loop = loop_rate(qa, questions, seconds)
    with server(kb) as (process, address), ThreadPoolExecutor(clients) as pool:
        paths = [f"/api/ask?{urlencode({'q': question})}" for question in questions]
        with closing(HTTPConnection(address)) as connection:
            expected = {path: fetch(connection, path) for path in paths}
        start, megabytes, cpu_before = time.perf_counter(), [], sum(process.cpu_times()[:2])
        running = [
            pool.submit(client, address, expected, n, start + seconds) for n in range(clients)
        ]
        while wait(running, seconds / 30).not_done:
            megabytes.append(process.memory_info().rss / 1e6)
        counts = sum((done.result() for done in running), Counter[str]())
        over_http = counts["same"] / (time.perf_counter() - start)
        cpu_seconds = sum(process.cpu_times()[:2]) - cpu_before
    third = max(len(megabytes) // 3, 1)
    return {
        "loop_per_second": round(in_loop, 1),
        "http_per_second": round(over_http, 1),
        "share_of_loop": round(over_http / in_loop, 3),
        "server_cpu_ms_per_request": round(1000 * cpu_seconds / counts.total(), 2),
        "requests": counts.total(),
        "errors": counts["errors"],
        "different_answers": counts["other"],
        "first_third_mb": round(statistics.median(megabytes[:third]), 1),
        "last_third_mb": round(statistics.median(megabytes[-third:]), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="for the loop, then for HTTP")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--kb", help="default: the world KB")
    parser.add_argument("--questions", type=Path, help="a file with one question a line")
    given = parser.parse_args()
    lines = given.questions.read_text("utf-8").splitlines() if given.questions else WORLD_QUESTIONS
    figures = measure(given.kb, [q for q in lines if q.strip()], given.clients, given.seconds)
    print(json.dumps(figures, indent=2))
    is_slow = figures["share_of_loop"] < LEAST_SHARE
    has_grown = figures["last_third_mb"] > MOST_GROWTH * figures["first_third_mb"]
    sys.exit(bool(figures["errors"] or figures["different_answers"] or is_slow or has_grown))


if __name__ == "__main__":
    main()
