"""From the files that a user names to sources of examples."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kbqa.evaluation.locating import Located
from kbqa.evaluation.question_files import file_format
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.examples import Source
from kbqa.mhmn.training.invented.source import InventedSource
from kbqa.mhmn.training.pools import PoolSource
from kbqa.mhmn.training.simplequestions import SimpleQuestionsSource
from kbqa.mhmn.training.wikidata import WikidataSource
from kbqa.progress import Progress
from kbqa.sources.files import open_binary
from kbqa.store.index import Index


@dataclass(frozen=True)
class TrainingFiles:
    train: Sequence[Path]
    valid: Sequence[Path] = ()  # without any, a tenth of the training questions is held out
    relations: Path | None = None
    vectors: Path | None = None
    init: Path | None = None  # a model folder to go on from


def describe_file(path: Path) -> dict[str, str]:
    checksum = hashlib.sha256()
    with open_binary(path) as file:
        while block := file.read(2**20):
            checksum.update(block)
    return {"file": path.name, "sha256": checksum.hexdigest()}


def open_sources(
    paths: Sequence[Path],
    open_index: Callable[[], Index],
    relations: Path | None,
    settings: Settings,
    progress: Progress,
) -> list[Source]:
    formats = {path: file_format(path) for path in paths}
    sources: list[Source] = []
    for path in sorted(formats, key=lambda path: formats[path] != "simplequestions"):
        source: Source
        if formats[path] == "simplequestions":
            source = SimpleQuestionsSource(path, open_index(), settings)
        elif formats[path] == "wikidata":
            source = WikidataSource(path, _located(sources), settings)
        elif formats[path] == "pools":
            source = PoolSource(path, relations, settings)
        else:
            from kbqa.mhmn.training.answers import AnswerSource

            source = AnswerSource(path, open_index(), settings, progress)
        if any(source.name == other.name for other in sources):  # as MetaQA's three files are
            source.name = f"{path.parent.name}/{path.name}"
        progress.note(f"{source.name}: {source.size:,} usable questions.")
        sources.append(source)
    return sources


def invented_source(sources: Sequence[Source], settings: Settings) -> list[Source]:
    size = round(settings.invented_share * max(source.size for source in sources))
    return [InventedSource(size, settings.negatives, _located(sources))] if size else []


def _located(sources: Sequence[Source]) -> list[Located]:
    return [q for s in sources if isinstance(s, SimpleQuestionsSource) for q in s.questions]
