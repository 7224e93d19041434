"""Recognising a file's format, by its suffix and then by its content."""

import re
from pathlib import Path

from kbqa.english.words import identifier_words
from kbqa.errors import KBQAError
from kbqa.sources.files import format_suffix, open_binary, read_head
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.delimited import find_delimiter, sample_rows
from kbqa.sources.tables.grid import MAX_TITLE_ROWS
from kbqa.sources.tables.shapes import is_figure, is_wordy, share

# The module that reads each value of --format.
READERS = {
    **dict.fromkeys(("csv", "tsv", "table"), "tables.delimited"),
    **dict.fromkeys(("xlsx", "xls", "ods"), "tables.workbook"),
    **dict.fromkeys(("json", "jsonl"), "tables.json_file"),
    "parquet": "tables.parquet",
    "sqlite": "databases.sqlite",
    **dict.fromkeys(
        ("rdf", "ntriples", "turtle", "nquads", "trig", "rdfxml", "jsonld"), "graphs.rdf"
    ),
    **{name: f"graphs.{name}" for name in ("triples", "kgtk", "wikidata", "freebase")},
}
_OTHER_SPELLINGS = {
    "nt": "ntriples",
    "ttl": "turtle",
    "n3": "turtle",
    "nq": "nquads",
    "xml": "rdfxml",
    "owl": "rdfxml",
    "ndjson": "jsonl",
    "excel": "xlsx",
    "sqlite3": "sqlite",
}
_RDF_SUFFIXES = (".nt", ".ttl", ".n3", ".nq", ".trig", ".rdf", ".owl", ".jsonld")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SQLITE_START = b"SQLite format 3\0"
_PARQUET_START = b"PAR1\x15"
_UNREADABLE_STARTS = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"7z\xbc\xaf": "a 7-Zip archive",
}

BINARY_STARTS = (*_WORKBOOK_STARTS, *_UNREADABLE_STARTS, _SQLITE_START, _PARQUET_START)

_FREEBASE = re.compile(r"(?:www\.freebase\.com/\S+\t|<?fb:[mg]\.\S+\t)")
_RDF = re.compile(
    r"(?:@prefix|@base|prefix\s+\S*:|base)\s*[^<,;\t|]*<|(?:<[^\s<>]*>|_:\S+)\s+(?:<[^\s<>]*>|a\s)",
    re.IGNORECASE,
)
_JSON = re.compile(r"""\{\s*(?:["'}]|\w+\s*:|//)|\[\s*(?:[\[{\]"]|//|$|[-\d][^\]]*\]\s*$)""")
_JSON_LD = re.compile(r'"@(?:context|graph|id)"\s*:')
_WIKIDATA_ID = re.compile(r'"id"\s*:\s*"[QPL]\d+"')
_WIKIDATA_PART = re.compile(r'"(?:labels|claims|sitelinks|statements)"\s*:\s*(?:\{|\[\s*\])')

_SUBJECTS = {"subject", "subj", "s", "head", "h", "source", "from", "entity", "entity1", "node1"}
_PREDICATES = {"predicate", "pred", "p", "relation", "relationship", "rel", "r", "property"}
_PREDICATES |= {"attribute", "edge", "verb"}
_OBJECTS = {"object", "obj", "o", "tail", "t", "target", "to", "value", "entity2", "node2"}
_HEADER_ENDING = re.compile(r" (?:id|name|label|type|uri|iri|entity|node)$")
_VERB_PHRASE = re.compile(
    r"(?:is|has|was|are) .+|.+ (?:of|in|by|to|at|for|on|with|from)|p\d+|[a-z]+s", re.IGNORECASE
)
_IDENTIFIER = re.compile(r"[a-z]+(?:[_:./][a-z]+|[A-Z][a-z]+)+|[A-Z]+(?:_[A-Z]+)+|/\w+/\S+")


