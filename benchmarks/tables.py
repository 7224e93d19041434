"""A large CSV: its first answer beside DuckDB's own load, and a grouped total beside its SQL.

python benchmarks/tables.py [--rows 1000000] [--out FOLDER]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from random import Random
from statistics import median

import duckdb
from measuring import compare, process_cost

from kbqa import KBQA
from kbqa.api import pipeline_of
from kbqa.engines.tables import Tables
from kbqa.query.json_form import query_from_json

HEADER = "order id,date,customer,region,product,quantity,unit price,revenue"
QUESTION = "what is the total revenue by region?"
SMALL_ROWS = 100
LOAD = "import sys, duckdb; duckdb.read_csv(sys.argv[1]).create('orders')"


def write_orders(folder: Path, rows: int) -> Path:
    """Every row has an id of its own, and a customer has about 20 orders."""
    rng = Random(0)

    def word() -> str:
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()

    days = [date(2020, 1, 1) + timedelta(day) for day in range(5 * 365)]
    customers = [f"{word()} {word()}" for _ in range(rows // 20)]
    choices = days, customers, ("North", "South", "East", "West"), [word() for _ in range(200)]
    folder.mkdir(parents=True, exist_ok=True)
    with (path := folder / "orders.csv").open("w", encoding="utf-8") as file:
        print(HEADER, file=file)
        for number in range(rows):
            chosen = ",".join(str(rng.choice(own)) for own in choices)
            count, price = rng.randint(1, 20), rng.randint(100, 50_000) / 100
            file.write(f"ORD-{number:08},{chosen},{count},{price:.2f},{count * price:.2f}\n")
    return path


def cpu_milliseconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(9):
        started = time.process_time()
        job()
        times.append(1000 * (time.process_time() - started))
    return median(times)


def measure(folder: Path, rows: int) -> None:
    large, small = write_orders(folder / "large", rows), write_orders(folder / "small", SMALL_ROWS)
    baseline = process_cost("-c", LOAD, large)
    first = process_cost("-m", "kbqa", "ask", QUESTION, "--kb", large)
    compare("First answer / read_csv, CPU", first.cpu_seconds, baseline.cpu_seconds, "s")
    compare("First answer / read_csv, memory", first.megabytes, baseline.megabytes, "MB")

    large_kb, small_kb = KBQA.open(large, min_confidence=0), KBQA.open(small, min_confidence=0)
    result = large_kb.ask(QUESTION)
    engine = duckdb.connect()
    engine.read_csv(str(large)).create("orders")
    sql = "SELECT region, sum(revenue) FROM orders GROUP BY region"
    totals = {region: round(total) for region, total in engine.execute(sql).fetchall()}
    if totals != {region: round(float(total or 0)) for region, total in result.rows}:
        raise SystemExit(f"The totals are {totals}, and the answer is {result.rows}.")
    tables, query = Tables(pipeline_of(large_kb).index), query_from_json(result.tree)
    question = cpu_milliseconds(lambda: small_kb.ask(QUESTION))
    again = cpu_milliseconds(lambda: large_kb.ask(QUESTION))
    print(f"The question takes {question:.1f} ms on {SMALL_ROWS} rows")
    for name, job in (
        ("its own SQL", lambda: tables.run(query)),  # which also finds the rows behind each total
        ("a bare GROUP BY", lambda: engine.execute(sql).fetchall()),
    ):
        allowed = cpu_milliseconds(job) + 2 * question
        compare(f"Grouped total / ({name} + 2 small questions)", again, allowed, "ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--out", type=Path, help="keep the files and their cache here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.out or Path(scratch)
        os.environ["KBQA_CACHE"] = str(folder / "cache")
        measure(folder, given.rows)


if __name__ == "__main__":
    main()
