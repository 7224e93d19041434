"""PostgreSQL beside local files. Each run makes a schema `kbqa_benchmark`, and drops it again.

python benchmarks/databases.py spider URL spider/dev.json [NAME...]
python benchmarks/databases.py large URL [--rows 10000000]
"""

import argparse
import json
import sqlite3
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import psycopg
from measuring import milliseconds, process_cost

from kbqa import KBQA, ReadOptions, Result
from kbqa.evaluation.many_kbs import kb_file
from kbqa.sources.quoting import quoted

SCHEMA = "kbqa_benchmark"
OPTIONS = ReadOptions(schemas=(SCHEMA,))
ORDERS = """
    CREATE TABLE orders AS SELECT n AS id, DATE '2020-01-01' + n % 1826 AS date,
        (ARRAY['North', 'South', 'East', 'West'])[1 + n / 3 % 4] AS region,
        'Product ' || n % 211 AS product, 1 + n % 19 AS quantity,
        CAST(n::bigint * 7919 % 9999991 / 100.0 AS numeric(10, 2)) AS revenue
    FROM generate_series(1, {rows}) AS n;
    ALTER TABLE orders ADD PRIMARY KEY (id)
"""
TURNS = 3  # the fastest of each counts
COUNT = "how many orders are there?"
QUESTIONS = (
    COUNT,
    "what is the total revenue by region?",
    "how many orders are from the North?",
    "what is the average quantity in 2023?",
    "which order has the highest revenue?",
    "which product has the highest total revenue?",
)
ASK = """
import sys, kbqa
qa = kbqa.KBQA.open(sys.argv[1], options=kbqa.ReadOptions(schemas=sys.argv[2]))
qa.time_limit = 0
qa.ask_many(sys.argv[3:])
"""


@contextmanager
def scratch_schema(url: str) -> Iterator[Any]:
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE SCHEMA {SCHEMA}; SET search_path = {SCHEMA}")
        try:
            yield server
        finally:
            server.execute(f"DROP SCHEMA {SCHEMA} CASCADE")


def copy_database(path: Path, server: Any) -> None:
    """A column gets its values' type, or text. A key is declared wherever it holds."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as source:
        source.text_factory = lambda data: data.decode(errors="replace")
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        tables = {name.lower(): name for (name,) in source.execute(listed)}
        headers = {name: copy_table(name, source, server) for name in tables.values()}
        for table in tables.values():
            links = 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)'
            for own, other, key in source.execute(links, [table]).fetchall():
                with suppress(psycopg.Error, KeyError):
                    other = tables[other.lower()]
                    key = f"({headers[other][key.lower()]})" if key else ""
                    server.execute(
                        f"ALTER TABLE {quoted(table)} ADD FOREIGN KEY "
                        f"({headers[table][own.lower()]}) REFERENCES {quoted(other)} {key}"
                    )


def copy_table(name: str, source: sqlite3.Connection, server: Any) -> dict[str, str]:
    cursor, table = source.execute(f"SELECT * FROM {quoted(name)}"), quoted(name)
    headers, rows = (
        {own[0].lower(): quoted(own[0]) for own in cursor.description},
        cursor.fetchall(),
    )
    columns = []
    for place, header in enumerate(headers.values()):
        kinds = {type(row[place]) for row in rows} - {type(None)} or {str}
        kind = "bigint" if kinds <= {int} else "float8" if kinds <= {int, float} else "text"
        columns.append(f"{header} {kind}")
    server.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
    with server.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    keys = source.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [name])
    with suppress(psycopg.Error):
        server.execute(
            f"ALTER TABLE {table} ADD PRIMARY KEY ({', '.join(quoted(k) for (k,) in keys)})"
        )
    return headers


def rows_of(result: Result) -> Counter[tuple[Any, ...]]:
    return (
        Counter(
            tuple(round(cell, 4) if isinstance(cell, float) else cell for cell in row)
            for row in result.rows
        )
        if result.total_rows <= len(result.rows)
        else Counter([(result.total_rows,)])
    )


def spider(url: str, file: Path, names: list[str]) -> None:
    """Two declines are the same too, so the share among the answered is given as well."""
    questions = json.loads(file.read_text(encoding="utf-8"))
    counts: Counter[str] = Counter()
    for name in names or sorted({question["db_id"] for question in questions}):
        path, texts = kb_file(file.with_name("database"), name), []
        texts += [question["question"] for question in questions if question["db_id"] == name]
        with scratch_schema(url) as server:
            copy_database(path, server)
            local, live = KBQA.open(path), KBQA.open(url, options=OPTIONS)
            own: Counter[str] = Counter()
            for text in texts:
                wanted, found = local.ask(text), live.ask(text)
                is_same, is_answered = (
                    rows_of(wanted) == rows_of(found),
                    bool(wanted.rows or found.rows),
                )
                own.update(asked=1, same=is_same, answered=is_answered, alike=is_same * is_answered)
                if not is_same:
                    print(
                        f"  {text}",
                        *(f"    {r!r:.150}\n    {r.query} {r.rows[:2]}" for r in (wanted, found)),
                        sep="\n",
                    )
        print(f"{name}: {own['same']} of {own['asked']}", flush=True)
        counts += own
    print(f"the same: {counts['same']} of {counts['asked']}")
    print(f"of those that either answers: {counts['alike']} of {counts['answered']}")


def large(url: str, rows: int) -> None:
    with scratch_schema(url) as server, tempfile.TemporaryDirectory() as folder:
        server.execute(ORDERS.format(rows=rows))
        server.execute("VACUUM ANALYZE orders")
        small = Path(folder, "orders.csv")
        with server.cursor().copy("COPY (TABLE orders LIMIT 2000) TO STDOUT CSV HEADER") as copy:
            small.write_bytes(b"".join(copy))
        cost = process_cost("-c", ASK, url, SCHEMA, *QUESTIONS)
        print(f"{rows:,} rows: {cost.megabytes:.0f} MB")
        local, live = KBQA.open(small), KBQA.open(url, options=OPTIONS)
        live.time_limit = 0
        server.execute("SET plan_cache_mode = force_custom_plan")
        for question in QUESTIONS:
            compare(question, local, live, server)
        server.execute("INSERT INTO orders (id) VALUES (0)")
        print(f"after one more row: {live.ask(COUNT).rows[0][0]:,}")


def compare(question: str, local: KBQA, live: KBQA, server: Any) -> None:
    """The question and its SQL take turns, so that both meet the same caches."""
    sql = live.ask(question).sql
    if sql is None:
        print(f"{question} was declined")
        return
    allowed = 2 * median(milliseconds(local.ask, [question] * 9))
    started, asked, own = time.process_time(), [], []
    for _ in range(TURNS):
        asked += milliseconds(live.ask, [question])
        own += milliseconds(server.execute, [sql])
    cpu, whole, of_sql = 1000 * (time.process_time() - started) / TURNS, min(asked), min(own)
    print(f"{question}\n  {whole:.0f} / ({of_sql:.0f} + {allowed:.0f}) ms = ", end="")
    print(f"{whole / (of_sql + allowed):.2f}; kbqa's own CPU time is {cpu:.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["spider", "large"])
    parser.add_argument("url")
    parser.add_argument("questions", type=Path, nargs="?")
    parser.add_argument("names", nargs="*", help="Databases. Default: all that are asked about.")
    parser.add_argument("--rows", type=int, default=10_000_000)
    arguments = parser.parse_args()
    if arguments.measure == "large":
        large(arguments.url, arguments.rows)
    else:
        spider(arguments.url, arguments.questions, arguments.names)


if __name__ == "__main__":
    main()
