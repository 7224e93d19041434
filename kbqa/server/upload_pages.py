"""The routes by which a browser opens a file, changes how it is read, and closes it."""

from flask import Blueprint, abort, g, make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from kbqa.errors import KBQAError
from kbqa.server import access, cookies, previewing
from kbqa.server.settings import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from kbqa.server.uploads import COOKIE, Upload, close_upload, uploads

routes = Blueprint("uploads", __name__)


@routes.before_request
def check_allowed() -> None:
    if not access.settings().allow_uploads:
        abort(403, "This server opens no files from the page. Start it with --allow-uploads.")
    if request.method == "POST":
        access.check_same_origin()


@routes.get("/open")
def preview() -> str:
    return _page()


@routes.post("/open")
def receive() -> Response:
    request.max_content_length = MAX_UPLOAD_BYTES + MAX_BODY_BYTES  # for the form's own lines
    try:
        upload = uploads().add([file for file in request.files.getlist("files") if file.filename])
    except KBQAError as error:
        return make_response(_page(str(error)), 400)
    uploads().remove(cookies.read(COOKIE))
    _read(upload, {})
    response = make_response(redirect(url_for(".preview"), 303))
    cookies.write(response, COOKIE, upload.key)
    return response


@routes.post("/open/settings")
def read_again() -> Response:
    if g.upload:
        _read(g.upload, request.form.to_dict())
    return redirect(url_for(".preview"), 303)


@routes.post("/open/close")
def close() -> Response:
    response = make_response(redirect(url_for("pages.home"), 303))
    close_upload(response)
    return response


def _read(upload: Upload, choices: dict[str, str]) -> None:
    with uploads().reading:
        upload.choices, upload.problem = choices, None
        try:
            upload.read(previewing.options_from(choices))
        except (KBQAError, OSError) as error:
            upload.problem = str(error).replace(f"{upload.files[0].parent}/", "")


def _page(complaint: str | None = None) -> str:
    snapshot = g.upload and g.upload.snapshot
    return render_template(
        "open.html",
        complaint=complaint,
        sources=previewing.preview_of(snapshot) if snapshot else [],
        settings=previewing.SETTINGS,
        most_columns=previewing.MAX_COLUMNS,
    )
