"""`kbqa ask`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kbqa.answering.fallbacks import load_fallbacks
from kbqa.api import KBQA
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
from kbqa.cli.commonsense import CommonsenseModelOption, CommonsenseOption
from kbqa.cli.evaluate import RayOption
from kbqa.cli.links import LinksOption
from kbqa.errors import KBQAError
from kbqa.linking.question import check_question
from kbqa.result import Result
from kbqa.sources import ReadOptions
from kbqa.sources.files import open_text
from kbqa.store.source import KBSource

_FACTS_SHOWN = 10
_NOT_FACTS = {
    "predicted": "PREDICTED: a model's guesses, not facts in the KB.",
    "generated": "GENERATED: a language model wrote these. They are not facts in the KB.",
}


@with_kb
def ask(
    source: KBSource,
    question: Annotated[str | None, typer.Argument(help="Without one, a prompt opens.")] = None,
    file: Annotated[Path | None, typer.Option(help="A file with one question a line.")] = None,
    model: ModelOption = None,
    links: LinksOption = None,
    commonsense: CommonsenseOption = False,
    commonsense_model: CommonsenseModelOption = None,
    min_confidence: MinConfidenceOption = None,
    reading: Annotated[int | None, typer.Option(help="Answer with this other reading.")] = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question. Declining is a normal result."""
    if file is not None and question is not None:
        raise KBQAError("There is both a question and --file. Give one of them.")
    if question is not None:
        check_question(question)
    if ray is not None and (links or commonsense or commonsense_model):
        raise KBQAError(
            "Ray's workers do not guess. Leave out --ray, or --links and --commonsense."
        )
    progress = TerminalProgress()
    fallbacks = load_fallbacks(links, commonsense_model or commonsense, progress)
    qa = open_qa(source, model, min_confidence, fallbacks)
    if question is not None:
        _show(qa.ask(question, reading=reading), as_json)
    elif file is None:
        _prompt(qa, as_json)
    else:
        from kbqa.evaluation.spreading import spread

        with open_text(file, ReadOptions()) as text:
            lines = [line.rstrip("\n") for line in text]
        results = spread(_ask_line, qa, lines, ray)
        for result in (
            progress.track(results, "Answering", len(lines)) if not sys.stdout.isatty() else results
        ):
            if not as_json:
                say(f"> {result.question}")
            _show(result, as_json)


def _ask_line(qa: KBQA, line: str) -> Result:
    """An empty or over-long line gets a result too, so that results stay beside their lines."""
    try:
        check_question(line)
    except KBQAError as error:
        return Result(line, "no_entity", reason="no_name", message=str(error))
    return qa.ask(line)


def _prompt(qa: KBQA, as_json: bool) -> None:
    interactive = sys.stdin.isatty()
    if interactive:
        say(f"Ask about {qa.name}. To leave, type quit.", error=True)
    while True:
        if interactive:
            typer.echo("? ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() in ("quit", "exit"):
            return
        if line.strip():
            _show(_ask_line(qa, line.strip()), as_json)


def _show(result: Result, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
        return
    if result.status != "answered":
        say(f"No answer. {result.message}")
        if result.suggestions:
            lead = (
                "Did you mean" if result.reason in ("unknown_name", "ambiguous") else "The KB holds"
            )
            say(f"  {lead}: {'; '.join(result.suggestions)}")
    elif result.source != "kb":
        say(f"{result.message}\n{_NOT_FACTS[result.source]}")
        say("\n".join(f"  {a.score:>4.0%}  {a.label}?" for a in result.answers))
        if result.source == "generated":
            say(f"\n  Read as: {result.query}")
        return
    else:
        say("\n".join(answer.label for answer in result.answers))
        if result.truncated:
            say(f"... the first {len(result.answers):,} of {result.total:,}")
        say(f"\n  Read as: {result.query} (confidence {result.confidence:.2f})")
        for fact in result.facts[:_FACTS_SHOWN]:
            say(f"  Fact: {' | '.join(result.labels.get(part, part) for part in fact)}")
        if len(result.facts) > _FACTS_SHOWN:
            say("  ... and more facts, which --json lists")
    for other in result.alternatives:
        if other.confidence >= result.confidence / 5 and result.status in ("answered", "unsure"):
            labels = ", ".join(answer.label for answer in other.answers) or "nothing recorded"
            say(f"  Or --reading {other.number}: {other.query}: {labels}")
