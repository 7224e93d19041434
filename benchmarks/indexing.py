"""Building a Freebase index, beside pyoxigraph's on-disk load of the same facts and names.

python benchmarks/indexing.py FACTS NAMES --out INDEX
"""

import argparse
import tempfile
from pathlib import Path

from measuring import compare, process_cost

LOAD = (
    "import sys, pyoxigraph as o; store = o.Store(sys.argv[1]);"
    "store.bulk_load(path=sys.argv[2], format=o.RdfFormat.N_TRIPLES); store.flush()"
)


def write_ntriples(facts: Path, names: Path, out: Path) -> None:
    """This conversion is not timed."""
    with out.open("w", encoding="utf-8") as file:
        with facts.open(encoding="utf-8") as lines:
            for line in lines:
                subject, relation, *targets = line.replace("www.freebase.com/", "fb:").split()
                file.writelines(f"<{subject}> <{relation}> <{target}> .\n" for target in targets)
        with names.open(encoding="utf-8") as lines:
            for line in lines:
                subject, relation, text = line.split("\t")[:3]
                text = text[1:-1].replace("\\", "").replace('"', "'")
                file.write(f'{subject.replace(".", "/")} {relation} "{text}" .\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    parser.add_argument("names", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    own = process_cost(
        "-m", "kbqa", "index", given.facts, "--names", given.names, "--out", given.out
    )
    size = sum(file.stat().st_size for file in given.out.iterdir()) / 2**20
    print(
        f"kbqa index: {own.seconds:.1f} s, {own.megabytes:.0f} MB peak, {size:.0f} MB on disk",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        write_ntriples(given.facts, given.names, Path(folder, "all.nt"))
        baseline = process_cost("-c", LOAD, Path(folder, "store"), Path(folder, "all.nt"))
    compare("Time, kbqa / pyoxigraph", own.seconds, baseline.seconds, "s")


if __name__ == "__main__":
    main()