def recognise(path: Path, options: ReadOptions) -> str:
    """A key of `READERS`."""
    if options.format:
        return _named_format(options.format)
    with open_binary(path) as file:
        start = file.read(16)
    if start.startswith(_WORKBOOK_STARTS):
        return "xlsx"
    if start == _SQLITE_START:
        return "sqlite"
    if start.startswith(_PARQUET_START) or format_suffix(path) == ".parquet":
        return "parquet"
    for magic, kind in _UNREADABLE_STARTS.items():
        if start.startswith(magic):
            raise KBQAError(f"{path.name} is {kind}, which kbqa cannot read. Save its data as CSV.")

    suffix = format_suffix(path)
    head = read_head(path, options)
    if not head.strip() and suffix not in _RDF_SUFFIXES:
        raise KBQAError(f"{path.name} is empty. Name a file that holds your data.")
    first = next((s for line in head.splitlines() if (s := line.strip()) and s[0] != "#"), "")
    if _FREEBASE.match(first):
        return "freebase"
    if suffix in _RDF_SUFFIXES:
        return "rdf"
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(head.lstrip()):
        if _WIKIDATA_ID.search(head) and _WIKIDATA_PART.search(head):
            return "wikidata"
        return "rdf" if _JSON_LD.search(head) else "json"
    if re.match(r"<(?:!doctype html|html|table)\b", first, re.IGNORECASE):
        raise KBQAError(
            f"{path.name} is a web page. Download the raw file, or save the page's table as CSV."
        )
    if suffix == ".xml" or first.startswith(("<?xml", "<rdf:RDF")) or _RDF.match(first):
        return "rdf"
    return _delimited_format(head, options)


def _named_format(given: str) -> str:
    name = re.sub(r"[^a-z0-9]", "", given.lower())
    name = _OTHER_SPELLINGS.get(name, name)
    if name not in READERS:
        raise KBQAError(f"--format {given}: no such format. Use one of {', '.join(READERS)}.")
    return name


def _delimited_format(head: str, options: ReadOptions) -> str:
    rows = sample_rows(head, find_delimiter(head, options))
    rows = [cells for cells in rows if sum(map(bool, cells)) > 1 and not cells[0].startswith("# ")]
    if not rows:
        return "csv"
    header = {cell.lower() for cell in rows[0]}
    if {"node1", "node2"} <= header and header & {"label", "predicate", "relation", "relationship"}:
        return "kgtk"
    width = max((i + 1 for cells in rows for i, cell in enumerate(cells) if cell), default=0)
    three = [cells[:3] for cells in rows if len(cells) >= 3 and not any(cells[3:])]
    if options.name_columns or width < 3 or len(three) < 0.8 * len(rows) or any(rows[0][3:]):
        return "csv"
    if _is_triple_header(three[0]):
        return "triples"
    return "triples" if not options.header_row and _are_bare_triples(three) else "csv"


def triples_header_row(path: Path, options: ReadOptions) -> int | None:
    """The last line before the facts, where that is a header or a title."""
    head = read_head(path, options)
    delimiter = find_delimiter(head, options)
    last = None
    for number, line in enumerate(head.split("\n")[:MAX_TITLE_ROWS], 1):
        for cells in sample_rows(line, delimiter):
            if _is_triple_header(cells):
                return number
            if sum(map(bool, cells)) > 1:
                return last
            last = number
    return None


def _is_triple_header(cells: list[str]) -> bool:
    words = [_HEADER_ENDING.sub("", identifier_words(cell)).replace(" ", "") for cell in cells]
    return all(role.intersection(words) for role in (_SUBJECTS, _PREDICATES, _OBJECTS))


def _are_bare_triples(rows: list[list[str]]) -> bool:
    """Whether the first row is a fact like the others, and the middle column holds relations."""
    (subject, relation, target), rest = rows[0], [row for row in rows[1:] if row != rows[0]]
    relations = [row[1] for row in rows]
    if share(lambda text: is_wordy(text) or "://" in text, relations) < 0.9:
        return False
    ends = {row[0] for row in rest} | {row[2] for row in rest}
    first_is_fact = (
        any(row[1] == relation for row in rest)
        or subject in ends
        or target in ends
        or is_figure(target)
    )
    spelled = share(lambda t: _IDENTIFIER.fullmatch(t) or _VERB_PHRASE.fullmatch(t), relations)
    if not first_is_fact:
        # A header's cells are spelled alike; a fact has a lower-case relation after a name.
        return spelled >= 0.6 and (
            (subject[:1].isupper() and relation[:1].islower()) or any(map(str.isdigit, subject))
        )
    subjects_repeat = len({row[0] for row in rows}) < len(rows)
    all_figures = share(is_figure, [row[2] for row in rows]) > 0.9
    lower_case = share(lambda text: text[:1].islower(), relations) > 0.9
    return spelled >= 0.6 or lower_case or subjects_repeat or not all_figures
