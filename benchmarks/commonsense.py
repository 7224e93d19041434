"""The bundled adapters: decoding time, and how well everyday questions are matched.

python benchmarks/commonsense.py
"""

import csv
from pathlib import Path
from statistics import median

from measuring import compare, milliseconds, process_cost

from kbqa import KBQA
from kbqa.commonsense import CommonsenseModel
from kbqa.commonsense.decoding import Decoding
from kbqa.commonsense.model import query_of, tails_of
from kbqa.commonsense.prompts import Query

QUESTIONS = Path(__file__).with_name("everyday-questions")


def rows_of(name: str) -> list[dict[str, str]]:
    with (QUESTIONS / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def time_decoding() -> None:
    model = CommonsenseModel()
    rows = [row for row in rows_of("held-out") if row["head"]]
    queries = [query_of(model, (row["head"], row["relation"].split()[-1])) for row in rows]
    found: dict[bool, dict[Query, list[str]]] = {True: {}, False: {}}

    def times(cache: bool) -> list[float]:
        def decode(query: Query) -> None:
            tails = next(tails_of(model, [query], Decoding(cache=cache)))
            found[cache][query] = [tail for tail, _ in tails]

        return milliseconds(decode, queries)

    batches = [queries]
    list(tails_of(model, queries, Decoding("greedy")))  # loads both adapters
    [batched] = milliseconds(lambda batch: list(tails_of(model, batch, Decoding())), batches)
    cached, uncached = times(True), times(False)
    compare("Ten tails, median, cached / uncached", median(cached), median(uncached), "ms")
    compare("The slowest query", max(cached), max(uncached), "ms")
    compare("All queries, batched / one by one", batched, sum(cached), "ms")
    same = sum(found[True][query] == found[False][query] for query in queries)
    print(f"The same tails, in the same order: {same} of {len(queries)} queries")


def time_start() -> None:
    command = "-m", "kbqa", "ask", "what is a hammer used for?"
    generated, declined = process_cost(*command, "--commonsense"), process_cost(*command)
    compare("kbqa ask, with --commonsense / without", generated.seconds, declined.seconds, "s")
    compare("Its memory", generated.megabytes, declined.megabytes, "MB")


def count_matches() -> None:
    qa = KBQA.open(commonsense=True)
    for name in ("validation", "held-out"):
        right = wrong = invented = everyday = 0
        for row in (rows := rows_of(name)):
            result = qa.ask(row["question"])
            everyday += bool(row["head"])
            if result.source != "generated" or result.subject is None:
                continue
            if not row["head"]:
                invented += 1
                continue
            has_head = result.subject.label.lower() == row["head"].lower()
            is_right = has_head and result.path[0].relation in row["relation"].split()
            right, wrong = right + is_right, wrong + (not is_right)
        print(
            f"{name}: of {everyday} everyday questions, {right} are matched rightly and {wrong} "
            f"wrongly. Of {len(rows) - everyday} others, {invented} get generated answers."
        )


if __name__ == "__main__":
    time_start()
    time_decoding()
    count_matches()
