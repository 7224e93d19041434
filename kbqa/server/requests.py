"""What a request may hold. The pages and the API read their arguments through these."""

from typing import Any

from flask import Request, abort
from marshmallow import EXCLUDE, Schema, ValidationError, fields, pre_load, validate
from webargs.flaskparser import FlaskParser
from werkzeug.exceptions import BadRequest

from kbqa.answering.browsing import ORDERS
from kbqa.errors import KBQAError
from kbqa.linking.question import MAX_CHARACTERS, MAX_WORDS, check_question
from kbqa.server.settings import MAX_BATCH, MAX_COMPLETIONS, MAX_PAGE


class Parser(FlaskParser):
    DEFAULT_VALIDATION_STATUS = 400

    def load_json(self, req: Request, schema: Schema) -> Any:
        """webargs takes another content type for an empty body, and misses some bad JSON."""
        if not req.is_json:
            abort(415, "Send the body as JSON, with the header `Content-Type: application/json`.")
        try:
            return req.get_json()
        except (BadRequest, RecursionError):
            abort(400, 'The body is not valid JSON. Send such as {"question": "..."}.')


def page_arguments(shape: type[Schema], location: str = "query") -> dict[str, Any]:
    return Parser().parse(shape(), location=location, unknown=EXCLUDE)


def _askable(text: str) -> None:
    try:
        check_question(text)
    except KBQAError as error:
        raise ValidationError(str(error)) from error


def _question(**options: Any) -> fields.String:
    about = {
        "description": f"In plain English, and of at most {MAX_WORDS} words.",
        "minLength": 1,
        "maxLength": MAX_CHARACTERS,
        "examples": ["What is the capital of Australia?"],
    }
    return fields.String(validate=_askable, metadata=about, **options)


def _reading(**options: Any) -> fields.Integer:
    about = {"description": "The `number` of one of an earlier result's `alternatives`."}
    return fields.Integer(validate=validate.Range(min=0), metadata=about, **options)


def _min_confidence() -> fields.Float:
    about = {"description": "Decline below this confidence. Default: the server's."}
    return fields.Float(validate=validate.Range(0, 1), metadata=about)


def _tree(**options: Any) -> fields.Dict:
    about = {"description": "A query's JSON: a result's `tree`, which may be edited."}
    return fields.Dict(metadata=about, **options)


class ReadingQuery(Schema):
    question = _question(required=True, data_key="q")
    reading = _reading()


class AskQuery(ReadingQuery):
    min_confidence = _min_confidence()


class Ask(Schema):
    question = _question(required=True)
    reading = _reading(strict=True)
    min_confidence = _min_confidence()


class Run(Schema):
    tree = _tree(required=True)
    all_rows = fields.Boolean(metadata={"description": "Give the whole table, and not its start."})


class Batch(Schema):
    questions = fields.List(
        _question(),
        required=True,
        validate=validate.Length(
            max=MAX_BATCH, error="A batch holds at most {max} questions. Send several."
        ),
    )
    min_confidence = _min_confidence()

    @pre_load
    def _cut_past_the_limit(self, sent: Any, **_: Any) -> Any:
        """Each question is checked before their number is, which takes seconds for a full body."""
        questions = sent.get("questions") if isinstance(sent, dict) else None
        is_list = isinstance(questions, list)
        return sent | {"questions": sent["questions"][: MAX_BATCH + 1]} if is_list else sent


class CompletionQuery(Schema):
    text = fields.String(
        required=True,
        data_key="q",
        validate=validate.Length(max=MAX_CHARACTERS),
        metadata={"description": "The start of a name, or a question that ends in one."},
    )
    limit = fields.Integer(load_default=8, validate=validate.Range(1, MAX_COMPLETIONS))


class HeadQuery(Schema):
    head = fields.String(
        required=True,
        metadata={"description": "A phrase, or an event that starts with `someone` or `PersonX`."},
    )


class PageQuery(Schema):
    page = fields.Integer(load_default=1, validate=validate.Range(1, MAX_PAGE))


class EntityQuery(PageQuery):
    key = fields.String(required=True, data_key="id")


class EntitiesQuery(PageQuery):
    type_label = fields.String(data_key="type", metadata={"description": "Default: every type."})
    search = fields.String(
        validate=validate.Length(max=MAX_CHARACTERS),
        metadata={"description": "Keep those whose label holds this, in any case."},
    )
    sort = fields.String(validate=validate.OneOf(ORDERS))


class Teach(Schema):
    question = _question(required=True)
    reading = _reading()
    tree: fields.Field = _tree()
    answer = fields.String(metadata={"description": "The right answer, in place of `reading`."})
    query = fields.String(
        metadata={"description": "That reading's `query`. If it is now another, the reply is 409."}
    )


# In a page's address or form, `tree` is a query as `addresses.packed` writes it.


class TeachForm(Teach):
    tree = fields.String()


class AnswerPage(ReadingQuery):
    tree = fields.String()
    about = fields.String()  # the id of the namesake that was chosen in completion
    sort = fields.Integer(validate=validate.Range(min=0))
    desc = fields.Boolean(load_default=False)


class RowsPage(AnswerPage):
    tree = fields.String(required=True)


class EditPage(RowsPage):
    part = fields.Integer(required=True, validate=validate.Range(min=0))
    to = fields.String()


class EntityPage(PageQuery):
    key = fields.String(data_key="id", load_default="")
    table = fields.String(data_key="type", load_default="")
    name = fields.String()
    row_key = fields.String(data_key="key", load_default="")
