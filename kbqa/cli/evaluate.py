"""`kbqa evaluate` and `kbqa evaluate-relations`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from kbqa.api import KBQA, load_matcher, open_source
from kbqa.cli.common import (
    JsonOption,
    MinConfidenceOption,
    ModelOption,
    TerminalProgress,
    open_qa,
    print_json,
    say,
    with_kb,
)
from kbqa.errors import KBQAError
from kbqa.evaluation.answers import evaluate_questions, save_candidates
from kbqa.evaluation.many_kbs import evaluate_collection
from kbqa.evaluation.question_files import file_format, read_questions
from kbqa.evaluation.relations import evaluate_pools
from kbqa.evaluation.report import Evaluation
from kbqa.folders import replacing
from kbqa.store.source import KBSource

RayOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Ray cluster.")
]
CandidatesOption = Annotated[
    str | None,
    typer.Option(help="In place of the linker: gold, Yin's linker output, or saved candidates."),
]
_Predictions = Annotated[Path | None, typer.Option(help="Write a JSON line for each question.")]


@with_kb
def evaluate(
    source: KBSource,
    questions: Annotated[
        Path,
        typer.Argument(
            help="A SimpleQuestions, MetaQA, Spider or .jsonl file; or the fetched valid or test."
        ),
    ],
    model: ModelOption = None,
    rerank: Annotated[bool, typer.Option(help="Off, the linker's first entity stands.")] = True,
    prominence: Annotated[bool, typer.Option(help="Prefer namesakes with more facts.")] = True,
    candidates: CandidatesOption = None,
    save_to: Annotated[
        Path | None, typer.Option("--save-candidates", help="Write the linker's, for --candidates.")
    ] = None,
    min_confidence: MinConfidenceOption = None,
    predictions: _Predictions = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure end-to-end accuracy on a file of questions."""
    if str(questions) in ("valid", "test") and not questions.exists():
        from kbqa.fetching import fetched_file

        questions = fetched_file(str(questions))
    if candidates is not None and save_to is not None:
        raise KBQAError("With --candidates the linker finds nothing to save. Leave one flag out.")
    progress, read = TerminalProgress(), read_questions(questions)
    is_folder = any(path.is_dir() for path in source.paths[:1]) and not source.is_index
    if is_folder and all(question.kb for question in read):
        if candidates or save_to or not (rerank and prominence):
            raise KBQAError("The linker's options apply to one KB, and this file names several.")
        matcher = load_matcher(model)

        def open_kb(file: Path) -> KBQA:
            return open_source(KBSource.of(file, source.options), matcher, min_confidence)

        folder = source.paths[0]
        evaluation = evaluate_collection(read, questions, folder, open_kb, ray, progress)
        _finish(evaluation, predictions, as_json)
        return
    if file_format(questions) == "spider":
        raise KBQAError(f"{questions.name} names its databases. Give --kb their `database` folder.")
    qa = open_qa(source, model, min_confidence)
    evaluation = evaluate_questions(qa, questions, rerank, prominence, ray, progress, candidates)
    _finish(evaluation, predictions, as_json)
    if save_to is not None:
        save_candidates(qa, questions, save_to, progress)


@with_kb
def evaluate_relations(
    source: KBSource,
    pools: Annotated[Path, typer.Argument(help="Published candidate pools.")],
    relations: Annotated[Path, typer.Option(help="The list that their ids count in.")],
    model: ModelOption = None,
    predictions: _Predictions = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure relation detection on candidate pools. A KB adds the relations' object types."""
    evaluation = evaluate_pools(open_qa(source, model), pools, relations, ray, TerminalProgress())
    if source.bundled:
        evaluation.report["kb"] = None
    _finish(evaluation, predictions, as_json)


def _finish(evaluation: Evaluation, predictions: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(evaluation.report, indent=2)
    else:
        _show(evaluation.report, "")
    if predictions is not None:
        with replacing(predictions) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in evaluation.predictions)


def _show(report: dict[str, Any], indent: str) -> None:
    for name, value in report.items():
        label = f"{indent}{name.replace('_', ' ')}:"
        if isinstance(value, dict) and any(
            isinstance(inner, dict | list) for inner in value.values()
        ):
            say(label)
            _show(value, indent + "  ")
        elif isinstance(value, dict):
            say(f"{label} {', '.join(f'{key} = {inner}' for key, inner in value.items())}")
        elif value is not None:
            say(f"{label} {', '.join(map(str, value)) if isinstance(value, list) else value}")
