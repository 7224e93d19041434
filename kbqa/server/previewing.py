"""How an opened file was read, and the form that changes each of those guesses."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from markupsafe import Markup

from kbqa.answering.behind import with_every_column
from kbqa.answering.given import tables_of
from kbqa.catalog.schema import Relation
from kbqa.display.table import html_table
from kbqa.engines.engine import Engine
from kbqa.engines.outcome import written_rows
from kbqa.errors import KBQAError
from kbqa.query.tree import SELF, Query
from kbqa.result import Column
from kbqa.server.live import Snapshot
from kbqa.sources import ReadOptions

_ROWS_SHOWN = 5
MAX_TABLES, MAX_COLUMNS = 12, 60  # with a form's field for each
_USES = {
    "name_columns": "names the row",
    "alias_columns": "another name or code",
    "list_columns": "a list of values",
    "plain_columns": "one value, never a list",
    "exclude_columns": "left out",
}
_JOIN = "="
_KINDS = {"number": "numbers", "date": "dates", "flag": "yes or no"}


class Setting(NamedTuple):
    label: str
    choices: dict[str, tuple[Any, str]]  # by the form's value: the option's value, and its words

    @property
    def words(self) -> dict[str, str]:
        return {sent: words for sent, (_, words) in self.choices.items()}

    def guess(self, found: Any) -> str:
        return next(
            (f"Guess: {w}" for value, w in self.choices.values() if value == found), "Guess"
        )


def _setting(label: str, *choices: tuple[Any, str]) -> Setting:
    return Setting(label, {str(value).replace("\t", "tab"): (value, w) for value, w in choices})


SETTINGS = {
    "delimiter": _setting(
        "Between cells", (",", "comma"), (";", "semicolon"), ("\t", "tab"), ("|", "bar")
    ),
    "date_order": _setting("03/04/2020 is", ("dmy", "3 April"), ("mdy", "March 4")),
    "decimal_comma": _setting("1,250 is", (False, "1250"), (True, "1.25")),
    "encoding": _setting(
        "Encoding",
        *(("utf-8", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "Western European")),
        *(("cp1250", "Central European"), ("cp1251", "Cyrillic"), ("shift_jis", "Japanese")),
        ("gb18030", "Chinese"),
    ),
    "format": _setting(
        "Format",
        *(("table", "a table in text"), ("triples", "triples"), ("json", "JSON")),
        *(("jsonl", "JSON lines"), ("turtle", "Turtle")),
    ),
    "guess_joins": _setting("Joins", (False, "only those chosen below")),
    "combine": _setting("Tables with the same columns", (False, "keep them apart")),
}


def options_from(form: Mapping[str, str]) -> ReadOptions:
    """Only what the form offers can be set, and so never the path of another file."""
    whole: dict[str, Any] = {
        name: setting.choices[form[name]][0]
        for name, setting in SETTINGS.items()
        if form.get(name) in setting.choices
    }
    sections: dict[str, dict[str, Any]] = {}
    for field, text in form.items():
        kind, _, place = field.partition(":")
        if not (text := text.strip()):
            continue
        if kind == "column" and text in _USES:
            whole.setdefault(text, []).append(place)
        elif kind == "column" and text.startswith(_JOIN):
            whole.setdefault("joins", []).append(place + text)
        elif kind in ("header_row", "row_type"):
            if kind == "header_row" and not (text.isdecimal() and len(text) < 8):
                raise KBQAError("Give the header's row as a number, or 0 for no header.")
            own = sections.setdefault(place, {}) if place else whole
            own[kind] = int(text) if kind == "header_row" else text
    tables = tuple((name, ReadOptions(**own)) for name, own in sections.items())
    return ReadOptions(**whole, tables=tables)


def preview_of(snapshot: Snapshot) -> list[dict[str, Any]]:
    """For each table or graph: the reader's report, the first rows, and what each column is."""
    tables, sources = tables_of(snapshot.pipeline), snapshot.index.manifest["sources"]
    names = [source["details"]["table"] for source in sources if "table" in source["details"]]
    uses = _USES | {_JOIN + name: f"points to {name}" for name in names[:MAX_TABLES]}
    previews = []
    for source in sources[:MAX_TABLES]:
        details, name = source["details"], source["details"].get("table")
        own = tables if tables and name in tables.catalog.types else None
        relations = {r.key: r for r in own.catalog.owned[name]} if own else {}
        headers = [*details["columns"], *details.get("excluded_columns", ())] if name else []
        columns = {h: _guess(h, details, relations.get(h)) for h in headers}
        rows = _first_rows(own, name) if own else None
        previews.append(source | {"columns": columns, "uses": uses, "rows": rows})
    return previews


def _guess(header: str, details: dict[str, Any], relation: Relation | None) -> str:
    for join in details["joins"]:
        if join["column"] == header:
            return f"points to {join['table']}"
    for option, words in _USES.items():
        if header in details.get(option.replace("exclude", "excluded"), ()):
            return words
    return _KINDS.get(relation.kind, "text") if relation else "text"


def _first_rows(tables: Engine, name: str) -> Markup:
    query, _ = with_every_column(Query(name, (SELF,)), tables.catalog)
    fetched = tables.run(query, _ROWS_SHOWN)
    return Markup(
        html_table([Column(c.name, c.kind) for c in fetched.columns], written_rows(fetched))
    )
