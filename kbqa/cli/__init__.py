"""The command line. Each command has a file, and only this package prints."""

import io
import sys

import typer

from kbqa.cli.ask import ask
from kbqa.cli.cache import cache
from kbqa.cli.common import say
from kbqa.cli.commonsense import commonsense
from kbqa.cli.evaluate import evaluate, evaluate_relations
from kbqa.cli.fetch import fetch
from kbqa.cli.index import index
from kbqa.cli.info import info
from kbqa.cli.links import links
from kbqa.cli.reproduce import reproduce
from kbqa.cli.serve import serve
from kbqa.cli.teach import teach
from kbqa.cli.train import train
from kbqa.cli.train_chooser import train_chooser
from kbqa.cli.train_parser import train_parser
from kbqa.errors import KBQAError

app = typer.Typer(
    help="Answers plain-English questions from a knowledge base.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    ask,
    serve,
    info,
    index,
    cache,
    teach,
    evaluate,
    evaluate_relations,
    train,
    train_chooser,
    train_parser,
    reproduce,
    fetch,
):
    app.command()(command)
app.add_typer(links, name="links")
app.add_typer(commonsense, name="commonsense")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="kbqa")
    except KBQAError as error:
        say(" ".join([f"Error: {error}", *getattr(error, "__notes__", ())]), error=True)
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename or 'The system says'}: {error.strerror or error}.", error=True)
        sys.exit(1)
