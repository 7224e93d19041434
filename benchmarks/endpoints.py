"""Asking through Oxigraph's server, against asking the same triples as a file.

    python benchmarks/endpoints.py agreement benchmarks/held-out
    python benchmarks/endpoints.py size 200000

`agreement` takes a folder like that of own_kbs.py, and converts each KB that is not RDF. `size`
invents that many films, of six triples each. Both need the dev extra.
"""

import argparse
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np
from pyoxigraph import Literal, QuerySolutions, RdfFormat, Store

from kbqa import KBQA, Result
from kbqa.evaluation.question_files import read_questions
from kbqa.sources.graphs.vocabulary import RDF, RDFS
from kbqa.store.index import Index
from kbqa.store.source import KBSource

SITE = "http://example.org/"
GENRES = ("comedy", "drama", "horror", "western")


@contextmanager
def served(file: Path, folder: Path) -> Iterator[str]:
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or "oxigraph"
    store = tempfile.mkdtemp(dir=folder)
    subprocess.run([program, "load", "-l", store, "-f", file], check=True, capture_output=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "serve-read-only", "-l", store, "-b", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"sparql+http://127.0.0.1:{port}/query"
        finally:
            server.kill()


def as_ntriples(index: Index) -> Iterator[str]:
    """Each value stays the text that it was."""

    def term(node: int) -> str:
        key = index.key(node)
        return str(Literal(key)) if index.is_value[node] else f"<{SITE}thing/{quote(key, '')}>"

    entities = np.flatnonzero(~index.is_value).astype(np.int32)
    for node in entities.tolist():
        yield f"{term(node)} <{RDFS}label> {Literal(index.label(node))} ."
    for number, label in enumerate(index.types):
        yield f"<{SITE}class/{number}> <{RDFS}label> {Literal(label)} ."
        yield from (
            f"{term(n)} <{RDF}type> <{SITE}class/{number}> ." for n in index.members(number)
        )
    for number, relation in enumerate(index.relations):
        verb = f"<{SITE}property/{number}>"
        yield f"{verb} <{RDFS}label> {Literal(relation.label)} ."
        for subject, target in zip(*index.edges(entities, number), strict=True):
            yield f"{term(subject)} {verb} {term(target)} ."


def said(result: Result) -> tuple[str, list[str]]:
    return result.status, sorted(answer.label for answer in result.answers)


def gives_the_answer(result: Result, store: Store) -> bool:
    """Whether the first column of its SPARQL holds the answers, by id or by value."""
    found = store.query(result.sparql or "")
    assert isinstance(found, QuerySolutions)
    cells = {row[0].value for row in found if row[0] is not None}

    def plain(text: str) -> object:
        with suppress(ValueError):
            return round(float(text), 2)
        return text.removesuffix("T00:00:00Z")

    asked = next(place for place, column in enumerate(result.columns) if column.asked)
    ways = {a.id for a in result.answers}, {str(row[asked]) for row in result.rows}
    return any(set(map(plain, cells)) == set(map(plain, own)) for own in ways)


def agreement(sets: Path, folder: Path) -> None:
    for questions in sorted(sets.glob("*/questions.jsonl")):
        files, name = sorted(questions.parent.glob("kb/*")), questions.parent.name
        file, tally = files[0], Counter[str]()
        if file.suffix != ".ttl":
            file = folder / f"{name}.nt"
            file.write_text("\n".join(as_ntriples(KBSource.of(files).open())), "utf-8")
        local, store = KBQA.open(file), Store()
        store.load(path=file, format=RdfFormat.TURTLE)
        with served(file, folder) as url:
            remote = KBQA.open(url)
            for question in read_questions(questions):
                mine, theirs = local.ask(question.text), remote.ask(question.text)
                tally["questions"] += 1
                tally["as from the file"] += said(mine) == said(theirs)
                tally["answered from the file"] += mine.status == "answered"
                tally["with SPARQL"] += bool(mine.sparql)
                is_right = bool(mine.sparql) and gives_the_answer(mine, store)
                tally["which gives the answer"] += is_right
                if said(mine) != said(theirs) or (mine.sparql and not is_right):
                    print(f"  {mine!r}\n  {theirs!r}")
        print(
            f"{name}: " + ", ".join(f"{count} {what}" for what, count in tally.items()), flush=True
        )


def films(count: int) -> Iterator[str]:
    yield f"@prefix : <{SITE}> . @prefix rdfs: <{RDFS}> ."
    for n in range(count // 10):
        yield f':p{n} a :Person ; rdfs:label "{_word(n)} {_word(n * 7 + 3)}" .'
    for n in range(count):
        yield (
            f':f{n} a :Film ; rdfs:label "The {_word(n)} Affair" ; :genre "{GENRES[n % 4]}" ;'
            f" :director :p{n % (count // 10)} ; :minutes {60 + n % 100} ; :budget {1000 + n} ."
        )


def _word(number: int) -> str:
    syllables = ("ba", "de", "fi", "go", "ku", "la", "me", "ni", "ro", "su")
    return "".join(syllables[int(digit)] for digit in f"{number:03d}").capitalize()


def size(count: int, folder: Path) -> None:
    file, middle = folder / "films.ttl", count // 2 + 1
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(line + "\n" for line in films(count))
    director = middle % (count // 10)
    lookup = f"who is the director of The {_word(middle)} Affair?"
    questions = [
        ("how many films are there?", count),
        *[(lookup, f"{_word(director)} {_word(director * 7 + 3)}")] * 2,
        ("how many films have the genre comedy?", len(range(0, count, 4))),
        ("what is the total budget of all films?", sum(range(1000, 1000 + count))),
        ("which film has the highest budget?", f"The {_word(count - 1)} Affair"),
    ]
    with served(file, folder) as url:
        start = time.perf_counter()
        qa = KBQA.open(url)
        qa.time_limit = 0
        print(f"Opened in {time.perf_counter() - start:.1f} s")
        for question, answer in questions:
            start = time.perf_counter()
            result = qa.ask(question)
            seconds, is_right = time.perf_counter() - start, said(result)[1] == [str(answer)]
            print(
                f"{seconds:5.1f} s, {'right' if is_right else 'NOT RIGHT'}: {result!r}", flush=True
            )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = parser.add_subparsers(dest="task", required=True)
    tasks.add_parser("agreement").add_argument("sets", type=Path)
    tasks.add_parser("size").add_argument("films", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.task == "agreement":
            agreement(given.sets, Path(folder))
        else:
            size(given.films, Path(folder))


if __name__ == "__main__":
    main()
