"""`kbqa serve`."""

import logging
from typing import Annotated

import typer

from kbqa.api import load_fallbacks, load_matcher
from kbqa.cli.common import MinConfidenceOption, ModelOption, TerminalProgress, say, with_kb
from kbqa.cli.commonsense import CommonsenseModelOption, CommonsenseOption
from kbqa.cli.links import LinksOption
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
) -> None:
    """Serve the web page and the HTTP API."""
    # Flask takes a while to import, and every command imports this file.
    from kbqa.server.app import app_for, token_or_default
    from kbqa.server.live import LiveKB
    from kbqa.server.running import address_of, is_loopback, listen, run
    from kbqa.server.settings import ANY_HOST, Settings

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("kbqa.server").setLevel(logging.INFO)
    # The port is taken first, so that nobody waits for an index only to hear that it is in use.
    with listen(host, port) as listener:
        is_public = not is_loopback(listener)
        hosts = (host, *allow_host) if allow_host else (ANY_HOST if is_public else host,)
        if allow_uploads is None:
            allow_uploads = source.bundled and not (is_public or allow_host or url_prefix)
        settings = Settings(token_or_default(token), allow_teaching, hosts, allow_uploads)
        if is_public and settings.token is None:
            say("Warning: anyone who reaches this port can use the KB. Set KBQA_TOKEN.", error=True)
        progress = TerminalProgress()
        fallbacks = load_fallbacks(links, commonsense_model or commonsense, progress)
        matcher = load_matcher(model)
        live = LiveKB(source, matcher, min_confidence, progress=progress, fallbacks=fallbacks)
        ready = f"Serving {source.name} at {address_of(listener, url_prefix)} (Ctrl-C stops it)"
        app = app_for(live, settings)
        run(app, listener, url_prefix, lambda: say(ready, error=True))
        app.extensions["kbqa-uploads"].close()
        live.close()
    say("Stopped.", error=True)
