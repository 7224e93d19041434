"""The JSON routes. Their docstrings become the OpenAPI description's summaries."""

from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from flask import Flask, Response, jsonify, request
from flask_smorest import Api, Blueprint

from kbqa.answering.browsing import complete
from kbqa.server import actions, replies, requests
from kbqa.server.access import check_may_write, settings
from kbqa.server.delegating import batch_results, on_a_worker
from kbqa.server.live import data_state, served

View = Callable[..., Response]


class _Blueprint(Blueprint):
    ARGUMENTS_PARSER = requests.Parser()


class _Api(Api):
    ERROR_SCHEMA = replies.Error
    DEFAULT_ERROR_RESPONSE_NAME = None  # each status is listed, so that the list can be tested


routes = _Blueprint("api", __name__, description="Questions, entities and corrections.")


def _replies(shape: type[replies.Reply], *errors: int) -> Callable[[View], View]:
    """Documents the replies. A view makes its own `Response`, which saves a slow second copy."""

    def decorate(view: View) -> View:
        for code in (400, 401, 503, *errors):
            view = routes.alt_response(code, schema=replies.Error)(view)
        return routes.doc(operationId=view.__name__)(routes.response(200, shape)(view))

    return decorate


@routes.get("/api/ask")
@routes.arguments(requests.AskQuery, location="query")
@_replies(replies.Result)
@on_a_worker
def ask(arguments: dict[str, Any]) -> Response:
    """Answer a question. Declining is a normal result, with status 200."""
    return jsonify(actions.ask(**arguments).to_dict())


@routes.post("/api/ask")
@routes.arguments(requests.Ask)
@_replies(replies.Result, 413, 415)
@on_a_worker
def ask_by_post(arguments: dict[str, Any]) -> Response:
    """Answer a question that is sent in the body."""
    return jsonify(actions.ask(**arguments).to_dict())


@routes.post("/api/batch")
@routes.arguments(requests.Batch, as_kwargs=True)
@_replies(replies.Results, 413, 415)
def ask_batch(questions: list[str], min_confidence: float | None = None) -> Response:
    """Answer several questions, all from the same version of the data."""
    return jsonify(results=batch_results(questions, min_confidence))


@routes.post("/api/run")
@routes.arguments(requests.Run)
@_replies(replies.Result, 413, 415)
@on_a_worker
def run_query(arguments: dict[str, Any]) -> Response:
    """Run a query that is given as its JSON, such as a result's `tree` that was edited."""
    return jsonify(actions.run(**arguments).to_dict())


@routes.get("/api/explain")
@routes.arguments(requests.ReadingQuery, location="query")
@_replies(replies.Explanation)
@on_a_worker
def explain(arguments: dict[str, Any]) -> Response:
    """Give a result with its candidates, its attention heat map and its views' weights."""
    return jsonify(actions.explain(**arguments))


@routes.get("/api/commonsense")
@routes.arguments(requests.HeadQuery, location="query")
@_replies(replies.Commonsense, 404)
def commonsense(arguments: dict[str, Any]) -> Response:
    """Generate tails for each relation of a phrase or an event. The server needs --commonsense."""
    return jsonify(actions.commonsense(**arguments))


@routes.get("/api/complete")
@routes.arguments(requests.CompletionQuery, location="query")
@_replies(replies.Completions)
def complete_name(arguments: dict[str, Any]) -> Response:
    """Complete the name that a text ends in."""
    return jsonify(completions=complete(served().index, **arguments))


@routes.get("/api/entity")
@routes.arguments(requests.EntityQuery, location="query")
@_replies(replies.Entity, 404)
def entity(arguments: dict[str, Any]) -> Response:
    """Give a page of an entity's facts."""
    return jsonify(actions.entity(**arguments))


@routes.get("/api/entities")
@routes.arguments(requests.EntitiesQuery, location="query")
@_replies(replies.Entities, 404)
def entities(arguments: dict[str, Any]) -> Response:
    """Give a page of the entities, or of those of one type."""
    return jsonify(actions.entities(**arguments))


@routes.get("/api/overview")
@_replies(replies.Overview)
def overview() -> Response:
    """Describe the KB: its types, its relations and how each file was read."""
    return jsonify(actions.overview())


@routes.get("/api/corrections")
@_replies(replies.Corrections)
def corrections() -> Response:
    """List what this KB has been taught."""
    return jsonify(corrections=actions.corrections())


@routes.post("/api/corrections")
@routes.arguments(requests.Teach)
@_replies(replies.Correction, 403, 409, 413, 415)
def teach(arguments: dict[str, Any]) -> Response:
    """Teach the right reading of a wording. The server needs --allow-teaching."""
    check_may_write()
    return jsonify(asdict(actions.teach(**arguments)))


@routes.get("/healthz")
@routes.doc(security=[])
@_replies(replies.Health)
def health() -> Response:
    """Say that the service is ready, and whether its data is fresh. It needs no token."""
    return jsonify(status="ok", **data_state())


def add_api(app: Flask) -> None:
    about = {"title": "kbqa", "version": version("kbqa"), "openapi_version": "3.1.0"}
    api = _Api(app, spec_kwargs=about)
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    api.register_blueprint(routes)
    description = api.spec.to_dict()

    @app.get("/openapi.json")
    def openapi() -> Response:
        security: list[dict[str, list[str]]] = [{"token": []}] if settings().token else []
        servers = [{"url": request.script_root or "/"}]
        return jsonify(description | {"servers": servers, "security": security})
