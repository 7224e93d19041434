"""The HTML routes. All of them work without JavaScript."""

from typing import Any

from flask import (
    Blueprint,
    Response,
    abort,
    make_response,
    redirect,
    render_template,
    request,
    url_for,
)
from marshmallow import EXCLUDE, Schema
from werkzeug.wrappers import Response as AnyResponse

from kbqa.answering.explaining import reading_number
from kbqa.display.spreadsheets import answers_csv
from kbqa.errors import KBQAError
from kbqa.linking.question import check_question
from kbqa.server import access, actions, requests
from kbqa.server.live import served

routes = Blueprint("pages", __name__)
_parser = requests.Parser()


def _arguments(shape: type[Schema], location: str = "query") -> dict[str, Any]:
    return _parser.parse(shape(), location=location, unknown=EXCLUDE)


@routes.get("/")
def home() -> str | tuple[str, int]:
    question = request.args.get("q", "")
    if not question.strip():
        return render_template("home.html")
    try:
        check_question(question)
        arguments = _arguments(requests.ReadingQuery)
        result, explanation = actions.ask(**arguments), actions.explain(**arguments)
    except KBQAError as error:
        return render_template("home.html", question=question, complaint=str(error)), 400
    return render_template(
        "answer.html",
        question=question,
        result=result,
        explanation=explanation,
        chosen=arguments.get("reading"),
        number=reading_number(result),
        just_taught="taught" in request.args and access.settings().allow_teaching,
    )


@routes.get("/answers.csv")
def download() -> Response:
    result = actions.ask(**_arguments(requests.ReadingQuery))
    if result.status != "answered":
        abort(404, f"There are no answers to download. {result.message}")
    headers = {"Content-Disposition": 'attachment; filename="answers.csv"'}
    return Response(answers_csv(result), mimetype="text/csv", headers=headers)


@routes.get("/commonsense")
def commonsense() -> str | tuple[str, int]:
    actions.commonsense_generator()
    head = request.args.get("head", "").strip()
    try:
        generated = actions.commonsense(head) if head else None
    except KBQAError as error:
        return render_template("commonsense.html", head=head, complaint=str(error)), 400
    return render_template("commonsense.html", head=head, generated=generated)


@routes.get("/overview")
def overview() -> str:
    corrections = served().qa.corrections()
    return render_template("overview.html", overview=actions.overview(), corrections=corrections)


@routes.get("/entity")
def entity() -> str:
    return render_template("entity.html", entity=actions.entity(**_arguments(requests.EntityQuery)))


@routes.get("/entities")
def entities() -> str:
    listing = actions.entities(**_arguments(requests.EntitiesQuery))
    return render_template("entities.html", listing=listing)


@routes.post("/teach")
def teach() -> AnyResponse:
    access.check_may_write()
    correction = actions.teach(**_arguments(requests.Teach, "form"))
    return redirect(url_for(".home", q=correction.question, taught=1), 303)


@routes.post("/forget")
def forget() -> AnyResponse:
    access.check_may_write()
    actions.forget(request.form.get("pattern", ""))
    return redirect(url_for(".overview"), 303)


@routes.post("/sign-in")
def sign_in() -> AnyResponse:
    access.check_same_origin()
    back = request.form.get("back", "/")
    if not access.is_token(request.form.get("token", "")):
        page = render_template("sign_in.html", back=back, refused=True)
        return make_response(page, 401, {"WWW-Authenticate": "Bearer"})
    response = make_response(redirect(request.script_root + _own_path(back), 303))
    access.remember_browser(response)
    return response


@routes.post("/sign-out")
def sign_out() -> AnyResponse:
    access.check_same_origin()
    response = make_response(redirect(url_for(".home"), 303))
    access.forget_browser(response)
    return response


def _own_path(path: str) -> str:
    """Browsers read a second slash or a backslash as the start of another host's name."""
    is_own = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return path.removesuffix("?") if is_own else "/"
