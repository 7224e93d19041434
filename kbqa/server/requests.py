"""What a request may hold. The pages and the API read their arguments through these."""

from typing import Any

from flask import Request, abort
from marshmallow import Schema, ValidationError, fields, validate
from webargs.flaskparser import FlaskParser
from werkzeug.exceptions import BadRequest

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


class ReadingQuery(Schema):
    question = _question(required=True, data_key="q")
    reading = _reading()


class AskQuery(ReadingQuery):
    min_confidence = _min_confidence()


class Ask(Schema):
    question = _question(required=True)
    reading = _reading(strict=True)
    min_confidence = _min_confidence()


class Batch(Schema):
    questions = fields.List(
        _question(),
        required=True,
        validate=validate.Length(
            max=MAX_BATCH, error="A batch holds at most {max} questions. Send several."
        ),
    )
    min_confidence = _min_confidence()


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


class Teach(Schema):
    question = _question(required=True)
    reading = _reading()
    answer = fields.String(metadata={"description": "The right answer, in place of `reading`."})
    query = fields.String(
        metadata={"description": "That reading's `query`. If it is now another, the reply is 409."}
    )
