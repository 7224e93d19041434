"""The share of Spider's training questions whose SQL, as a query tree, gives the gold rows.

    python benchmarks/gold_trees.py spider/train.json

It is the most that a parser could get right. The folder `database` lies beside the file.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from kbqa.answering.opening import bundled_matcher
from kbqa.engines.engine import QueryError
from kbqa.engines.rows import rows_of
from kbqa.engines.tables import Tables
from kbqa.errors import KBQAError
from kbqa.parser.program import ProgramError
from kbqa.parser.training.examples import Lessons
from kbqa.parser.training.from_sql import program_of
from kbqa.query.gold import Gold, gold_from_sql
from kbqa.store.source import KBSource

RIGHT, LEFT_OUT = "gives the gold rows", "has an empty gold result, and is left out"
EVERY_ROW = 10_000_000


class Database:
    def __init__(self, path: Path, folder: Path) -> None:
        index = KBSource.of(path).build(folder / "index")
        self._lessons, self._tables = (
            Lessons(index, bundled_matcher(), Random(0)),
            Tables(index, False),
        )
        self._linked = self._lessons.link("which")  # the values come from the SQL

    def outcome(self, sql: str, gold: Gold) -> str:
        try:
            program = program_of(sql, self._lessons.catalog)
        except ProgramError:
            return "makes no program"
        try:
            fetched = self._tables.run(
                self._lessons.setting.query(program, self._linked)[0], EVERY_ROW
            )
        except ProgramError:
            return "makes no tree"
        except QueryError:
            return "makes a tree that cannot be run"
        return RIGHT if gold.is_met_by(rows_of(fetched, only_asked=True)) else "gives other rows"


def outcomes(path: Path, statements: Iterable[str]) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory(prefix="kbqa-") as folder:
        try:
            database = Database(path, Path(folder))
        except KBQAError:
            database = None  # a few published databases hold no rows
        for sql in statements:
            try:
                gold = gold_from_sql(path, sql)
            except KBQAError:
                yield sql, "fails in SQLite"
                continue
            if gold.is_empty:
                yield sql, LEFT_OUT
            else:
                yield sql, database.outcome(sql, gold) if database else "has no KB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--failures", action="store_true", help="print each SQL that fails")
    arguments = parser.parse_args()
    asked: dict[str, Counter[str]] = {}
    for item in json.loads(arguments.questions.read_text(encoding="utf-8")):
        asked.setdefault(item["db_id"], Counter())[item["query"]] += 1
    counts: Counter[str] = Counter()
    for name, statements in asked.items():
        path = arguments.questions.with_name("database") / name / f"{name}.sqlite"
        for sql, outcome in outcomes(path, statements):
            counts[outcome] += statements[sql]
            if arguments.failures and outcome not in (RIGHT, LEFT_OUT):
                print(name, outcome, " ".join(sql.split()), sep="\t", flush=True)
    for outcome, count in counts.most_common():
        print(f"{count:6,} whose SQL {outcome}")
    counted = counts.total() - counts[LEFT_OUT]
    print(f"Gold rows: {counts[RIGHT]:,} / {counted:,} questions = {counts[RIGHT] / counted:.1%}")


if __name__ == "__main__":
    main()
