"""The app factory."""

import os
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from flask import Flask, g
from flask.json.provider import DefaultJSONProvider
from werkzeug.exceptions import HTTPException

from kbqa.api import load_fallbacks, load_matcher
from kbqa.deadline import DEFAULT_SECONDS
from kbqa.errors import KBQAError
from kbqa.progress import Progress
from kbqa.server import access, downloads, errors, pages, queueing, signing_in, upload_pages
from kbqa.server.api import add_api
from kbqa.server.live import LiveKB
from kbqa.server.presenting import add_template_helpers
from kbqa.server.settings import DEFAULT_QUEUE, MAX_BODY_BYTES, Settings
from kbqa.server.uploads import Uploads, drop_stale_cookie, serve_own_upload
from kbqa.sources import ReadOptions
from kbqa.store.source import KBSource, PathLike


class _JSONInOrder(DefaultJSONProvider):
    sort_keys = False


def create_app(
    kb: PathLike | Iterable[PathLike] | None = None,
    model: PathLike | None = None,
    *,
    options: ReadOptions | None = None,
    min_confidence: float | None = None,
    links: PathLike | None = None,
    commonsense: bool | PathLike | None = None,
    token: str | None = None,
    allow_teaching: bool = False,
    allowed_hosts: Iterable[str] = (),
    poll_seconds: float = 1.0,
    allow_uploads: bool = False,
    time_limit: float = DEFAULT_SECONDS,
    queue: int = DEFAULT_QUEUE,
) -> Flask:
    """A WSGI app. `token` defaults to KBQA_TOKEN; with `poll_seconds=0`, files are not watched."""
    hosts = (allowed_hosts,) if isinstance(allowed_hosts, str) else tuple(allowed_hosts)
    settings = Settings(
        token_or_default(token), allow_teaching, hosts, allow_uploads, time_limit, queue
    )
    source = KBSource.of(kb, options)
    return open_app(source, model, links, commonsense, min_confidence, settings, poll_seconds)


def open_app(
    source: KBSource,
    model: PathLike | None,
    links: PathLike | None,
    commonsense: bool | PathLike | None,
    min_confidence: float | None,
    settings: Settings,
    poll_seconds: float = 1.0,
    progress: Progress | None = None,
) -> Flask:
    """Loads the KB and the models. Its arguments can be sent to a worker, which does the same."""
    fallbacks = load_fallbacks(links, commonsense, progress)
    live = LiveKB(source, load_matcher(model), min_confidence, poll_seconds, progress, fallbacks)
    return app_for(live, settings)


def token_or_default(token: str | None) -> str | None:
    return os.environ.get("KBQA_TOKEN") if token is None else token


def app_for(live: LiveKB, settings: Settings) -> Flask:
    web = Path(str(resources.files("kbqa_web")))
    app = Flask(__name__, template_folder=web / "templates", static_folder=web / "static")
    app.json = _JSONInOrder(app)
    app.config.update(KBQA=settings, MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.extensions["kbqa"] = live
    app.extensions["kbqa-uploads"] = Uploads()
    app.extensions["kbqa-queue"] = queueing.Queue(settings.queue)

    @app.before_request
    def admit() -> None:
        access.check_host()
        g.admitted = access.check_token()
        serve_own_upload()
        live.watch()
        queueing.take_place()

    app.teardown_request(queueing.leave_place)
    app.after_request(access.add_security_headers)
    app.after_request(drop_stale_cookie)
    add_template_helpers(app)
    for module in (pages, downloads, signing_in, upload_pages):
        app.register_blueprint(module.routes)
    add_api(app)
    app.register_error_handler(HTTPException, errors.show_error)  # in place of flask-smorest's
    app.register_error_handler(KBQAError, errors.refuse)
    live.watch()
    return app
