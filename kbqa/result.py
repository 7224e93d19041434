"""The result of a question. `to_dict` gives the JSON of the command line and the HTTP API."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

MAX_ANSWERS = 1000
MAX_ROWS = 1000
MAX_FACTS = 1000
MAX_GUESSES = 10

Cell: TypeAlias = str | int | float | None
Status = Literal["answered", "unsure", "no_entity", "no_relation"]
Reason = Literal[
    "no_name",
    "unknown_name",
    "no_such_relation",
    "not_recorded",
    "no_match",
    "ambiguous",
    "unexplained",
    "not_comparable",
    "low_confidence",
    "out_of_time",
    "source_failed",
]


class Answer(NamedTuple):
    id: str
    label: str
    is_entity: bool = False
    score: float | None = None  # of a guess

    def to_dict(self) -> dict[str, Any]:
        scored = {} if self.score is None else {"score": self.score}
        return {"id": self.id, "label": self.label, **scored}


class Column(NamedTuple):
    """A column of a result's table. `asked` is false for one that only supports the answer."""

    name: str
    kind: str  # text, number, date, flag or link
    asked: bool = True
    unit: str = ""


class Table(NamedTuple):
    columns: list[Column]
    rows: list[list[Cell]]
    total_rows: int
    sql: str | None = None
    sparql: str | None = None


class Subject(NamedTuple):
    id: str
    label: str
    span: tuple[int, int]
    is_entity: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "label": self.label, "span": list(self.span)}


class PathStep(NamedTuple):
    relation: str
    inverse: bool


class Constraint(NamedTuple):
    """`path` leads from `subject` to the nodes kept after `level` steps of the main path."""

    kind: str
    subject: Subject
    path: tuple[PathStep, ...]
    level: int

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"subject": self.subject.to_dict(), "path": _steps(self.path)}


@dataclass(frozen=True)
class Alternative:
    """Another reading. `ask(question, reading=number)` answers with it."""

    number: int
    confidence: float
    subject: Subject
    path: tuple[PathStep, ...]
    query: str
    answers: tuple[Answer, ...]  # the first few

    def to_dict(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "confidence": self.confidence,
            "subject": self.subject.to_dict(),
            "path": _steps(self.path),
            "query": self.query,
            "answers": [answer.to_dict() for answer in self.answers],
        }


@dataclass(frozen=True)
class Result:
    """What `KBQA.ask` gives: an answer with its table and facts, or a decline with its reason."""

    question: str
    status: Status
    confidence: float = 0.0
    answers: list[Answer] = field(default_factory=list)
    total: int = 0  # of answers, also where the list is cut
    subject: Subject | None = None
    path: list[PathStep] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    operation: str = "list"
    query: str = ""  # the reading in plain words
    facts: list[tuple[str, str, str]] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # of the entities and relations in `facts`
    alternatives: list[Alternative] = field(default_factory=list)
    reason: Reason | None = None
    message: str = ""  # why it declined, or guessed
    suggestions: list[str] = field(default_factory=list)
    source: str = "kb"
    columns: list[Column] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    total_rows: int = 0  # also where the table is cut
    sql: str | None = None
    tree: dict[str, Any] | None = None  # the query's JSON
    assumptions: list[str] = field(default_factory=list)
    sparql: str | None = None

    @property
    def truncated(self) -> bool:
        return self.total > len(self.answers)

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": self.question,
            "status": self.status,
            "source": self.source,
            "confidence": self.confidence,
            "answers": [answer.to_dict() for answer in self.answers],
            "total": self.total,
            "truncated": self.truncated,
            "subject": self.subject and self.subject.to_dict(),
            "path": _steps(self.path),
            "constraints": [constraint.to_dict() for constraint in self.constraints],
            "operation": self.operation,
            "query": self.query,
            "facts": [list(fact) for fact in self.facts],
            "labels": dict(self.labels),
            "alternatives": [alternative.to_dict() for alternative in self.alternatives],
            "reason": self.reason,
            "message": self.message,
            "suggestions": list(self.suggestions),
            "columns": [column._asdict() for column in self.columns],
            "rows": [list(row) for row in self.rows],
            "total_rows": self.total_rows,
            "sql": self.sql,
            "sparql": self.sparql,
            "tree": self.tree,
            "assumptions": list(self.assumptions),
        }

    def to_pandas(self) -> Any:
        """The table as a pandas data frame, which is empty for a decline. It needs pandas."""
        import pandas

        frame = pandas.DataFrame(self.rows, columns=[column.name for column in self.columns])
        for place, column in enumerate(self.columns):
            if column.kind == "date":
                frame.isetitem(
                    place,
                    pandas.to_datetime(frame.iloc[:, place], errors="coerce", format="ISO8601"),
                )
        return frame

    def _repr_html_(self) -> str:
        from kbqa.display.notebook import result_html

        return result_html(self)

    def __repr__(self) -> str:
        labels = [answer.label for answer in self.answers[:10]]
        given = (
            f"{', '.join(labels)} ({self.total:,} in all)" if self.total > 10 else ", ".join(labels)
        )
        question, found = (
            text[:197] + "..." * (len(text) > 197)
            for text in (self.question, given or self.message)
        )
        return f"<Result {self.status} at {self.confidence:.2f}: {question} -> {found}>"


def guess_table(heading: str, guesses: list[Answer]) -> Table:
    columns = [Column(heading, "text"), Column("score", "number", False)]
    return Table(columns, [[guess.label, guess.score] for guess in guesses], len(guesses))


def _steps(path: list[PathStep] | tuple[PathStep, ...]) -> list[dict[str, Any]]:
    return [step._asdict() for step in path]
