"""What it costs to refuse a file that is beyond a limit, with 2 GB of address space. Linux only.

python benchmarks/limits.py [MORE FILES]
"""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from openpyxl import Workbook

CAP_BYTES = 2 * 2**30
FACT = "<a:a> <a:p> "


def write_inputs(folder: Path) -> list[Path]:
    texts = {
        "long-line.csv": "a,b\n" + "1," * 25_000_000,
        "long-line.txt": "a|b|c" * 10_000_000,
        "long-literal.ttl": f'{FACT}"{"x" * 20_000_000}" .',
        "nested.ttl": FACT + "[ <a:p> " * 100_000 + "1" + "]" * 100_000 + ".",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "expands.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 10_000_000))
    book = Workbook()
    sheet = book.worksheets[0]
    sheet["A1"], sheet["B1"], sheet["XFD5000"] = "name", "age", "stray"
    book.save(folder / "stray-cell.xlsx")
    return sorted(folder.iterdir())


def cost(file: Path) -> tuple[float, str]:
    """The CPU seconds of `kbqa info`, and the last line of its messages."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

    before = sum(os.times()[2:4])
    command = [sys.executable, "-m", "kbqa", "info", "--kb", str(file)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    if "Traceback" in done.stderr or done.returncode not in (0, 1):
        raise SystemExit(f"{file.name} ended badly:\n{done.stderr}")
    return sum(os.times()[2:4]) - before, "".join(done.stderr.splitlines()[-1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [*write_inputs(folder), *map(Path, sys.argv[1:])]
        os.environ["KBQA_CACHE"] = str(folder / "cache")
        (small := folder / "small.csv").write_text("name,age\nRex,3\n")
        start_up = cost(small)[0]
        print(f"A table of one row takes {start_up:.2f} s")
        for file in files:
            seconds, message = cost(file)
            print(f"{file.name}: {seconds / start_up:.1f} times that. {message}")


if __name__ == "__main__":
    main()
