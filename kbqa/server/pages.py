"""The HTML routes for asking, browsing and teaching. All of them work without JavaScript."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from kbqa.answering import browsing
from kbqa.answering.bookmarks import Bookmark
from kbqa.errors import KBQAError
from kbqa.linking.question import check_question
from kbqa.query.json_form import to_json
from kbqa.server import access, actions, addresses, namesakes, requests, showing
from kbqa.server.delegating import on_a_worker
from kbqa.server.errors import echoed
from kbqa.server.live import served
from kbqa.server.requests import page_arguments

routes = Blueprint("pages", __name__)


@routes.get("/")
def home() -> str | tuple[str, int] | Response:
    question = request.args.get("q", "")
    if not question.strip():
        return render_template("home.html")
    try:
        check_question(question)
    except KBQAError as error:
        return render_template("home.html", question=echoed(question), complaint=str(error)), 400
    return _answer_page(question)


@on_a_worker
@actions.answering
def _answer_page(question: str) -> str | Response:
    asked = page_arguments(requests.AnswerPage)
    query = addresses.unpacked(asked["tree"]) if "tree" in asked else None
    shown = showing.shown_answer(question, asked.get("reading"), query)
    if "about" in asked and (narrowed := namesakes.narrowed_to(shown, asked["about"])):
        return redirect(addresses.reading_address(question, narrowed), 303)
    display = showing.display_of(shown, asked.get("sort"), asked["desc"])
    own = shown.reading and shown.reading.query
    reading_parts = showing.editable_parts(own) if own else []
    return render_template(
        "answer.html",
        question=question,
        shown=shown,
        result=shown.result,
        explanation=shown.explanation,
        tree=own and addresses.packed(own),
        reading_parts=reading_parts,
        namesakes=namesakes.namesakes_in(shown),
        suggested=showing.suggested_addresses(shown, reading_parts),
        just_taught="taught" in request.args and showing.is_taught(shown),
        **display,
    )


@routes.get("/edit")
@actions.answering
def edit() -> Response:
    """Leads to the reading with one part swapped for `to`, or else dropped."""
    asked = page_arguments(requests.EditPage)
    parts = showing.editable_parts(addresses.unpacked(asked["tree"]))
    part = parts[asked["part"]] if asked["part"] < len(parts) else abort(400, addresses.DAMAGED)
    edited = part.swaps.get(asked["to"]) if "to" in asked else part.without
    if edited is None:
        abort(404, "That change no longer fits the data. Ask the question again.")
    return redirect(addresses.reading_address(asked["question"], edited), 303)


@routes.get("/rows")
@on_a_worker
@actions.answering
def rows() -> str:
    asked = page_arguments(requests.RowsPage)
    shown, left_out = showing.shown_rows(asked["question"], addresses.unpacked(asked["tree"]))
    table = showing.table_of(shown, asked.get("sort"), asked["desc"])
    query = shown.reading.query if shown.reading else abort(400, addresses.DAMAGED)
    return render_template(
        "rows.html",
        question=asked["question"],
        result=shown.result,
        table=table,
        tree=addresses.packed(query),
        conditions=[part.words for part in showing.editable_parts(query) if part.role == "where"],
        left_out=left_out,
    )


@routes.get("/commonsense")
def commonsense() -> str | tuple[str, int]:
    actions.commonsense_generator()
    head = request.args.get("head", "").strip()
    try:
        generated = actions.commonsense(head) if head else None
    except KBQAError as error:
        return render_template("commonsense.html", head=echoed(head), complaint=str(error)), 400
    return render_template("commonsense.html", head=head, generated=generated)


@routes.get("/overview")
def overview() -> str:
    return render_template(
        "overview.html", overview=actions.overview(), corrections=actions.corrections()
    )


@routes.get("/entity")
def entity() -> str | tuple[str, int]:
    asked = page_arguments(requests.EntityPage)
    key, index, known = asked["key"], served().index, addresses.bookmarks()
    if "name" in asked and known:
        mark = Bookmark(asked["table"], asked["name"], asked["row_key"], key)
        nodes = known.find(mark)
        if len(nodes) != 1:
            called = known.called(mark.type, mark.name)[: namesakes.MOST_NAMESAKES]
            message = addresses.gone(mark, len(nodes))
            rows = browsing.told_apart(index, called)
            return render_template("gone.html", message=message, namesakes=rows), 404
        key = index.key(nodes[0])
    return render_template("entity.html", entity=actions.entity(key, asked["page"]))


@routes.get("/entities")
def entities() -> str:
    asked = page_arguments(requests.EntitiesQuery)
    return render_template("entities.html", listing=actions.entities(**asked), asked=asked)


@routes.post("/teach")
def teach() -> Response:
    """A reading that is named by its query is the same one on a second click."""
    access.check_may_write()
    lesson = page_arguments(requests.TeachForm, "form")
    if "tree" in lesson:
        lesson["tree"] = to_json(addresses.unpacked(lesson["tree"]))
    correction = actions.teach(**lesson)
    return redirect(url_for(".home", q=correction.question, taught=1), 303)


@routes.post("/forget")
def forget() -> Response:
    access.check_may_write()
    actions.forget(request.form.get("pattern", ""), request.form.get("question"))
    return redirect(url_for(".overview", _anchor="corrections"), 303)
