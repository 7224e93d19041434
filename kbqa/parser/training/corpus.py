"""The bundled parser's training data: Spider, WikiTableQuestions, worked KBs and invented ones."""

import csv
import json
import multiprocessing
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from kbqa.errors import KBQAError
from kbqa.folders import resource
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.training.invented.tables import load_fields
from kbqa.parser.program import ProgramError
from kbqa.parser.training.examples import Example, Lessons
from kbqa.parser.training.from_sql import program_of
from kbqa.parser.training.grounding import grounded
from kbqa.parser.training.invented.files import invent_kb
from kbqa.parser.training.invented.questions import composed
from kbqa.parser.training.records.links import links_kb
from kbqa.parser.training.records.questions import records_kb
from kbqa.parser.training.worked import WorkedKB, assembled, settled
from kbqa.progress import Progress
from kbqa.store.source import KBSource

Corpus = dict[tuple[str, bool], list[Example]]
INVENTED = "invented"
_TRIES_A_KB = 90
_INVENTED_ABSENT_SHARE = 0.3  # these have the most ways to ask for a column without its header
_SET_ASIDE = {"spider": 8, "worked": 16, "wikitablequestions": 5}  # one KB in so many


class Job(NamedTuple):
    source: str
    kb: str
    make: Callable[[Path, Random], Iterator[Example]]


def is_set_aside(source: str, kb: str) -> bool:
    """Such a KB is never trained on. It validates the parser, and the checker is fitted on it."""
    return source in _SET_ASIDE and zlib.crc32(kb.encode()) % _SET_ASIDE[source] == 0


def read_corpus(spider: Path, wikitables: Path, invented_kbs: int, progress: Progress) -> Corpus:
    """The examples by their source, and by whether they are set aside."""
    jobs = [*_spider_jobs(spider), *_wikitable_jobs(wikitables)]
    worked = sorted(resource("worked").glob("*.txt"))
    jobs += [Job("worked", path.stem, partial(_worked, path)) for path in worked]
    makers = (_records, _links, _invented, _records, _invented, _links, _records)
    jobs += [Job(INVENTED, str(n), makers[n % len(makers)]) for n in range(invented_kbs)]
    corpus: Corpus = {}
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), _one_thread) as pool:
        done = zip(jobs, pool.map(_run, jobs, chunksize=4), strict=True)
        for job, examples in progress.track(done, "Reading the questions", len(jobs)):
            corpus.setdefault((job.source, is_set_aside(job.source, job.kb)), []).extend(examples)
    return corpus


def worked_examples(count: int) -> list[Example]:
    """Those of so many worked KBs, spread over all that are trained on."""
    paths = [
        p for p in sorted(resource("worked").glob("*.txt")) if not is_set_aside("worked", p.stem)
    ]
    jobs = (Job("worked", p.stem, partial(_worked, p)) for p in paths[:: len(paths) // count])
    return [example for job in jobs for example in _run(job)]


def _one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"


def _run(job: Job) -> list[Example]:
    with tempfile.TemporaryDirectory(prefix="kbqa-") as folder, suppress(KBQAError):
        return list(job.make(Path(folder), Random(job.kb)))
    return []  # a few published databases hold no rows


@cache
def _matcher() -> Matcher:
    return Matcher(ModelFolder())


def _lessons(paths: list[Path], folder: Path, rng: Random) -> Lessons:
    return Lessons(KBSource.of(paths).build(folder / "index"), _matcher(), rng)


def _spider_jobs(folder: Path) -> Iterator[Job]:
    questions: dict[str, dict[str, str]] = {}
    for item in json.loads((folder / "train.json").read_text(encoding="utf-8")):
        for text in filter(None, (item["question"], item.get("paraphrase"))):
            questions.setdefault(item["db_id"], {})[text] = item["query"]
    for name, own in questions.items():
        yield Job("spider", name, partial(_spider, folder / f"database/{name}/{name}.sqlite", own))


def _spider(path: Path, questions: dict[str, str], folder: Path, rng: Random) -> Iterator[Example]:
    lessons = _lessons([path], folder, rng)
    translated = cache(partial(program_of, catalog=lessons.catalog))
    for text, sql in questions.items():
        with suppress(ProgramError, KBQAError):
            linked = lessons.link(text)
            yield from lessons.examples(linked, grounded(translated(sql), linked, lessons.catalog))


def _wikitable_jobs(folder: Path) -> Iterator[Job]:
    items: list[Any] = (folder / "train.jsonl").read_text(encoding="utf-8").splitlines()
    questions: dict[str, list[tuple[str, str]]] = {}
    labels = resource("worked", "wikitablequestions.tsv").read_text(encoding="utf-8")
    for number, program in (line.split("\t") for line in labels.splitlines()):
        item = json.loads(items[int(number) - 1])
        questions.setdefault(item["table"], []).append((item["question"], program))
    for name, own in questions.items():
        yield Job("wikitablequestions", name, partial(_wikitable, folder / "tables" / name, own))


def _wikitable(
    path: Path, questions: list[tuple[str, str]], folder: Path, rng: Random
) -> Iterator[Example]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))

    def cell(place: re.Match[str]) -> str:
        return " ".join(rows[int(place[1])][int(place[2])].split())

    spelled = [(text, re.sub(r"#(\d+):(\d+)", cell, program)) for text, program in questions]
    return _assembled(_lessons([path], folder, rng), spelled)


def _worked(path: Path, folder: Path, rng: Random) -> Iterator[Example]:
    return _written(WorkedKB.read(path), folder, rng)


def _records(folder: Path, rng: Random) -> Iterator[Example]:
    return _written(records_kb(_TRIES_A_KB, rng), folder, rng)


def _links(folder: Path, rng: Random) -> Iterator[Example]:
    return _written(links_kb(rng), folder, rng)


def _written(kb: WorkedKB, folder: Path, rng: Random) -> Iterator[Example]:
    return _assembled(_lessons(kb.write(folder), folder, rng), kb.questions)


def _assembled(lessons: Lessons, questions: list[tuple[str, str]]) -> Iterator[Example]:
    for text, program in questions:
        with suppress(ProgramError, KBQAError):
            linked = lessons.link(text)
            yield from lessons.examples(linked, assembled(program, linked, lessons.setting))


_fields = cache(load_fields)


def _invented(folder: Path, rng: Random) -> Iterator[Example]:
    field = rng.choice(_fields())
    kb = invent_kb(field, rng)
    index = KBSource.of(WorkedKB(kb.files, []).write(folder)).build(folder / "index")
    lessons = Lessons(index, _matcher(), rng, _INVENTED_ABSENT_SHARE)
    for text, program in composed(kb, lessons.catalog, _TRIES_A_KB, rng):
        with suppress(ProgramError, KBQAError):
            linked = lessons.link(text)
            yield from lessons.examples(linked, settled(program, linked, lessons.setting))
