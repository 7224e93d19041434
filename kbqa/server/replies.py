"""The shapes of the API's replies, for the OpenAPI description. Tests hold the replies to them."""

from typing import Any, get_args

from marshmallow import INCLUDE, Schema, fields, validate

from kbqa import result


class Reply(Schema):
    class Meta:
        unknown = INCLUDE  # clients must allow for fields that are added later


def _field(kind: type[fields.Field], about: str, *arguments: Any, **options: Any) -> Any:
    metadata = {"description": about} if about else {}
    return kind(*arguments, required=True, metadata=metadata, **options)


def _text(about: str = "", **options: Any) -> fields.String:
    return _field(fields.String, about, **options)


def _whole(about: str = "") -> fields.Integer:
    return _field(fields.Integer, about)


def _number(about: str = "") -> fields.Float:
    return _field(fields.Float, about)


def _flag(about: str = "") -> fields.Boolean:
    return _field(fields.Boolean, about)


def _one(shape: type[Schema], **options: Any) -> fields.Nested:
    return _field(fields.Nested, "", shape, **options)


def _list(item: type[Schema] | fields.Field, about: str = "") -> fields.List:
    return _field(fields.List, about, fields.Nested(item) if isinstance(item, type) else item)


class Error(Reply):
    code = _whole()
    status = _text()
    message = _text("The cause, and what to do.")


class Node(Reply):
    id = _text()
    label = _text()


class Answer(Node):
    score = fields.Float(metadata={"description": "Only of a guess. From 0 to 1."})


class Subject(Node):
    span = _list(_whole(), "Start and end in the question, in Unicode code points.")


class Step(Reply):
    relation = _text()
    inverse = _flag()


class Constraint(Reply):
    kind = _text()
    subject = _one(Subject)
    path = _list(Step)
    level = _whole("The number of steps of the main path after which it applies.")


class Alternative(Reply):
    number = _whole("Pass it as `reading` to be answered with this one.")
    confidence = _number()
    subject = _one(Subject)
    path = _list(Step)
    query = _text()
    answers = _list(Node, "The first few.")


class Column(Reply):
    name = _text()
    kind = _text("`text`, `number`, `date`, `flag` or `link`.")
    asked = _flag("False for a column that only supports the answer.")
    unit = _text()


class Result(Reply):
    question = _text()
    status = _text(validate=validate.OneOf(get_args(result.Status)))
    source = _text("`kb` where the KB's facts give the answer; else `predicted` or `generated`.")
    confidence = _number("From 0 to 1.")
    answers = _list(Answer, f"Empty unless `answered`. At most {result.MAX_ANSWERS}.")
    total = _whole("The number of answers, also where the list is cut.")
    truncated = _flag()
    subject = _one(Subject, allow_none=True)
    path = _list(Step)
    constraints = _list(Constraint)
    operation = _text("`list`, `count`, `sum`, `average`, `verify` or another calculation.")
    query = _text("The reading in plain words.")
    facts = _list(_list(_text()), "Each is a subject, a relation and an object.")
    labels = _field(fields.Dict, "Of the ids in `facts`.", values=fields.String())
    alternatives = _list(Alternative)
    reason = _text(f"Why it declined: {', '.join(get_args(result.Reason))}.", allow_none=True)
    message = _text("The reason, as a sentence.")
    suggestions = _list(_text(), "Near names, or relations that the subject has.")
    columns = _list(Column)
    rows = _list(_list(fields.Raw(allow_none=True)), f"At most {result.MAX_ROWS}.")
    total_rows = _whole("The number of rows, also where the table is cut.")
    sql = _text("The query that ran.", allow_none=True)
    sparql = _text("What ran at an endpoint, or gives the answer on RDF files.", allow_none=True)
    tree = _field(fields.Dict, "The query's JSON.", allow_none=True)
    assumptions = _list(_text(), "What the answer took for granted.")


class Results(Reply):
    results = _list(Result, "In the order of the questions.")


class Described(Node):
    hint = _text("A few details that tell it from its namesakes.")


class Candidate(Described):
    mention = _text()
    linker_rank = _whole()
    linker_score = _number()
    reranked_rank = _whole()
    reranked_score = _number()


class Candidates(Reply):
    total = _whole()
    before = _list(Candidate, "The linker's first few.")
    after = _list(Candidate, "The first few after re-ranking.")


class Attention(Reply):
    question_tokens = _list(_text())
    relation_tokens = _list(_text())
    affinity = _list(_list(_number()), "A row per relation token, a column per question token.")


class View(Reply):
    name = _text()
    text = _text()
    weight = _number()


class Explanation(Reply):
    result = _one(Result)
    candidates = _one(Candidates)
    attention = _one(Attention, allow_none=True)
    views = _list(View)


class Tail(Reply):
    tail = _text()
    score = _number("From 0 to 1.")


class GeneratedRelation(Reply):
    relation = _text()
    label = _text()
    tails = _list(Tail, "Best first.")


class Commonsense(Reply):
    head = _text("As the model read it.")
    source = _text("Always `generated`.")
    relations = _list(GeneratedRelation)


class Completion(Described):
    text = _text("What was sent, with this name written out.")
    has_namesakes = _flag()


class Completions(Reply):
    completions = _list(Completion)


class Page(Reply):
    page = _whole()
    pages = _whole()
    total = _whole("Over all pages.")


class Value(Node):
    is_entity = _flag()


class FactGroup(Step):
    label = _text()
    total = _whole("Over all pages.")
    values = _list(Value)


class Entity(Described, Page):
    type = _text()
    facts = _list(FactGroup)


class Entities(Page):
    type = _text(allow_none=True)
    entities = _list(Described)


class EntityType(Reply):
    label = _text()
    entities = _whole()


class Relation(Node):
    facts = _whole()
    kind = _text()
    subject_type = _text()
    object_type = _text()


class SourceFile(Reply):
    file = _text()
    format = _text()
    details = _field(fields.Dict, "What the reader found and chose.")
    notices = _list(_text())


class Join(Reply):
    table = _text()
    column = _text()
    target = _text("The table that the column points to.")
    by = _text("The target's column.")
    matched = _whole("Of the column's different values.")
    values = _whole()
    unmatched = _list(_text(), "The first few values that name no row, or several.")


class DataState(Reply):
    data_date = _field(fields.DateTime, "When the files were last changed, or the source opened.")
    stale = _flag("The files have changed since, and cannot be read.")


class Health(DataState):
    status = _text()


class Overview(DataState):
    name = _text()
    reload_error = _text("Why the data is stale.", allow_none=True)
    entities = _whole()
    facts = _whole()
    values = _whole()
    types = _list(EntityType)
    relations = _list(Relation)
    joins = _list(Join)
    sources = _list(SourceFile)
    problems = _list(_text())
    examples = _list(_text(), "Questions that this KB answers.")


class Correction(Reply):
    pattern = _text("The wording, with `<e>` for the name.")
    path = _list(Step)
    question = _text()
    answer = _text()
    whole_type = _text()
    operation = _text()
    tree = _field(fields.Dict, "The query's JSON.", allow_none=True)


class ListedCorrection(Correction):
    missing = _text("A column or table that it needs, and the KB now lacks.", allow_none=True)


class Corrections(Reply):
    corrections = _list(ListedCorrection)
