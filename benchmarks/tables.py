"""The first answer from a table of 10,000 rows and 10 columns, and from one ten times as long.

python benchmarks/tables.py
"""

import csv
import os
import tempfile
from pathlib import Path
from random import Random

from measuring import compare, process_cost

HEADER = "name,manager,department,city,salary,start date,email,phone,title,age"


def write_table(path: Path, rows: int) -> str:
    """Returns a row's name."""
    rng = Random(0)

    def word() -> str:
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()

    names, places = [f"{word()} {word()}" for _ in range(rows)], [word() for _ in range(300)]
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(HEADER.split(","))
        for number, name in enumerate(names):
            date = f"{rng.randint(1995, 2024)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            place = names[number // 8], rng.choice(places[:20]), rng.choice(places[20:])
            contact = f"{name.replace(' ', '.').lower()}@example.org", f"555-{number:06}"
            job = rng.choice(("analyst", "engineer", "clerk")), rng.randint(20, 65)
            table.writerow((name, *place, rng.randint(20_000, 150_000), date, *contact, *job))
    return names[-1]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KBQA_CACHE"] = folder
        costs = []
        for rows in (10_000, 100_000):
            path = Path(folder, f"staff{rows}.csv")
            question = f"who does {write_table(path, rows)} report to?"
            costs.append(process_cost("-m", "kbqa", "ask", question, "--kb", path))
    small, large = costs
    compare("Time, 100,000 rows / 10,000", large.seconds, small.seconds, "s")
    compare("Memory, 100,000 rows / 10,000", large.megabytes, small.megabytes, "MB")


if __name__ == "__main__":
    main()
