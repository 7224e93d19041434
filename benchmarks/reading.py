"""How many real tables and databases open, and what share of their cells cannot be typed.

python benchmarks/reading.py wikitablequestions/tables spider/database [--worst 10]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from kbqa import KBQAError
from kbqa.catalog.building import read_contents
from kbqa.store.source import KBSource


def count_cells(file: Path) -> Counter[str]:
    """`typed` counts the cells in columns of numbers, dates and flags."""
    with tempfile.TemporaryDirectory() as scratch:
        contents = read_contents(KBSource.of(file).build(Path(scratch, "index")))
    counts: Counter[str] = Counter()
    for cells in contents.cells.values():
        counts["cells"] += len(cells.codes)
        if cells.numbers is not None:
            counts["typed"] += len(cells.codes)
            unread = int(np.isnan(cells.numbers)[cells.codes].sum())
            counts["doubtful" if cells.problem else "unread"] += unread
    return counts


def report(folder: Path, worst: int) -> None:
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".csv", ".sqlite"))
    counts = {}
    for file in files:
        try:
            counts[file] = count_cells(file)
        except KBQAError as error:
            print(f"Refused: {error}")
    total = sum(counts.values(), Counter[str]())
    typed = total["typed"] or 1
    print(
        f"{folder}: {len(counts):,} of {len(files):,} open, with {total['cells']:,} cells. Of "
        f"{total['typed']:,} in typed columns, {total['unread'] / typed:.2%} cannot be read, and "
        f"{total['doubtful'] / typed:.2%} are in a column with unclear dates or mixed currencies."
    )
    for file in sorted(counts, key=lambda file: -counts[file]["unread"])[:worst]:
        print(f"  {file.name}: {counts[file]['unread']:,} of {counts[file]['typed']:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--worst", type=int, default=5, help="how many files to list")
    given = parser.parse_args()
    for folder in given.folders:
        report(folder, given.worst)


if __name__ == "__main__":
    main()
