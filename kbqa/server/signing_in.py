"""The routes by which a browser signs in and out."""

from flask import Blueprint, g, make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from kbqa.server import access, cookies
from kbqa.server.uploads import close_upload

routes = Blueprint("signing", __name__)


@routes.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> Response:
    token, is_sent = access.settings().token, request.method == "POST"
    back = _own_path(request.form.get("back", "/"))
    if token is None or (g.admitted and not is_sent):
        return redirect(url_for("pages.home"), 303)
    if is_sent:
        access.check_same_origin()
    if not access.is_token(request.form.get("token", "")):
        page = render_template("sign_in.html", back=back, refused=is_sent)
        return make_response(page, 401, {"WWW-Authenticate": "Bearer"})
    response = make_response(redirect(request.script_root + back, 303))
    cookies.begin_visit(response, token)
    return response


@routes.post("/sign-out")
def sign_out() -> Response:
    access.check_same_origin()
    response = make_response(redirect(url_for("pages.home"), 303))
    cookies.end_visit(response, access.settings().token or "")
    close_upload(response)
    return response


def _own_path(path: str) -> str:
    """Browsers read a second slash or a backslash as the start of another host's name."""
    is_own = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return path.removesuffix("?") if is_own else "/"
