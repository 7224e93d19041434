"""`kbqa serve`."""

from functools import partial
from typing import Annotated

import typer

from kbqa.cli.common import (
    MinConfidenceOption,
    ModelOption,
    TerminalProgress,
    TimeLimitOption,
    say,
    with_kb,
)
from kbqa.cli.commonsense import CommonsenseModelOption, CommonsenseOption
from kbqa.cli.links import LinksOption
from kbqa.deadline import DEFAULT_SECONDS
from kbqa.store.source import KBSource


@with_kb
def serve(
    source: KBSource,
    model: ModelOption = None,
    links: LinksOption = None,
    commonsense: CommonsenseOption = False,
    commonsense_model: CommonsenseModelOption = None,
    min_confidence: MinConfidenceOption = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None, typer.Option(help="Visitors must give this secret. Default: $KBQA_TOKEN.")
    ] = None,
    allow_teaching: Annotated[
        bool, typer.Option("--allow-teaching", help="Let visitors correct readings.")
    ] = False,
    allow_uploads: Annotated[
        bool | None,
        typer.Option(
            "--allow-uploads/--no-uploads",
            help="Let visitors open their own files. Default: only on loopback with no --kb, "
            "--allow-host or --url-prefix.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A host name to answer to, such as a proxy's.")
    ] = None,
    url_prefix: Annotated[str, typer.Option(help="The sub-path behind a proxy, such as /kb.")] = "",
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="Processes that answer. Give one for each core.")
    ] = 1,
    time_limit: TimeLimitOption = DEFAULT_SECONDS,
    queue: Annotated[
        int | None, typer.Option(help="Requests held at once; further ones get 503. Default: 64.")
    ] = None,
) -> None:
    """Serve the web page and the HTTP API."""
    # Flask takes a while to import, and every command imports this file.
    from kbqa.server.app import open_app, token_or_default
    from kbqa.server.logs import start_logging
    from kbqa.server.queueing import Queue
    from kbqa.server.running import address_of, ending_its_threads, is_loopback, listen, run
    from kbqa.server.settings import ANY_HOST, DEFAULT_QUEUE, Settings
    from kbqa.server.workers import started_workers

    start_logging()
    # The port is taken first, so that nobody waits for an index only to hear that it is in use.
    with ending_its_threads(), listen(host, port) as listener:
        is_public = not is_loopback(listener)
        hosts = (host, *allow_host) if allow_host else (ANY_HOST if is_public else host,)
        if allow_uploads is None:
            allow_uploads = source.bundled and not (is_public or allow_host or url_prefix)
        token, queue = token_or_default(token), DEFAULT_QUEUE if queue is None else queue
        settings = Settings(token, allow_teaching, hosts, allow_uploads, time_limit, queue)
        if is_public and token is None:
            say("Warning: anyone who reaches this port can use the KB. Set KBQA_TOKEN.", error=True)
        generator = commonsense_model or commonsense
        make_app = partial(open_app, source, model, links, generator, min_confidence, settings)
        app = make_app(progress=TerminalProgress())  # first, so that the workers find its index
        ready = f"Serving {source.name} at {address_of(listener, url_prefix)} (Ctrl-C stops it)"
        with started_workers(make_app, workers if workers > 1 else 0) as started:
            app.extensions["kbqa-queue"] = Queue(queue, started)
            run(app, listener, url_prefix, lambda: say(ready, error=True))
        app.extensions["kbqa-uploads"].close()
        app.extensions["kbqa"].close()
        say("Stopped.", error=True)
